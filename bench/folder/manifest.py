"""This module reads a folder's `task.toml`."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bench.api.errors import UsageError, nearest
from bench.api.files import read_toml
from bench.kit.declarations import Declarations

FILE = "task.toml"
Value = str | int | float | bool


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    paradigm: Literal["odd_one_out", "match_to_sample", "which_has_more", "similarity"]
    title: str = ""
    instruction: str = ""
    background: int | Literal["white", "black"] = "white"
    """Transparent pictures are laid on this grey level, from 0 to 255. If it is given, it is the canvas's too."""
    conditions: list[str] = Field(default_factory=list)
    controls: list[str] = Field(default_factory=list)
    reference: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    keep: dict[str, Value | list[Value]] = Field(default_factory=dict)
    ignore: str | list[str] = Field(default_factory=list)
    missing: list[str | int | float] | None = None
    """These cells mean no answer. An empty list says that there are none."""
    scale_each_rater: bool = False
    sizes: Literal["keep", "fit"] | None = None
    """Pictures of different sizes are all set on one canvas, or each is scaled to fill a model's input."""

    @property
    def codes(self) -> list[str]:
        return [str(code) for code in self.missing or ()]

    @property
    def grey(self) -> int:
        return {"white": 255, "black": 0}[self.background] if isinstance(self.background, str) else self.background

    def declared(self, options: Declarations) -> Declarations:
        """Return what the file declares about the table, with the command's options on top."""
        stated = Declarations.of(self.columns, self.keep, self.ignore, self.reference)
        return options.over(replace(stated, conditions=self.conditions))


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE
    try:
        manifest = Manifest.model_validate(read_toml(path))
    except OSError as error:
        advice = 'That needs one line, such as paradigm = "odd_one_out".'
        raise UsageError(f"{folder} is no folder with a {FILE}. {advice}") from error
    except ValidationError as error:
        fault, known = error.errors()[0], Manifest.model_fields
        if (key := str(fault["loc"][0])) in known:
            raise UsageError(f"{path}: {key}: {fault['msg']}.") from error
        raise UsageError(
            f"{path} has the key '{key}'.{nearest(key, known)} Its keys are {', '.join(known)}."
        ) from error
    is_ratings = manifest.paradigm == "similarity"
    if manifest.conditions if is_ratings else manifest.controls:
        raise UsageError(f"{path}: conditions are for choices, and controls are for similarity.")
    if manifest.scale_each_rater and not is_ratings:
        raise UsageError(f"{path}: scale_each_rater is for similarity.")
    if not 0 <= manifest.grey <= 255:
        raise UsageError(f"{path}: background is white, black, or a grey level from 0 to 255.")
    return manifest
