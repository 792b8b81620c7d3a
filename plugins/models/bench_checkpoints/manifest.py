"""`run.json`: what a folder of checkpoints says about itself."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from bench.api.errors import BenchError


class Recipe(BaseModel):
    """Everything that decides the trained weights. The defaults are Paper 1's."""

    epochs: int = 90
    batch: int = 256
    lr: float = 0.1
    lr_step: int = 30
    warmup: int = 0
    """Epochs over which the rate climbs from 0, step by step."""
    zero_init: bool = False
    """Start each residual branch of a ResNet at zero (Goyal et al. 2017)."""
    momentum: float = 0.9
    weight_decay: float = 1e-4
    precision: str = "float32"
    seed: int = 0
    processes: int = 1
    data: str = ""
    """A hash of the photos' names and sizes."""

    def rate(self, epoch: int, done: float = 1.0) -> float:
        """The learning rate once the share `done` of an epoch's steps is taken. Epochs count from 1."""
        climbed = min(1.0, (epoch - 1 + done) / self.warmup) if self.warmup else 1.0
        return self.lr * 0.1 ** ((epoch - 1) // self.lr_step) * climbed


class Manifest(BaseModel):
    """A lab needs to write only `architecture`; `bench train` writes all of it."""

    format: Literal[1] = 1
    architecture: str
    name: str | None = None
    size: int | None = Field(default=None, gt=0)
    mean: tuple[float, float, float] | None = None
    std: tuple[float, float, float] | None = None
    first_epoch: Literal[0, 1] | None = None
    """The number in the name of the file saved after one epoch of training."""
    classes: list[str] | None = None
    recipe: Recipe | None = None
    threads: int | None = None


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's `run.json`, if it has one."""
    path = folder / "run.json"
    if not path.is_file():
        return None
    try:
        return Manifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'file'}: {e['msg']}" for e in error.errors())
        raise BenchError(f"{path} cannot be read ({faults}).") from error
