"""`bench verify` checks that whatever follows from a result's own files, or from its task, holds."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bench.api import compliance
from bench.api.arrays import Floats
from bench.api.measures import Measure
from bench.api.model import ModelFamily
from bench.api.responses import Responses, share_credit
from bench.api.result import People, Result
from bench.api.task import Score, Task
from bench.api.trials import Trials
from bench.engine.materials import Materials
from bench.engine.registry import registry

TOLERANCE = 1e-5
INTERVAL = "the interval of "
"""This stands before the name of a measure whose value was checked, and whose interval was not."""
NARROWEST = 0.01
"""An interval may be this wide although its resamples do not vary, as when every trial is a tie."""
MOST_STANDARD_ERRORS = 5
"""The accuracy on the short form may lie this far from what the pooled counts lead one to expect."""


def description_faults(result: Result, task: Task) -> Iterator[str]:
    """Yield what the result lacks of the measures that its task then had, or says of them that the task does not."""
    checks = [compliance.UNANSWERED, compliance.POSITION_BIAS] if result.setup.size is None else []
    checks += [compliance.CONTROL_ACCURACY] if result.setup.asking else []
    for name in (*result.about.measures, *checks):
        if name not in result.measures:
            yield f"it lacks the measure {name}"
    for name, info in {**compliance.MEASURES, **task.measures}.items():
        stored = result.about.measures.get(name, info)
        if replace(stored, meaning=info.meaning, lower_is_better=info.lower_is_better) != info:
            yield f"what it gives for people and for chance on {name} is not what the task does"


def response_fault(responses: Responses, result: Result, materials: Materials) -> str | None:
    """Return how the stored responses contradict the trials that the task deals, or themselves."""
    table, task, dealt = responses.table, materials.choice_task, materials.trials
    if result.provenance.trials not in (None, materials.trials_digest):
        return "it answered other trials than the task deals"
    # A subject with no memory is spared the longer delays.
    asked = dealt if table["trials"].sum() == len(dealt) else dealt.without_longer_delays()
    if table["trials"].sum() != len(asked):
        return f"its responses hold {table['trials'].sum():,} of the {len(asked):,} trials"
    if not table["correct"].between(0, table["trials"]).all():
        return "its responses count more right answers than trials"
    if not np.allclose(table["chance"], 1 / asked.positions):
        return f"its responses do not give chance as 1 in {asked.positions}"
    if responses.options is None:
        return None if result.protocol.budget else _short_form_fault(responses, result, materials.short_form)
    is_asked = np.array_equal(responses.options, asked.options) and np.array_equal(responses.answers, asked.answers)
    if not is_asked or any(
        list(table[name].astype(str)) != list(asked.conditions[name].astype(str)) for name in task.conditions
    ):
        return "its responses are to other trials than the task deals"
    if not _is_marked_right(responses, chooses_by_scores=not result.setup.asking):
        return "its responses are marked right or wrong against their own choices"
    for _, family in registry().provided(ModelFamily):
        choices = family.read_replies(result.subject.spec or result.model, responses)
        if choices is not None and not np.array_equal(choices, responses.choices):
            trial = table["trial"].iloc[int((choices != responses.choices).argmax())]
            return f"its choice on trial {trial} is not what the stored reply says"
    return None


def _is_marked_right(responses: Responses, *, chooses_by_scores: bool) -> bool:
    credit, unanswered = (responses.table[column].to_numpy() for column in ("correct", "unanswered"))
    chosen, silent = responses.choices >= 0, responses.table["choice"].isna().to_numpy()
    expected = np.where(chosen, responses.choices == responses.answers, np.where(silent, responses.chance, credit))
    if responses.scores is not None and chooses_by_scores:
        by_scores = share_credit(responses.scores)[np.arange(len(credit)), responses.answers]
        expected = np.where(np.isclose(by_scores, expected), expected, np.nan)
    is_split = credit[~chosen] <= 0.5  # A tie is between two options or more.
    return bool(np.allclose(credit, expected) and is_split.all() and np.array_equal(unanswered > 0, silent))


def _short_form_fault(responses: Responses, result: Result, short: Trials) -> str | None:
    """Return how the short form beside pooled responses contradicts its trials, or those responses."""
    credit, choices = result.short_form, result.short_form_choices
    if not credit and result.provenance.rescored:
        return None
    if len(credit) != len(short) or len(choices) not in (0, len(short)):
        return f"its short form does not have the task's {len(short):,} trials"
    single = Responses.from_short_form(short, credit, choices)
    if choices and not _is_marked_right(single, chooses_by_scores=False):
        return "its short form is marked right or wrong against its own choices"
    kinds = [name for name in (*short.conditions, "delay") if name in single.table and name in responses.table]
    some, whole = (counted.counts(kinds).set_index(kinds) for counted in (single, responses))
    rate = (whole["correct"] / whole["trials"]).reindex(some.index)
    error = np.sqrt((some["trials"] * rate * (1 - rate)).sum())
    if abs(some["correct"].sum() - (some["trials"] * rate).sum()) > MOST_STANDARD_ERRORS * error + 1:
        return "its short form is right far more or less often than its responses are"
    return None


def has_same_credit(stored: pd.DataFrame, again: pd.DataFrame) -> bool:
    return len(stored) == len(again) and np.allclose(stored["correct"], again["correct"])


def differences(result: Result, again: Score, unchecked: set[str]) -> Iterator[str]:
    """Yield where the result differs from what was measured again, and add to `unchecked` what could not be."""
    again = _as_then_measured(result, again)
    stored, measured = _every_measure(result), _every_measure(again)
    for name, part in measured.keys() - stored.keys():
        yield f"it lacks {_label(name, part)}"
    for (name, part), measure in stored.items():
        if (other := measured.get((name, part))) is None:
            unchecked |= set() if measure.value is None else {name}
        elif not _agree(measure, other):
            yield f"{_label(name, part)} is {_printed(measure)}, but its responses give {_printed(other)}"
        elif measure.low is not None and other.low is None:
            unchecked.add(INTERVAL + name)
    for name, value in again.details.items():
        if not _is_close(result.details.get(name), value):
            yield f"its details differ in {name} from what the task and its responses give"
    unchecked |= {f"details.{name}" for name in result.details.keys() - again.details.keys()}
    if again.short_form and result.short_form:
        if result.short_form != again.short_form or result.short_form_choices not in ("", again.short_form_choices):
            yield "its short form is not the one that its similarities give"
    elif result.short_form:
        unchecked.add("the short form's single trials")
    if result.format > 2 and not _has_same_records(result.people, again.people):
        yield "its records of the groups are not those that its responses give"
    yield from _resample_differences(result, again, unchecked)


def _as_then_measured(result: Result, again: Score) -> Score:
    """Return the score without the match that leaves out some conditions, if the result is older than that."""
    if not (again.people and again.people.without) or (result.people and result.people.without):
        return again
    added = again.people.without.measure
    groups = {
        name: group.model_copy(update={"measures": {key: one for key, one in group.measures.items() if key != added}})
        for name, group in again.people.groups.items()
    }
    breakdowns = {name: parts for name, parts in again.breakdowns.items() if name != f"{added}_by_group"}
    return replace(
        again, people=again.people.model_copy(update={"groups": groups, "without": None}), breakdowns=breakdowns
    )


def _has_same_records(stored: People | None, again: People | None) -> bool:
    """Return whether the records agree. Published inner layers leave out each group's resamples."""
    if stored is None or again is None:
        return stored is again
    without = {"groups": {name: {"replicates"} for name, group in stored.groups.items() if not group.replicates}}
    return _is_close(stored.model_dump(exclude=without), again.model_dump(exclude=without), tolerance=2e-4)


