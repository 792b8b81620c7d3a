"""A loaded model, ready to turn pixels into features: a plain function, or a torch network."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from bench.api.errors import BenchError
from bench.api.model import Encoder, Model, Network
from bench.engine.probes import Behaviour, Embed, observe

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

PRECISIONS = ("float32", "bfloat16", "float16")


@dataclass(frozen=True)
class Compute:
    """How features are computed. `device`, `batch` and `eager` change them by rounding only."""

    layer: str | None = None
    size: int | None = None
    precision: str = "float32"
    device: str = "auto"
    batch: int | None = None
    eager: bool = False


@dataclass(frozen=True)
class Route:
    """One way to compute features."""

    name: str
    embed: Embed
    batch: int
    lanes: int = 1
    """How many calls may run at once."""


@dataclass(frozen=True)
class Backend:
    size: int
    default_size: bool
    behaviour: Behaviour
    route: Callable[[NDArray[np.uint8]], Route]
    """The fastest way that is right for a few real stimuli."""
    weights: str | None = None
    """None for a function, whose weights are out of sight."""
    structure: str = ""
    sources: tuple[str, ...] = ()
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    layers: tuple[str, ...] = ()
    details: Mapping[str, str] = field(default_factory=dict)


def load_backend(model: Model, compute: Compute) -> Backend:
    loaded: Any = model.load()
    torch = sys.modules.get("torch")
    if isinstance(loaded, Network) or (torch and isinstance(loaded, torch.nn.Module)):
        from bench.engine.torch_backend import torch_backend

        return torch_backend(loaded, compute)
    if not isinstance(loaded, Encoder):
        if not callable(loaded):
            raise BenchError(
                f"The model's `load` gives a {type(loaded).__name__}. "
                "Return a bench.Network, a torch module, a bench.Encoder or a function of images."
            )
        loaded = Encoder(loaded)
    if compute.layer is not None or compute.precision != "float32":
        raise BenchError("This model is a plain function: it has no --layer and no --precision.")
    size = compute.size or loaded.size
    route = partial(_always, Route("function", loaded.embed, compute.batch or 32))
    return Backend(size, size == loaded.size, observe(loaded.embed, size), route)


def _always(route: Route, _: object) -> Route:
    return route
