"""`bench experiment --only` takes a table of trials, and this module finds those among the task's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.api.arrays import Indices
from bench.api.errors import wrong_call
from bench.api.responses import Responses
from bench.api.tables import Table, read_table
from bench.engine.counting import counted
from bench.engine.materials import Materials


def only_those_in(path: Path, materials: Materials) -> Materials:
    """Return the materials with just the trials that a table's column `trial` names, each once."""
    task, dealt = materials.choice_task, materials.dealt.longest_short_form()
    usable = dealt.ids[counted(task, Responses.from_choices(dealt, dealt.answers).table)]
    pictures = ["sample", *(f"option_{place}" for place in range(1, dealt.positions + 1))]
    with wrong_call():
        table = read_table(path, ["trial"], ["task", *pictures])
        if "task" in table:
            others = table.cells["task"] != task.name
            table.refuse(others, f"task is {table.cells['task'].iloc[int(others.argmax())]}, and not {task.name}.")
        numbers = table.numbers("trial")
        if (unknown := ~np.isin(numbers, usable)).any():
            table.refuse(
                unknown,
                f"{task.name} has no trial {numbers[unknown][0]:.15g} for people. Its {len(usable):,} trials have "
                f"numbers from {usable.min()} to {usable.max()}, and `bench trials` lists them.",
            )
        _require_same_pictures(table, numbers.astype(np.intp), materials)
    return replace(materials, only=np.unique(numbers).astype(np.intp), asks_all=True)


def _require_same_pictures(table: Table, ids: Indices, materials: Materials) -> None:
    """Refuse a table that was made under another seed or other options, where the same numbers are other trials."""
    trials, files = materials.dealt[ids], materials.pool().table["file"].to_numpy()
    shown = {f"option_{place}": rows for place, rows in enumerate(trials.options.T, start=1)}
    for column, rows in (shown | ({} if trials.samples is None else {"sample": trials.samples})).items():
        if column in table:
            table.refuse(
                files[rows] != table.cells[column].to_numpy(),
                f"this trial has another {column} here. Give the --seed, --quick, --option and --stimuli of the "
                "results that the table came from.",
            )
