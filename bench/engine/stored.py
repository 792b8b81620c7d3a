"""`bench rescore` and `bench verify` both measure a stored result again here, without its model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from bench.api import compliance
from bench.api.abilities import RebuildsSubject
from bench.api.errors import BenchError, OtherTrials
from bench.api.responses import Responses
from bench.api.result import Result
from bench.api.task import Score, Settings, StoredResult
from bench.engine.compliance import with_compliance
from bench.engine.materials import Materials
from bench.engine.scoring import score_choices, with_groups
from bench.tasks.choice import ChoiceTask


def measure_stored(
    stored: StoredResult, materials: Materials, method: Callable[[StoredResult, Settings], Score]
) -> Score:
    """Return whatever follows from a result's files under these materials, by the task's `recompute` or `rescore`."""
    task, result = materials.task, stored.result
    if not isinstance(task, ChoiceTask):
        return replace(method(stored, materials.settings), responses=stored.responses, similarities=stored.similarities)
    if isinstance(task, RebuildsSubject) and (subject := task.stored_subject(stored)):
        return score_choices(materials, subject)
    if materials.only is not None and result.provenance.trials != materials.trials_digest:
        stored = _on_chosen_trials(stored, materials)
        return replace(measure_stored(stored, materials, method), trials_digest=materials.trials_digest)
    responses = _under_todays_conditions(stored, materials)
    stored = replace(stored, responses=responses.to_frame())
    score = method(stored, materials.settings)
    score = with_groups(score, materials, responses, single=_for_consistency(stored, materials))
    if compliance.UNANSWERED in result.measures:
        score = with_compliance(score, replace(responses, facts=result.details.get("answers", {})))
    return replace(score, responses=stored.responses, similarities=stored.similarities)


def stored_responses(table: pd.DataFrame) -> Responses:
    if "chance" not in table:
        raise BenchError("Its responses are in the layout of an earlier release. Run the model again.")
    return Responses.from_frame(table)


def single_trials(table: pd.DataFrame, result: Result, materials: Materials) -> Responses:
    """Return a result's single trials, from its table of responses. Pooled responses give their short form."""
    if not (responses := stored_responses(table)).is_pooled:
        return responses
    if len(result.short_form) != len(materials.short_form):
        raise BenchError("It holds no single trials. Run the model again.")
    return Responses.from_short_form(materials.short_form, result.short_form, result.short_form_choices)


def _on_chosen_trials(stored: StoredResult, materials: Materials) -> StoredResult:
    """Return the result as if its model had taken just the trials that the people took."""
    result, task = stored.result, materials.task
    whole = Materials.named_by(result.protocol, task)
    if not whole.has_its_pool() or whole.trials_digest != result.provenance.trials:
        raise OtherTrials
    if isinstance(task, RebuildsSubject) and stored_responses(stored.responses).is_pooled:
        raise BenchError("Its short form has no scores, and this task measures those. Run the model with --human.")
    single, wanted = single_trials(stored.responses, result, whole), materials.trials.ids
    if missing := len(np.setdiff1d(wanted, single.table["trial"])):
        raise BenchError(
            f"It holds no answer to {missing:,} of the {len(wanted):,} trials. Run the model with --human."
        )
    responses = single[np.isin(single.table["trial"], wanted)].to_frame()
    provenance = result.provenance.model_copy(update={"trials": materials.trials_digest})
    return replace(stored, result=result.model_copy(update={"provenance": provenance}), responses=responses)


def _under_todays_conditions(stored: StoredResult, materials: Materials) -> Responses:
    """Return the stored responses, unless the task now deals other trials. A lab's stimuli cannot show that."""
    responses, result = stored_responses(stored.responses), stored.result
    if result.protocol == materials.protocol or result.protocol.own_stimuli or not result.provenance.trials:
        return responses
    if materials.trials_digest != result.provenance.trials:
        raise OtherTrials
    if responses.is_pooled:
        return responses
    # Two tables may hold the same trials, and yet give them to other groups with other answers.
    dealt, table = materials.dealt, responses.table.copy()
    table[list(dealt.conditions)] = dealt.conditions.set_axis(dealt.ids).loc[table["trial"]].reset_index(drop=True)
    return replace(responses, table=table)


def _for_consistency(stored: StoredResult, materials: Materials) -> Responses | None:
    """Return the subject's single trials, if they are stored and some people took the task's own trials."""
    humans, is_pooled = materials.settings.humans, stored_responses(stored.responses).is_pooled
    if humans is None or humans.stimuli is None or (is_pooled and materials.own_stimuli):
        return None
    with suppress(BenchError):
        return single_trials(stored.responses, stored.result, materials)
    return None
