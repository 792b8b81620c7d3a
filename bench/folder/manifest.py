"""This module reads a folder's `task.toml`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bench.api.advice import Advice, toml_text
from bench.api.declarations import Declarations
from bench.api.errors import UsageError, nearest
from bench.api.files import read_toml
from bench.api.tables.cells import code_key

FILE = "task.toml"
Value = str | int | float | bool


class Manifest(BaseModel):
    """These are the keys of `task.toml`. Any other key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    paradigm: Literal["odd_one_out", "match_to_sample", "which_has_more", "similarity"]
    """This is the kind of task, and the only key that is required. A model with features picks the option that is on
    average least like the others in `"odd_one_out"`, and the one that is most like the sample in `"match_to_sample"`.
    Features cannot say which picture has more, so only chat models and people take `"which_has_more"`. In
    `"similarity"`, people rated pairs of pictures, and a model's dissimilarity is 1 minus the cosine."""
    title: str = ""
    """The board shows this title. Without it, the title is the folder's name."""
    instruction: str = ""
    """Chat models and participants are asked this question. Without it, each paradigm of choice has a plain one. They
    also get a few very easy trials of coloured shapes or dots, which are always asked with that plain question."""
    table: str | list[str] | None = None
    """This names the table's file, in place of `trials.csv` or `trials.xlsx`. A list of files, or a pattern such as
    `"data/*.csv"`, reads many files as one table. In a pattern, `*` stands for any part of a name and `**/` for any
    subfolders. The files must lie inside the folder and have the same columns, in any order. Files of answers need a
    column `participant`, or `participant = "file"` under `[columns]`."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Under `[columns]`, each line reads one of your columns under our name, as `choice = "key_resp.keys"` does. With
    `participant = "file"`, each of the table's files is one person, and its name is their id. Like `keep` and `ignore`,
    this also applies to a `--human` table that has those columns, and the command's own option takes precedence."""
    keep: dict[str, Value | list[Value]] = Field(default_factory=dict)
    """Under `[keep]`, each line reads only the rows that have a value in a column, as `phase = "test"` does. Give a
    list to keep any of several values, and write `"phase!" = "practice"` to leave rows out. In a workbook,
    `sheet = "cleaned"` reads only the sheet of that name."""
    ignore: str | list[str] = Field(default_factory=list)
    """These columns are left unread, with no questions about them."""
    positions: list[str | int] | None = None
    """This is what `answer` and `choice` call each position, in the order of `option_1`, `option_2` and so on. It
    serves for words such as `["left", "right"]`, for keys such as `["f", "j"]`, and for counting from 0, as `[0, 1]`.
    Without it, positions count from 1. A column may name the picture instead, either way."""
    missing: list[str | int | float] | None = None
    """These cells mean no answer, such as `["0", "99"]`. Their rows are left out, even if `correct` marks them as
    wrong, and the command says how many. An empty `choice` beside a 0 under `correct` counts as a wrong answer unless
    you list that cell, as `["None"]` does for PsychoPy's timeouts. A rating far outside all the others stops the
    command until you list it here, or say with an empty list that every value is a rating. A code just beside the
    scale, such as 0 or 9 for ratings from 1 to 7, cannot be told from a rating unless you list it."""
    conditions: list[str] = Field(default_factory=list)
    """In a task of choices, these columns hold your experiment's factors. One display may come under several levels,
    such as two durations. Levels are read letter for letter, so `AA` and `Aa` are two, but `1` and `1.0` are one
    number. A condition with up to 200 levels gets an accuracy for each, as `accuracy_by_degrees` for `degrees`. If the
    conditions make four or more combinations, errors are compared with people's over those, and the interval treats
    them as the sample. Two sizes at three distances are only six points, which give a wide interval, so leave this key
    out to compare over the single trials. We deal the positions, so the target's side says nothing about a model.
    Conditions count only in a table with a column `answer`. The headline `margin_r` does not use them."""
    controls: list[str] = Field(default_factory=list)
    """In `"similarity"`, these columns describe the pair and should not count, such as how much its two pictures differ
    in size. The headline partials them out. A column of numbers counts by its ranks. A column of words, such as `same`
    and `different`, is a category, and the differences between its levels are partialled out."""
    matrix: Literal["dissimilarity", "similarity"] | None = None
    """In `"similarity"`, this says that the table is a square matrix, and what its higher values mean. The pictures'
    names stand along the top and down the left side. One triangle is enough, and two must agree. The diagonal is left
    out. Several files are several matrices, such as one for each person. Then write `participant = "file"` under
    `[columns]`, or `ignore = "file"` to pool them without ids."""
    scale_each_rater: bool = False
    """In `"similarity"`, this stretches each person's ratings to run from 0 to 1 before they are averaged. Use it if
    people used the scale very differently, but only if everyone rated a like mix of near and far pairs. Otherwise it
    erases real differences between the pairs. A person who gave one rating throughout is left out. A table without a
    column `participant` counts as one person's, so the key changes nothing there."""
    reference: str | None = None
    """The headline is measured against this group, and so it is in a `--human` table that has the group. Otherwise the
    reference is the table's only group or the one called `adults`, and any other table of several groups stops the
    command."""
    sizes: Literal["keep", "fit"] | None = None
    """Pictures whose longest sides differ need this key. `"keep"` sets them all on one canvas, so that a small picture
    stays small, and `"fit"` scales each to fill a network's input. Either way, chat models and participants see a small
    option as smaller than a large one beside it. If a picture is longer than 720 pixels, the others shrink with it. The
    participants' page then scales the whole display to the screen."""
    background: int | Literal["white", "black"] = "white"
    """Transparent pictures are laid on `"white"`, `"black"` or a grey level from 0 to 255. If you give it, it is also
    the colour of the canvas under `sizes = "keep"`. Otherwise each picture's own border is."""

    @property
    def codes(self) -> list[str]:
        return [str(code) for code in self.missing or ()]

    @property
    def grey(self) -> int:
        return {"white": 255, "black": 0}[self.background] if isinstance(self.background, str) else self.background

    def declared(self, options: Declarations) -> Declarations:
        """Return what the file declares about the table, with the command's options on top."""
        stated = Declarations.of(self.columns, self.keep, self.ignore, self.reference)
        declared = options.over(replace(stated, conditions=self.conditions))
        return replace(declared, advice=Lines(self))


