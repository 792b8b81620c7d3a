"""The options say how a run was asked to compute features."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench.api.errors import UsageError
from bench.api.subject import DISTANCES
from bench.kit.devices import pick_device

PRECISIONS = ("float32", "bfloat16", "float16")
POOLS = ("mean", "cls", "none")
ALL, DEFAULT = "all", "default"
"""As layers, these stand for every stage, and for the features that a model gives without `--layer`."""
SIZES = range(8, 2049)


@dataclass(frozen=True, kw_only=True)
class EncodingOptions:
    """`device`, `batch` and `eager` change features by rounding only."""

    layers: tuple[str, ...] = (DEFAULT,)
    pool: str = "mean"
    size: int | None = None
    precision: str = "float32"
    distance: str = "cosine"
    device: str = "auto"
    batch: int | None = None
    eager: bool = False

    @property
    def inner(self) -> bool:
        """Return whether any inner layer is asked for."""
        return set(self.layers) != {DEFAULT}

    def pool_at(self, layer: str) -> str:
        return "mean" if layer == DEFAULT else self.pool

    def check(self) -> None:
        if not self.layers or not all(isinstance(name, str) and name for name in self.layers):
            raise UsageError("--layer takes a layer's name, all or default. See `bench list layers`.")
        if self.pool not in POOLS:
            raise UsageError(f"--pool is one of {', '.join(POOLS)}.")
        if self.pool != "mean" and not self.inner:
            raise UsageError(f"--pool {self.pool} is for inner layers, since the default is one vector. Add --layer.")
        if self.size is not None and self.size not in SIZES:
            raise UsageError(f"--size must be from {SIZES[0]} to {SIZES[-1]} pixels.")
        if self.batch is not None and self.batch < 1:
            raise UsageError("--batch must be 1 or more.")
        if self.distance not in DISTANCES:
            raise UsageError(f"--distance is one of {', '.join(DISTANCES)}.")
        if self.precision not in PRECISIONS:
            raise UsageError(f"--precision is one of {', '.join(PRECISIONS)}.")

    def check_device(self) -> None:
        """Refuse a device that this machine lacks. The usual two need no look, and so no torch."""
        if self.device not in ("auto", "cpu"):
            pick_device(self.device, try_it=False)


def layers_of(asked: str | Iterable[str | None] | None) -> tuple[str, ...]:
    """Return one name or several as a tuple of layers, where None stands for the default."""
    names = [asked] if asked is None or isinstance(asked, str) else asked
    return tuple(dict.fromkeys(DEFAULT if name is None else name for name in names))
