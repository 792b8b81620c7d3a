"""This module puts the trials to a subject, measures its responses against each group, and makes the result."""

from dataclasses import replace

import numpy as np

from bench.api import compliance
from bench.api.errors import BenchError
from bench.api.measures import Measure
from bench.api.people import HumanData
from bench.api.responses import Responses
from bench.api.result import Description, Provenance, Result, storable
from bench.api.stimuli import Stimuli
from bench.api.subject import Subject
from bench.api.task import Score, Task
from bench.api.trials import Trials
from bench.engine.compliance import control_accuracy, require_answers, with_compliance
from bench.engine.groups import set_against
from bench.engine.materials import Materials
from bench.kit.torch_state import seeded
from bench.store.about import about
from bench.tasks.choice import ChoiceTask

MOST_ROWS = 20_000
"""Past this many trials, responses are stored pooled, if the task has `pool_by`."""
NEEDS_EMBEDDINGS = "it needs embeddings, and this subject has none"


def score_subject(materials: Materials, subject: Subject) -> Score:
    """Return the subject's score. A task without trials measures the subject's embeddings itself."""
    task = materials.task
    with seeded():
        if isinstance(task, ChoiceTask):
            score = score_choices(materials, subject)
        else:
            score = task.score(subject, materials.stimuli, materials.settings)
    if subject.distance != "cosine" and not subject.has_compared:
        raise BenchError("The task reads the features themselves, so --distance does not apply to it.")
    return score


def score_choices(materials: Materials, subject: Subject) -> Score:
    """Put the trials to the subject, and measure its responses."""
    task, settings, stimuli, catch = materials.choice_task, materials.settings, materials.stimuli, {}
    if settings.instructed:
        require_answers(easy := _respond(subject, *materials.blocks[0]))
        catch[compliance.CONTROL_ACCURACY] = control_accuracy(easy)
    # A delay changes nothing for a subject that only compares two embeddings.
    trials = materials.trials if subject.has_memory else materials.trials.without_longer_delays()
    responses = _respond(subject, trials, stimuli)
    # Nothing is pooled yet, so the responses are also the single trials.
    score = with_groups(task.measure(responses, settings), materials, responses, single=responses)
    if subject.has_embeddings:
        score = task.measure_embeddings(score, subject, stimuli, settings=settings)
    else:
        score = with_compliance(score, responses)
    score = completed(replace(score, measures={**score.measures, **catch}), task, NEEDS_EMBEDDINGS)
    # An encoder's single trials can be had again for nothing, so its whole run is stored as counts.
    is_whole_encoder_run = subject.has_embeddings and settings.budget is None
    as_counts = bool(task.pool_by) and (is_whole_encoder_run or len(responses) > MOST_ROWS)
    return _with_responses(score, materials, responses, as_counts=as_counts)


def with_groups(score: Score, materials: Materials, responses: Responses, *, single: Responses | None) -> Score:
    """Add the match with each group. `single` holds the subject's single trials, as far as they are known."""
    task = materials.choice_task
    people = set_against(task, responses, materials.settings, single=single, stimuli=materials.pool_hash)
    return replace(score, people=people, breakdowns={**score.breakdowns, **people.breakdowns()}) if people else score


def completed(score: Score, task: Task, reason: str) -> Score:
    """Add each of the task's measures that the score lacks, as undefined for that reason."""
    return replace(score, measures=dict.fromkeys(task.measures, Measure.undefined(reason)) | dict(score.measures))


def _respond(subject: Subject, trials: Trials, stimuli: Stimuli) -> Responses:
    responses = subject.respond(trials, stimuli)
    if not isinstance(responses, Responses) or not np.array_equal(responses.table["trial"], trials.ids):
        raise BenchError("A subject's `respond` must give a bench.Responses for the trials that it was asked.")
    return responses


def _with_responses(score: Score, materials: Materials, responses: Responses, *, as_counts: bool) -> Score:
    """Add the responses as they are stored: a row for each trial, or counts and the trials of the short form."""
    score = replace(score, trials=responses.to_frame, trials_digest=materials.trials_digest)
    if not as_counts:
        return replace(score, responses=responses.to_frame())
    credit, choices = responses.signs_on(materials.short_form) if materials.settings.budget is None else ("", "")
    pooled = responses.pooled(materials.choice_task.pool_by).to_frame()
    return replace(score, responses=pooled, short_form=credit, short_form_choices=choices)


def make_result(who: Description, materials: Materials, score: Score, provenance: Provenance) -> Result:
    """Return a score as a result, which also says who was tested and how."""
    task, protocol = materials.task, materials.protocol
    named = materials.settings.humans if protocol.human else None
    measures, reference = dict(score.measures), task.reference
    if reference and materials.settings.humans:
        reference = materials.settings.humans.reference or f"published {reference}"
    if named and reference:
        measures[task.headline] = _against(measures[task.headline], reference, named)
    checks = {name: info for name, info in compliance.MEASURES.items() if name in measures}
    described = {"measures": {**task.measures, **checks}, "resampled": score.resampled or task.resampled}
    result = Result(
        model=who.model,
        task=task.name,
        subject=who.subject,
        setup=who.setup,
        provenance=provenance,
        measures=measures,
        protocol=protocol,
        about=about(task).model_copy(update=described),
        breakdowns={name: dict(parts) for name, parts in score.breakdowns.items()},
        details=dict(score.details),
        units=score.units,
        short_form=score.short_form,
        short_form_choices=score.short_form_choices,
        replicates=storable(score.replicates),
        groups=tuple(named.names) if named else (),
        participants=sum(group.participants or 0 for group in named.groups.values()) if named else 0,
        chosen_people=named.chosen if named else "",
        reference=reference,
        people=score.people,
    )
    # Through JSON, so that a fresh result and a stored one are the same object.
    return Result.model_validate_json(result.model_dump_json())


def _against(headline: Measure, reference: str, named: HumanData) -> Measure:
    """Return the headline with a note on its reference, where the options named the people."""
    whose = "the table's" if named.reference else "the"
    note = f"against {'the published' if named.chosen else whose} {reference}"
    return replace(headline, reason="; ".join(filter(None, [headline.reason, note])))