def _resample_differences(result: Result, again: Score, unchecked: set[str]) -> Iterator[str]:
    """Check the resamples, and how far `units` widens them, since the board's ties rest on both."""
    stored, measured = (np.array(source.replicates, dtype=np.float64) for source in (result, again))
    if len(measured):
        if stored.shape != measured.shape or not np.allclose(stored, measured, rtol=0, atol=TOLERANCE, equal_nan=True):
            yield "its resamples are not those that its responses give"
    elif len(stored):
        unchecked.add("the resamples")
        if not _fits_headline(stored[np.isfinite(stored)], result.headline):
            yield "its headline and interval do not fit its own resamples"
    if result.units != again.units:
        if len(measured) or result.task in registry().suite().standards:
            yield f"it gives {result.units} as its units, and its responses give {again.units}"
        else:
            unchecked.add("units")


def _label(name: str, part: str) -> str:
    return f"{name} for {part}" if part else name


def _every_measure(source: Result | Score) -> dict[tuple[str, str], Measure]:
    parts = {(name, part): measure for name, by_part in source.breakdowns.items() for part, measure in by_part.items()}
    return {(name, ""): measure for name, measure in source.measures.items()} | parts


def _agree(stored: Measure, again: Measure) -> bool:
    """Return whether the values agree, and the interval, n and p too where they could be had again."""
    fields = ["value", *(name for name in ("low", "high", "n", "p") if getattr(again, name) is not None)]
    return all(_is_close(getattr(stored, name), getattr(again, name)) for name in fields)


def _is_close(stored: Any, again: Any, tolerance: float = TOLERANCE) -> bool:
    if isinstance(again, Mapping):
        is_alike = isinstance(stored, Mapping) and stored.keys() == again.keys()
        return is_alike and all(_is_close(stored[key], value, tolerance) for key, value in again.items())
    if isinstance(again, list | tuple):
        is_alike = isinstance(stored, list) and len(stored) == len(again)
        return is_alike and all(_is_close(a, b, tolerance) for a, b in zip(stored, again, strict=True))
    if isinstance(again, float | int) and isinstance(stored, float | int):
        return abs(stored - again) <= tolerance * max(1, abs(again))
    return bool(stored == again)


def _printed(measure: Measure) -> str:
    ends = "" if measure.low is None else f" [{measure.low:.5g}, {measure.high:.5g}]"
    return "undefined" if measure.value is None else f"{measure.value:.5g}{ends}"


def _fits_headline(replicates: Floats, headline: Measure) -> bool:
    """Return whether the resamples surround the headline, and spread at least half as widely as its interval."""
    if headline.value is None or not len(replicates):
        return True
    width = (headline.high or 0) - (headline.low or 0)
    surround = replicates.min() - TOLERANCE <= headline.value <= replicates.max() + TOLERANCE
    return bool(surround and np.ptp(replicates) >= (width - NARROWEST) / 2)
