"""A loaded model, ready to turn pixels into features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bench.api.arrays import Pixels
from bench.encoding.probes import Behaviour, Embed


@dataclass(frozen=True)
class Runtime:
    """What computes the features: a function, torch or ONNX Runtime."""

    name: str
    embed: Embed
    batch: int
    lanes: int = 1
    """How many calls may run at once."""


@dataclass(frozen=True, kw_only=True)
class Readout:
    """One layer's features. A runtime gives those of all its layers side by side."""

    columns: slice
    behaviour: Behaviour
    weights: str | None = None
    """None for a function, whose weights are out of sight."""
    structure: str = ""
    sources: tuple[str, ...] = ()
    details: Mapping[str, str] = field(default_factory=dict)
    depth: float | None = None


@dataclass(frozen=True, kw_only=True)
class Backend:
    size: int
    default_size: bool
    readouts: Mapping[str, Readout]
    """By layer."""
    runtime: Callable[[Pixels], Runtime]
    """The fastest that is right for a few real stimuli."""
    parameters: int | None = None
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
