"""A measure that rests on a trained readout is shown only beside the baselines."""

from collections.abc import Iterable

from bench.api.measures import Measure
from bench.api.result import Result
from bench.report.text import value_text

CAUTION = "comes from a readout trained with labels, so it shows no likeness to people"


def baseline_values(result: Result, name: str, others: Iterable[Result]) -> dict[str, Measure]:
    """Return each baseline's value of one measure, under the result's own protocol."""
    return {
        other.model: other.measures[name]
        for other in others
        if other.subject.baseline
        and (other.task, other.protocol) == (result.task, result.protocol)
        and other.setup.layer is None
        and name in other.measures
    }


def beside(values: dict[str, Measure]) -> str:
    listed = ", ".join(f"{model} {value_text(values[model])}" for model in sorted(values))
    return f"{CAUTION}; the baselines get: {listed}"
