"""A measure is a value with its interval, and comes with a description of what it means."""

import math
from dataclasses import dataclass, field

Range = tuple[float | None, float | None]
"""These are the least and the greatest value that a measure can have, or None where it has no such end."""
ANY: Range = (None, None)
SHARE: Range = (0, 1)
CORRELATION: Range = (-1, 1)
RANGES = {
    **dict.fromkeys(("accuracy", "choices", "control_accuracy", "position_bias", "unanswered"), SHARE),
    **dict.fromkeys(("human_match", "condition_r", "margin_r", "rating_r", "error_consistency"), CORRELATION),
}
"""The core gives measures these names. A task declares the ranges of its own."""


@dataclass(frozen=True)
class Measure:
    """A measure is a value with its 95% interval. An undefined one has no value and gives the reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    """This says why the value or its interval is missing, or what a reader must know about it."""
    n: int | None = None
    """The value rests on this many trials or conditions, where the measure says so."""
    p: float | None = None
    """A measure that comes with a test has its p-value here."""

    def __post_init__(self) -> None:
        for name in ("value", "low", "high", "p"):
            number = getattr(self, name)
            object.__setattr__(self, name, float(number) if number is not None and math.isfinite(number) else None)
        if self.n is not None:
            object.__setattr__(self, "n", int(self.n))
        if self.value is None:
            object.__setattr__(self, "low", None)
            object.__setattr__(self, "high", None)
            object.__setattr__(self, "reason", self.reason or "the value is not finite")

    @classmethod
    def undefined(cls, reason: str) -> "Measure":
        return cls(None, reason=reason)


@dataclass(frozen=True)
class MeasureInfo:
    """This tells a reader how to read a measure."""

    meaning: str
    """The meaning is one line in plain words."""
    chance: float | None = None
    people: float | None = None
    """This is people's own value on the measure, where one exists."""
    ceiling: float | None = None
    """This estimates the best score that the noise in the human data allows. A model can exceed it by luck."""
    references: dict[str, float] = field(default_factory=dict)
    """These are other groups' values, such as `{"baboons": 0.47}`."""
    lower_is_better: bool = False
    trained_readout: bool = False
    """A readout that is trained with labels may do the task itself, so the measure is shown only beside baselines."""
    is_count: bool = False
