"""A folder of checkpoints describes itself in `run.json` and `log.csv`."""

import csv
import difflib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from bench.api.errors import UsageError

Share = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(gt=0, le=1)]
_SHAPE_A_RESULT = {
    "size": ("img_size", "image_size", "input_size", "resolution"),
    "mean": ("image_mean", "img_mean", "pixel_mean", "norm_mean", "normalize", "normalization", "normalisation"),
    "std": ("image_std", "img_std", "pixel_std", "norm_std", "sd"),
    "first_epoch": (),
}
"""These keys would change a number if they were passed over. Each has other programs' names for it."""


class Recipe(BaseModel):
    """A recipe holds all that decides the trained weights. The defaults are the 90-epoch ImageNet recipe."""

    epochs: int = 90
    batch: int = 256
    lr: float = 0.1
    lr_step: int = 30
    warmup: int = 0
    """The rate climbs from 0 over so many epochs, step by step."""
    zero_init: bool = False
    """Start each residual branch of a ResNet at zero (Goyal et al. 2017)."""
    momentum: float = 0.9
    weight_decay: float = 1e-4
    precision: str = "float32"
    seed: int = 0
    processes: int = 1
    data: str = ""
    """This is a hash of the photos' names and sizes."""

    def shared_settings(self) -> str:
        """Return what all seeds have in common. A run may go on for longer than another, or on more processes."""
        settings = self.model_dump(exclude={"seed", "epochs", "processes"}) | {"data": self.data[:12]}
        return ", ".join(f"{name}={value}" for name, value in settings.items())

    def rate(self, epoch: int, done: float = 1.0) -> float:
        """Return the learning rate once the share `done` of an epoch's steps is taken. Epochs count from 1."""
        climbed = min(1.0, (epoch - 1 + done) / self.warmup) if self.warmup else 1.0
        return self.lr * 0.1 ** ((epoch - 1) // self.lr_step) * climbed


class Manifest(BaseModel):
    """A lab needs to write only `architecture`; `bench train` writes all of it."""

    format: Literal[1] = 1
    architecture: str
    name: str | None = None
    size: int | None = Field(default=None, gt=0)
    mean: tuple[Share, Share, Share] | None = None
    std: tuple[Spread, Spread, Spread] | None = None
    first_epoch: Literal[0, 1] | None = None
    """The file that is saved after one epoch of training has this number in its name."""
    classes: list[str] | None = None
    recipe: Recipe | None = None
    """This says how `bench train` trained it."""
    recipe_name: str | None = Field(default=None, pattern=r"^[^@#]+$")
    """All runs that differ from this one only in their seed have this name. A lab may give it as `recipe`."""
    threads: int | None = None


def read_manifest(folder: Path, architecture: str | None = None) -> Manifest | None:
    """Return the folder's `run.json`, if it has one. `architecture` stands in where that does not give its own."""
    path = folder / "run.json"
    if not path.is_file():
        return None
    try:
        given = _known_keys(path, json.loads(path.read_bytes()))
        if isinstance(given.get("recipe"), str):
            given["recipe_name"] = given.pop("recipe")
        return Manifest.model_validate({"architecture": architecture} | given if architecture else given)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'file'}: {e['msg']}" for e in error.errors())
        raise UsageError(f"{path} cannot be read ({faults}).") from error
    except (ValueError, AttributeError) as error:
        raise UsageError(f"{path} is not a JSON object: {error}.") from error


def _known_keys(path: Path, given: dict[str, object]) -> dict[str, object]:
    """Read keys in any letter case. A lab's own keys may stay, unless one could be a misspelling of ours."""
    keys: dict[str, object] = {}
    for key, value in given.items():
        name = re.sub(r"[\s-]+", "_", key.strip().lower())
        if keys.setdefault(name, value) != value:
            raise UsageError(f"{path} gives {name} twice.")
    for name in (name for name in _SHAPE_A_RESULT if name not in keys):
        for key in keys.keys() - Manifest.model_fields.keys():
            if key in _SHAPE_A_RESULT[name] or difflib.get_close_matches(key, [name], cutoff=0.75):
                raise UsageError(f"{path} has the key '{key}'. Did you mean {name}? Call it that, or remove it.")
    return keys


def validation_accuracies(folder: Path) -> dict[int, float]:
    """Return the log's validation accuracies by epoch, or none if it cannot be read."""
    with suppress(OSError, KeyError, TypeError, ValueError), (folder / "log.csv").open(encoding="utf-8-sig") as file:
        return {int(row["epoch"]): float(row["val_accuracy"]) for row in csv.DictReader(file)}
    return {}
