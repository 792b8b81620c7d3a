"""This module finds the kinds of trial on which a stored model falls furthest below people."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.errors import UsageError, wrong_call
from bench.api.people import EVERYONE, HumanData
from bench.api.responses import Responses
from bench.api.result import Result
from bench.api.stimuli import Stimuli
from bench.api.task import Task
from bench.engine.counting import counted, has_answers
from bench.engine.materials import Materials
from bench.engine.stored import single_trials, stored_responses
from bench.store import attachments
from bench.tasks.choice import ChoiceTask

MOST_MISTAKES = 6


@dataclass(frozen=True)
class Mistakes:
    """These are a few wrong responses, each of another kind, and the pool that they point into.

    Their table also has the `kind` in words, and the accuracy on that kind of the `model` and of `people`.
    """

    wrong: Responses
    stimuli: Stimuli
    whose: str
    """These are the people whose accuracy is given."""


def find_mistakes(task: Task, result: Result, path: Path, humans: HumanData | None) -> Mistakes:
    """Return a model's mistakes, beside the people whom its result was measured against and on trials that they saw."""
    if not isinstance(task, ChoiceTask) or not has_answers(task):
        raise UsageError(f"{task.name} has no trials with a right answer, and so no mistakes.")
    if result.protocol.human != (humans.digest if humans else None):
        raise UsageError(
            f"{result.model} was measured against a table of {', '.join(result.groups)}, whose accuracy on each trial "
            "is not stored. Give --human and its options as you gave them to `bench run` or `bench rescore`."
        )
    materials = Materials.named_by(result.protocol, task, humans)
    if not materials.has_its_pool() or materials.trials_digest != result.provenance.trials:
        raise UsageError(
            f"{result.model} met other stimuli or trials than {task.name} has now, so they cannot be drawn."
        )
    task, stored = materials.choice_task, attachments.table(path, result, attachments.RESPONSES)
    with wrong_call():
        single, conditions = single_trials(stored, result, materials), list(task.conditions)
    whose, accuracy = next(iter(task.people_accuracy(single.table, materials.settings).items()), (EVERYONE, np.nan))
    table = single.table.assign(people=accuracy, model=_accuracy(single, stored_responses(stored), materials))
    was_seen = table["people"].notna() | table["people"].isna().all()
    wrong = table[(table["correct"] == 0) & counted(task, table) & was_seen]
    if wrong.empty:
        raise UsageError(f"{result.model} makes no mistake in the {was_seen.sum():,} stored trials of {task.name}.")
    # The rows are shuffled first, or equal gaps would always show the first trials that were dealt.
    wrong = wrong.assign(gap=wrong["people"].fillna(1) - wrong["model"].fillna(0)).sample(frac=1, random_state=0)
    worst = wrong.sort_values("gap", ascending=False, kind="stable")
    rows = (worst.drop_duplicates(conditions[0]) if conditions else worst).index[:MOST_MISTAKES]
    kinds = [_in_words(conditions, levels) for levels in table[conditions].to_numpy(object)]
    chosen = Responses(table.assign(kind=kinds), single.options)[np.array(rows)]
    return Mistakes(chosen, materials.stimuli, whose)


def _in_words(conditions: Sequence[str], levels: Sequence[object]) -> str:
    """Return a kind of trial by its levels. A number says nothing without its condition's name."""
    texts = zip(conditions, map(str, levels), strict=True)
    return ", ".join(text if any(map(str.isalpha, text)) else f"{name} {text}" for name, text in texts)


def _accuracy(single: Responses, stored: Responses, materials: Materials) -> pd.Series:
    """Return for each single trial the model's accuracy in its conditions, over all stored trials like it."""
    if not (conditions := list(materials.choice_task.conditions)):
        return pd.Series(np.nan, single.table.index)
    # The counts may also hold longer delays, or trials for a side question, which no short form has.
    kinds = [name for name in (*materials.trials.conditions, "delay") if name in single.table and name in stored.table]
    alike = stored.table.astype(dict.fromkeys(kinds, str)).merge(single.table[kinds].astype(str).drop_duplicates())
    totals = Responses(alike).counts(conditions)
    totals = single.table[conditions].astype(str).merge(totals, how="left")
    return totals["correct"] / totals["trials"]