@dataclass(frozen=True)
class Lines(Advice):
    """This advice is a line of `task.toml`. A list holds what the file has already, so it replaces the old line."""

    manifest: Manifest

    def column(self, ours: str, theirs: str) -> str:
        return f"{_key(ours)} = {toml_text(theirs)} under [columns] in {FILE}"

    def keep(self, column: str, value: str) -> str:
        return f"{_key(column)} = {toml_text(value)} under [keep] in {FILE}"

    def ignore(self, *titles: str) -> str:
        ignored = self.manifest.ignore
        return line("ignore", [*([ignored] if isinstance(ignored, str) else ignored), *titles])

    def on_factor(self, title: str) -> str:
        if self.manifest.paradigm == "similarity":
            return ""
        return f" If it is a factor of the experiment, add {line('conditions', [*self.manifest.conditions, title])}."

    def on_unknown(self, title: str) -> str:
        is_key = title in Manifest.model_fields
        return f" The key {title} belongs at the top of {FILE}, above [columns] and [keep]." if is_key else ""


def line(key: str, value: str | Iterable[str]) -> str:
    """Return a line and its place. Below a heading such as [columns], it would belong to that heading."""
    return f"{key} = {toml_text(value)} at the top of {FILE}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else toml_text(name)


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE
    try:
        manifest = Manifest.model_validate(read_toml(path))
    except OSError as error:
        advice = 'That needs one line, such as paradigm = "odd_one_out".'
        raise UsageError(f"{folder} is no folder with a {FILE}. {advice}") from error
    except ValidationError as error:
        fault, known = error.errors()[0], Manifest.model_fields
        if (key := str(fault["loc"][0])) in ("columns", "keep") and (below := set(fault["loc"][1:2]) & set(known)):
            raise UsageError(f"{path}: move {below.pop()} to the top of the file, above [{key}].") from error
        if key in known:
            raise UsageError(f"{path}: {key}: {fault['msg']}.") from error
        raise UsageError(
            f"{path} has the key '{key}'.{nearest(key, known)} Its keys are {', '.join(known)}."
        ) from error
    is_ratings = manifest.paradigm == "similarity"
    if manifest.conditions if is_ratings else manifest.controls:
        raise UsageError(f"{path}: conditions are for choices, and controls are for similarity.")
    for key in ("scale_each_rater", "matrix"):
        if getattr(manifest, key) and not is_ratings:
            raise UsageError(f'{path}: {key} is for paradigm = "similarity".')
    if manifest.matrix and manifest.controls:
        raise UsageError(f"{path}: a matrix has no columns for controls. Give a table with a row for each pair.")
    if manifest.positions is not None and is_ratings:
        raise UsageError(f"{path}: positions is for choices.")
    names = [code_key(str(name)) for name in manifest.positions or ()]
    if twice := [name for name in names if [*names, *map(code_key, manifest.codes)].count(name) > 1]:
        raise UsageError(f"{path}: '{twice[0]}' stands twice in positions and missing, and can mean only one thing.")
    if not 0 <= manifest.grey <= 255:
        raise UsageError(f"{path}: background is white, black, or a grey level from 0 to 255.")
    return manifest
