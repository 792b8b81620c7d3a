"""This module finds the trials on which a stored model fails and people do best."""

from pathlib import Path

import numpy as np

from bench.api.choice import ChoiceTask
from bench.api.errors import UsageError
from bench.api.responses import Responses
from bench.api.result import Result
from bench.api.stimuli import Stimuli
from bench.api.task import Task
from bench.engine.materials import Materials
from bench.engine.stored import stored_responses
from bench.store import attachments

MOST_MISTAKES = 6


def find_mistakes(task: Task, result: Result, path: Path) -> tuple[Responses, Stimuli]:
    """Return a few wrong responses, each of another kind and with a column `people` of accuracies, and their pool."""
    if not isinstance(task, ChoiceTask) or not task.has_answers:
        raise UsageError(f"{task.name} has no trials with a right answer, and so no mistakes.")
    materials = Materials.named_by(result.protocol, task).in_style(result.protocol.style)
    if not materials.has_its_pool() or materials.trials_digest != result.provenance.trials:
        raise UsageError(
            f"{result.model} met other stimuli or trials than {task.name} has now, so they cannot be drawn."
        )
    responses = stored_responses(attachments.read(path, result))
    if responses.is_pooled:
        if not result.short_form:
            raise UsageError(f"The result of {result.model} holds no single trials. Run the model again.")
        responses = Responses.from_short_form(materials.short_form, result.short_form, result.short_form_choices)
    table = responses.table.assign(people=task.people_accuracy(responses.table, materials.settings))
    wrong = table[(table["correct"] == 0) & task.scored(table)]
    if wrong.empty:
        raise UsageError(f"{result.model} makes no mistake in the {len(table):,} stored trials of {task.name}.")
    # The rows are shuffled first, or equal accuracies would always show the first trials that were dealt.
    easiest = wrong.sample(frac=1, random_state=0).sort_values("people", ascending=False, kind="stable")
    conditions = list(task.conditions)
    rows = (easiest.drop_duplicates(conditions[0]) if conditions else easiest).index[:MOST_MISTAKES]
    kinds = [", ".join(map(str, levels)) for levels in table[conditions].to_numpy(object)]
    return Responses(table.assign(kind=kinds), responses.options)[np.array(rows)], materials.stimuli
