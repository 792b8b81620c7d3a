"""Without `--human`, `--reference` and `--keep` choose among the people that ship with a task."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from bench.api.abilities import ChecksReference, PublishesFigures
from bench.api.declarations import Declarations, fold, is_negated
from bench.api.errors import UsageError, nearest
from bench.api.people import HumanData
from bench.api.progress import say
from bench.api.tables.cells import label_key, listing
from bench.api.task import Task
from bench.humans.matching import FEWEST_CONDITIONS
from bench.tasks.choice import ChoiceTask

_COUNTS = ("trials", "correct", "errors", "accuracy", "rating")


def chosen_people(task: Task, declared: Declarations, *, quietly: bool) -> HumanData | None:
    """Return the published people as the options choose them, or None if that changes nothing."""
    if declared.columns or declared.ignore:
        raise UsageError("--column and --ignore describe a table of your own. Add --human.")
    shipped = task.published_people() if isinstance(task, PublishesFigures) else task.humans()
    if shipped is None:
        raise UsageError(f"{task.name} ships no table of people to choose from. Give your own with --human.")
    rows = shipped.table
    for column, values in declared.keep.items():
        rows = _kept(rows, shipped.table, column, values, task.name)
    reference = _reference(rows, shipped, declared.reference, task.name)
    if len(rows) == len(shipped.table) and reference == shipped.reference:
        return None
    _require_enough(task, rows[rows["group"] == reference], reference)
    sizes, before = rows["group"].value_counts(), shipped.table["group"].value_counts()
    kept = [
        f"{'without' if is_negated(column) else 'only'} {fold(column)} {' or '.join(values)}"
        for column, values in declared.keep.items()
    ]
    chosen = replace(
        shipped,
        trials=shipped.trials if shipped.tables else rows,
        tables=dict.fromkeys(shipped.tables, rows),
        reference=reference,
        # What a study reports of a group holds only for all of its trials.
        reported={name: facts for name, facts in shipped.reported.items() if sizes.get(name) == before[name]},
        chosen="; ".join([f"the reference is {reference}", *kept]),
    )
    if not quietly:
        say(
            f"Of the people from {shipped.source}, {len(rows):,} of {len(shipped.table):,} rows count: {chosen.chosen}."
        )
    return chosen


def _kept(rows: pd.DataFrame, whole: pd.DataFrame, column: str, values: Sequence[str], task: str) -> pd.DataFrame:
    columns = {fold(name): name for name in whole if name not in _COUNTS}
    if fold(column) not in columns:
        known = columns.values()
        raise UsageError(
            f"The people of {task} have no column '{column}'.{nearest(column, known)} They have {listing(known)}."
        )
    cells = whole[columns[fold(column)]].map(_text)
    levels = {label_key(cell): cell for cell in cells.unique()}
    for value in values:
        if label_key(value) not in levels:
            known = levels.values()
            raise UsageError(
                f"The people of {task} have no row whose {column} is '{value}'.{nearest(value, known)} "
                f"They have {listing(known, 15)}."
            )
    is_named = cells.map(label_key).isin(set(map(label_key, values))).loc[rows.index]
    kept = rows[is_named != is_negated(column)]
    if kept.empty:
        raise UsageError(f"No row of the people of {task} has all the values of --keep.")
    return kept


def _text(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def _reference(rows: pd.DataFrame, shipped: HumanData, asked: str | None, task: str) -> str:
    groups = {label_key(name): str(name) for name in shipped.table["group"].unique()}
    if asked is not None and label_key(asked) not in groups:
        known = groups.values()
        raise UsageError(
            f"--reference {asked} is no group of {task}.{nearest(asked, known)} Its groups are {listing(known)}."
        )
    reference, left = groups.get(label_key(asked or shipped.reference or "")), list(rows["group"].unique())
    if reference is None or reference not in left:
        raise UsageError(f"--keep leaves no row of {reference}. Give --reference one of {listing(left)}.")
    return reference


def _require_enough(task: Task, rows: pd.DataFrame, reference: str) -> None:
    if isinstance(task, ChecksReference) and (obstacle := task.reference_obstacle(rows)):
        raise UsageError(f"The group {reference} cannot be the reference: {obstacle}.")
    conditions = [name for name in task.conditions if name in rows] if isinstance(task, ChoiceTask) else []
    if "trials" in rows and conditions and (count := len(rows[conditions].drop_duplicates())) < FEWEST_CONDITIONS:
        raise UsageError(f"--keep leaves {count} condition(s) of {reference}, and a match takes {FEWEST_CONDITIONS}.")
