"""This module reads a lab's folder: the original slides with their stiminfo.json, or what `bench stimuli gt` wrote."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from bench import BenchError, Settings, Stimuli
from bench.api.tables import fold, read_table
from bench.kit.picture_names import PictureNames, stem
from bench_gt.concepts import CLASS_OF, PANELS, SPELLINGS, TRAINING
from bench_gt.drawing.pool import COUNTS, QUICK_COUNTS

_COLUMNS = ("file", "class", "concept", "role")
_CLASSES = {fold(spelling): name for spelling, name in SPELLINGS.items()}
_FIELDS = ("group_number", "filenames", "correct_image", "paper_category", "paper_label")


def read(folder: Path, settings: Settings) -> Stimuli:
    pictures = PictureNames(folder)
    readers = {"stiminfo.json": _slides, "manifest.csv": _manifest}
    indexes = [path for path in sorted(folder.iterdir()) if path.name.lower() in readers]
    if len(indexes) != 1:
        raise BenchError(f"{folder} must hold either a stiminfo.json or the manifest.csv of `bench stimuli gt`.")
    index = indexes[0]
    table = readers[index.name.lower()](index)
    table["file"] = table["file"].map(pictures.file)
    if len(missing := table["file"][~table["file"].isin(pictures.files)]):
        raise BenchError(f"{folder / missing.iloc[0]} is missing, but {index.name} lists it.")
    table["class"] = [_CLASSES.get(fold(name), name) for name in table["class"]]
    _check(table, index)
    # The order of an index's rows must not change a result.
    table = table.sort_values(["class", "concept", "role", "file"], key=_order)
    if settings.quick:
        table = table[table.groupby(["concept", "role"]).cumcount() < table["role"].map(QUICK_COUNTS)]
    return Stimuli.from_files(table, [folder / file for file in table["file"]])


def _order(column: pd.Series) -> pd.Series:
    """Return what a column is sorted by: our own classes and concepts come first, and in our order."""
    if column.name == "file":
        return column.str.casefold()
    ours = {"class": SPELLINGS, "concept": CLASS_OF}.get(column.name, ())
    return column.astype(pd.CategoricalDtype(list(dict.fromkeys([*ours, *sorted(column)]))))


def _manifest(path: Path) -> pd.DataFrame:
    table = read_table(path, _COLUMNS)
    rows = pd.DataFrame({"file": table.text("file"), "class": table.labels("class", blank=True)})
    spellings = {fold(concept): concept for concept in CLASS_OF}
    rows["concept"] = [spellings.setdefault(fold(concept) or concept, concept) for concept in table.text("concept")]
    rows["role"] = table.names("role", COUNTS)
    table.refuse((rows == "").any(axis=1), "it needs a file, a class and a concept.")
    return rows


def _slides(path: Path) -> pd.DataFrame:
    try:
        slides = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BenchError(f"{path} cannot be read as JSON: {error}") from error
    if not isinstance(slides, list) or not all(isinstance(slide, dict) for slide in slides):
        raise BenchError(f"{path} must be a list of objects, each with {', '.join(_FIELDS)}.")
    for place, slide in enumerate(slides, 1):
        if missing := [field for field in _FIELDS if slide.get(field) in (None, "")]:
            raise BenchError(f"{path}: entry {place} has no {', '.join(missing)}.")
    if twice := [group for group, n in Counter(str(slide["group_number"]) for slide in slides).items() if n > 1]:
        raise BenchError(f"{path} lists group {twice[0]} twice.")
    # The original test has several slides with one label, such as "Right angle", and counts each as a concept.
    labels = Counter(str(slide["paper_label"]).strip() for slide in slides)
    rows = []
    for slide in slides:
        where, names = f"{path}, group {slide['group_number']}", slide["filenames"]
        if not isinstance(names, list) or len(names) != PANELS or not all(isinstance(name, str) for name in names):
            raise BenchError(f"{where}: filenames must list {PANELS} panels.")
        label, answer = str(slide["paper_label"]).strip(), _answer(slide["correct_image"], names, where)
        category = str(slide["paper_category"]).strip()
        concept = label if labels[label] == 1 else f"{label} ({slide['group_number']})"
        rows += [(name, category, concept, "odd" if name == answer else "good") for name in names]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _answer(correct: Any, names: list[str], where: str) -> str:
    """Return the odd panel, given as a file name or as its number in `<group>_<panel>`, and never as a list index."""
    text = str(correct).strip()
    matches = [name for name in names if stem(name) == stem(text)]
    if text.isdecimal() and not matches:
        numbers = {name: stem(name).rpartition("_")[2] for name in names}
        matches = [name for name, number in numbers.items() if number.isdecimal() and int(number) == int(text)]
    if len(matches) != 1:
        raise BenchError(f"{where}: correct_image is {correct!r}, which does not name one of {', '.join(names)}.")
    return matches[0]


def _check(table: pd.DataFrame, index: Path) -> None:
    if len(twice := table["file"][table["file"].duplicated(keep=False)]):
        raise BenchError(f"{index} lists {twice.iloc[0]} twice.")
    if (table["class"] == TRAINING).all():
        raise BenchError(f"{index} lists no concept to score. Training items count in no score.")
    for concept, panels in table.groupby("concept", sort=False):
        if len(classes := panels["class"].unique()) > 1:
            raise BenchError(f"{index} puts '{concept}' in both {classes[0]} and {classes[1]}.")
        good, odd = ((panels["role"] == role).sum() for role in ("good", "odd"))
        if good < PANELS - 1 or not odd:
            raise BenchError(f"{index}: '{concept}' has {good} good and {odd} odd panels. A trial takes 5 and 1.")
