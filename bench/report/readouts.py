"""A measure that rests on a trained readout is shown only beside the baselines."""

from collections.abc import Iterable

from bench.api.measures import Measure
from bench.api.result import Result
from bench.report.text import value_text

CAUTION = "comes from a readout trained with labels, so it shows no likeness to people"


def baselines_of(result: Result, others: Iterable[Result]) -> list[Result]:
    """Return the baselines that took the task at their output, under the result's own protocol."""
    return [
        other
        for other in others
        if other.subject.baseline
        and (other.task, other.protocol) == (result.task, result.protocol)
        and other.setup.layer is None
    ]


def baseline_values(result: Result, name: str, others: Iterable[Result], part: str = "") -> dict[str, Measure]:
    """Return each baseline's value of one measure, or of one part of a breakdown."""
    values = {
        other.model: other.breakdowns.get(name, {}).get(part) if part else other.measures.get(name)
        for other in baselines_of(result, others)
    }
    return {model: value for model, value in values.items() if value}


def on_the_same_parts(result: Result, kind: str, others: Iterable[Result]) -> dict[str, Result]:
    """Return each trained readout that a result has by one kind of part, with the baseline that is best on it."""
    readouts, baselines = {}, baselines_of(result, others)
    for name, info in result.about.measures.items():
        having = [one for one in baselines if f"{name}_by_{kind}" in one.breakdowns]
        if info.trained_readout and f"{name}_by_{kind}" in result.breakdowns and having:
            having.sort(key=lambda one: one.measures[name].value or 0, reverse=not info.lower_is_better)
            readouts[name] = having[0]
    return readouts


def beside(values: dict[str, Measure]) -> str:
    listed = ", ".join(f"{model} {value_text(values[model])}" for model in sorted(values))
    return f"{CAUTION}; the baselines get: {listed}"
