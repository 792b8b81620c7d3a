"""The weights and accuracies after each epoch of a run."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.api.files import file_digest


@dataclass(frozen=True)
class Check:
    """Where training stood after an epoch. Epoch 0 is before the first step."""

    epoch: int
    training_accuracy: float
    validation_accuracy: float
    cpu_seconds: float
    """In all, up to here, without drawing and embedding the data."""
    sha256: str

    def row(self) -> dict[str, float]:
        return {key: value for key, value in asdict(self).items() if key != "sha256"}


def stage_file(folder: Path, epoch: int) -> Path:
    return folder / f"ep{epoch}.safetensors"


def is_intact(folder: Path, history: list[Check]) -> bool:
    with suppress(OSError):
        return bool(history) and all(file_digest(stage_file(folder, each.epoch)) == each.sha256 for each in history)
    return False
