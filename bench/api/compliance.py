"""These measures say whether a subject that gives its own answers does the task at all."""

from bench.api.measures import MeasureInfo
from bench.api.result import Result

MOST_UNANSWERED = 0.2
UNANSWERED, POSITION_BIAS, CONTROL_ACCURACY = "unanswered", "position_bias", "control_accuracy"
MEASURES = {
    UNANSWERED: MeasureInfo(
        f"the share of trials with no readable answer; each earns what a guess would, and past {MOST_UNANSWERED:.0%} "
        "there is no score"
    ),
    POSITION_BIAS: MeasureInfo("how far the choices crowd on some positions: 0 is not at all, 1 is always the same"),
    CONTROL_ACCURACY: MeasureInfo("accuracy on a few very easy trials, which count in no other measure"),
}


def is_scored(result: Result) -> bool:
    """Return whether the subject answered enough trials to have a score, and so what its task's figures draw."""
    return UNANSWERED not in result.measures or (result.measures[UNANSWERED].value or 0) <= MOST_UNANSWERED
