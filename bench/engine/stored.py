"""`bench rescore` and `bench verify` both measure a stored result again here, without its model."""

from collections.abc import Callable
from dataclasses import replace

from bench.api import compliance
from bench.api.choice import ChoiceTask
from bench.api.errors import BenchError, OtherTrials
from bench.api.responses import Responses
from bench.api.task import Score, Settings, StoredResult
from bench.engine.compliance import with_compliance
from bench.engine.materials import Materials
from bench.engine.scoring import score_subject, with_groups


def measure_stored(
    stored: StoredResult, materials: Materials, method: Callable[[StoredResult, Settings], Score]
) -> Score:
    """Return whatever follows from a result's files under these materials, by the task's `recompute` or `rescore`."""
    task, result = materials.task, stored.result
    if not isinstance(task, ChoiceTask):
        return replace(method(stored, materials.settings), responses=stored.responses, similarities=stored.similarities)
    if subject := task.stored_subject(stored):
        return score_subject(materials, subject)
    responses = _under_todays_conditions(stored, materials)
    stored = replace(stored, responses=responses.to_frame())
    score = method(stored, materials.settings)
    score = with_groups(score, materials, responses, single=_single_trials(responses, stored, materials))
    if compliance.UNANSWERED in result.measures:
        score = with_compliance(score, replace(responses, facts=result.details.get("answers", {})))
    return replace(score, responses=stored.responses, similarities=stored.similarities)


def stored_responses(stored: StoredResult) -> Responses:
    if "chance" not in stored.responses:
        raise BenchError("Its responses are in the layout of an earlier release. Run the model again.")
    return Responses.from_frame(stored.responses)


def _under_todays_conditions(stored: StoredResult, materials: Materials) -> Responses:
    """Return the stored responses, unless the task now deals other trials. A lab's stimuli cannot show that."""
    responses, result = stored_responses(stored), stored.result
    if result.protocol == materials.protocol or result.protocol.own_stimuli or not result.provenance.trials:
        return responses
    if materials.trials_digest != result.provenance.trials:
        raise OtherTrials
    if responses.is_pooled:
        return responses
    # Two tables may hold the same trials, and yet give them to other groups with other answers.
    dealt, table = materials.choice_task.deal(materials.stimuli, materials.settings), responses.table.copy()
    table[list(dealt.conditions)] = dealt.conditions.set_axis(dealt.ids).loc[table["trial"]].reset_index(drop=True)
    return replace(responses, table=table)


def _single_trials(responses: Responses, stored: StoredResult, materials: Materials) -> Responses | None:
    """Return the subject's single trials, if they are stored and some people took the task's own trials."""
    result, humans = stored.result, materials.settings.humans
    if humans is None or humans.stimuli is None:
        return None
    if not responses.is_pooled:
        return responses
    if result.protocol.own_stimuli or len(result.short_form) != len(materials.short_form):
        return None
    return Responses.from_short_form(materials.short_form, result.short_form, result.short_form_choices)
