"""A backend is a loaded model, with what identifies each layer's features and what computes them."""

from collections.abc import Callable, Sized
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from bench.api.arrays import Pixels
from bench.api.files import digest
from bench.api.model import REVISION
from bench.api.result import same_probes
from bench.encoding.probes import Behaviour, Embed

PREPROCESSING = 1
"""Raise this whenever the pixels that a model is shown change."""


@dataclass(frozen=True)
class Runtime:
    """A function, torch or ONNX Runtime computes the features, and gives those of all layers side by side."""

    name: str
    embed: Embed
    batch: int
    lanes: int = 1
    """So many calls may run at once."""


class FeatureRecord(Behaviour):
    """A record identifies one layer's features, and holds what a result says about them."""

    weights: str
    size: int
    default_size: bool
    structure: str = ""
    """This is a hash of a network's layers."""
    sources: dict[str, str] | None = None
    """A network has a hash for each of its source files. A function's code cannot be listed, so it has None."""
    parameters: int | None = None
    depth: float | None = None
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    details: dict[str, str]
    content: str | None = None
    """This is the key of the features in the cache, or None if they must not be cached."""

    def model_post_init(self, _: object) -> None:
        self.details["dimensions"] = str(self.width)
        if self.random:
            self.details["random"] = "its features differ from call to call"

    def allow_caching(self, code: str, layer: str, precision: str) -> None:
        """Give the features a key in the cache, unless they are random or not finite. `code` hashes their source."""
        if self.finite and not self.random:
            preprocessing = (PREPROCESSING, version("pillow"), self.size, self.mean, self.std)
            self.content = digest(self.weights, code, self.signature, preprocessing, layer, precision)


Records = dict[str, FeatureRecord]
"""The records are kept by layer, in the order in which a runtime gives their features."""


def contradict(one: Records, other: Records) -> bool:
    """Return whether two sets of records differ by more than rounding, and so cannot be of one model."""
    inexact: dict[str, Any] = dict.fromkeys(("probes", "signature", "constant", "content", "sources"), True)
    inexact["details"] = {REVISION}  # A repository moves on when only its README changes.
    return one.keys() != other.keys() or any(
        record.model_dump(exclude=inexact) != other[layer].model_dump(exclude=inexact)
        or not same_probes(record.probes, other[layer].probes)
        for layer, record in one.items()
    )


@dataclass(frozen=True)
class Backend:
    size: int
    records: Records
    runtime: Callable[[Pixels], Runtime]
    """This returns the fastest runtime that is right for a few real stimuli."""
    modules: Sized = ()
    """These are a torch network's modules, held weakly, so that they show whether it is still in memory."""
