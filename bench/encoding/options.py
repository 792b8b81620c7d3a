"""How a run was asked to compute features."""

from dataclasses import dataclass

from bench.api.devices import pick_device
from bench.api.errors import UsageError

PRECISIONS = ("float32", "bfloat16", "float16")
SIZES = range(8, 2049)


@dataclass(frozen=True, kw_only=True)
class EncodingOptions:
    """`device`, `batch` and `eager` change features by rounding only."""

    layer: str | None = None
    size: int | None = None
    precision: str = "float32"
    device: str = "auto"
    batch: int | None = None
    eager: bool = False

    def check(self) -> None:
        if self.size is not None and self.size not in SIZES:
            raise UsageError(f"--size must be from {SIZES[0]} to {SIZES[-1]} pixels.")
        if self.batch is not None and self.batch < 1:
            raise UsageError("--batch must be 1 or more.")
        if self.precision not in PRECISIONS:
            raise UsageError(f"--precision is one of {', '.join(PRECISIONS)}.")

    def check_device(self) -> None:
        """Refuse a device that this machine lacks. The usual two need no look, and so no torch."""
        if self.device not in ("auto", "cpu"):
            pick_device(self.device)
