"""This module says what a `chat:` spec may set, and which of that shapes the answers."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import bench

_SAMPLING = {"temperature": float, "top_p": float, "seed": int, "reasoning_effort": str}
_OTHERS = {"max_tokens": int, "repeat": int, "parallel": int, "timeout": float}
_RANGES = {"temperature": (0, 2), "top_p": (0, 1), "parallel": (1, 256), "seed": (0, math.inf)}
PARAMETERS = (*_SAMPLING, *_OTHERS)


class ChatSettings:
    def __init__(self, model: str, parameters: Mapping[str, str]) -> None:
        values = {key: _value(key, text) for key, text in sorted(parameters.items())}
        self.model = model
        self.sampling = {key: value for key, value in values.items() if key in _SAMPLING}
        """These are sent as they are. What is not here is left to the server, since hosted models refuse much."""
        self.parallel: int = values.pop("parallel", 8)
        self.timeout: float = values.pop("timeout", 600)
        self.max_tokens: int | None = values.get("max_tokens")
        self.repeat: int = values.get("repeat", 1)
        """Another number asks every trial afresh."""
        if self.repeat == 1:
            values.pop("repeat", None)
        self.shaping = {key: f"{value:g}" if isinstance(value, float) else str(value) for key, value in values.items()}
        """These settings make it another subject, which the number of requests at once does not."""


def _value(key: str, text: str) -> Any:
    kind, (low, high) = (_SAMPLING | _OTHERS)[key], _RANGES.get(key, (1, math.inf))
    with suppress(ValueError):
        value = kind(text.strip())
        if kind is str or (math.isfinite(value) and low <= value <= high):
            return value
    span = f"from {low} to {high}" if high < math.inf else f"of {low} or more"
    wanted = "a whole number" if kind is int else "a number"
    raise bench.UsageError(f"#{key} is {wanted} {span}, not '{text}'.")
