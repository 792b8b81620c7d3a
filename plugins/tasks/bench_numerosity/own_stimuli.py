"""A lab's own images lie in `<set>/[<level>/]<count>/*.png`, or wherever a manifest says."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

import bench
from bench.api import tables
from bench.api.errors import BenchError
from bench.api.progress import progress, warn
from bench.kit.picture_names import PictureNames
from bench_numerosity.cues import Ink, measure_ink
from bench_numerosity.design import ANY, BARS, COUNTS, PAIRINGS, SAME_LEVEL

LAYOUT = "<set>/<count>/ or <set>/<level>/<count>/"
ROLES = ("headline", "varied_shape")
COLUMNS = ["file", "set", "level", "shape", "count", "pairing", *ROLES]


def read_folder(folder: Path, settings: bench.Settings) -> bench.Stimuli:
    pictures = PictureNames(folder)
    names = [file for file in pictures.files if Path(file).parent != Path("sheets")]
    if not names:
        raise BenchError(f"{folder} holds no images. They go in {LAYOUT}.")
    manifest = next((path for path in sorted(folder.iterdir()) if path.name.casefold() == "manifest.csv"), None)
    table = _from_manifest(manifest, pictures, names) if manifest else _from_layout(folder, names)
    if "pairing" not in table:
        table["pairing"] = [SAME_LEVEL if level else ANY for level in table["level"]]
    if "varied_shape" not in table:
        table["varied_shape"] = table["set"] == BARS.name
    table = table.sort_values(["set", "count", "level", "file"], ignore_index=True)
    _check_sets(folder, table)

    pool = bench.Stimuli.from_files(table, [folder / name for name in table["file"]])
    _warn_of_copies(pool)
    inks = _measure(folder, pool)
    if "headline" not in table:
        table["headline"] = _like_sets_1_to_5(table, inks)
    table["headline"] &= ~table["varied_shape"]
    _warn_of_miscounts(table, inks)
    cues = pd.DataFrame([ink.cues(count) for ink, count in zip(inks, table["count"], strict=True)])
    return replace(pool, table=table[COLUMNS].join(cues))


def _from_layout(folder: Path, names: list[str]) -> pd.DataFrame:
    rows = []
    for name in names:
        *above, _ = name.split("/")
        if len(above) not in (2, 3) or not re.fullmatch(r"[0-9]+", above[-1]):
            raise BenchError(f"{folder / name} is not in a folder {LAYOUT} below {folder}.")
        if int(above[-1]) not in COUNTS:
            raise BenchError(f"{folder / name} has the count {above[-1]}, but the task covers 1 to 9.")
        rows.append((name, above[0], above[1] if len(above) == 3 else "", "", int(above[-1])))
    return pd.DataFrame(rows, columns=COLUMNS[:5])


def _from_manifest(path: Path, pictures: PictureNames, present: list[str]) -> pd.DataFrame:
    listed = tables.read_table(path, ("file", "set", "count"), ("level", "shape", "pairing", *ROLES))
    table = pd.DataFrame({name: listed.labels(name, blank=True) for name in ("set", "level", "shape")})
    table["file"] = [pictures.file(name) for name in listed.text("file")]
    table["shape"] = [tables.fold(shape) for shape in table["shape"]]
    counts = listed.numbers("count", COUNTS[0], COUNTS[-1])
    table["count"] = counts.astype(int)
    if "pairing" in listed:
        table["pairing"] = listed.names("pairing", PAIRINGS)
    for role in ROLES:
        if role in listed:
            table[role] = listed.flags(role)

    there = table["file"].isin(present)
    # A set that was deleted as a whole is left out; any other gap is a mistake.
    kept = there.groupby(table["set"]).transform("any")
    for wrong, problem in (
        (table["set"] == "", "has no set"),
        (table["count"] != counts, "has a count that is not a whole number"),
        (table["file"].duplicated(), "is listed twice"),
        (~there & (kept | ~there.any()), "is missing"),
    ):
        if wrong.any():
            raise listed.error(int(wrong.argmax()), f"{table['file'][wrong.argmax()]} {problem}.")
    for name in table["set"][~kept].unique():
        warn(f"{path} lists the set {name}, but none of its images is there. It is left out.")
    if unlisted := sorted(set(present) - set(table["file"])):
        warn(f"{path} does not list {len(unlisted)} images, such as {unlisted[0]}. They are left out.")
    return table[kept].copy()


def _check_sets(folder: Path, table: pd.DataFrame) -> None:
    for name, images in table.groupby("set"):
        if (images["level"] == "").nunique() > 1:
            odd = images["file"][images["level"] == ""].iloc[0]
            raise BenchError(f"{folder / odd} has no level, but other images of the set {name} have one.")
        for column in ("pairing", *ROLES):
            if column in images and images[column].nunique() > 1:
                raise BenchError(f"{folder}: the images of the set {name} differ in their {column} in the manifest.")
        by_level = PAIRINGS[images["pairing"].iloc[0]].get("level", False)
        for level, part in images.groupby("level") if by_level else [("", images)]:
            if missing := sorted(set(COUNTS.tolist()) - set(part["count"])):
                where = f"the set {name}" + (f", level {level}," if level else "")
                raise BenchError(f"{folder}: {where} has no image of the count {', '.join(map(str, missing))}.")
    varied = table["set"][table["varied_shape"]].unique()
    if len(varied) > 1:
        raise BenchError(f"{folder}: only one set can be the set of varied shapes, but {' and '.join(varied)} are.")
    if table["varied_shape"].all():
        raise BenchError(
            f"{folder} holds only {varied[0]}, the set of varied shapes, which gives varied_shape_r alone. "
            "Add a set for the other measures."
        )


def _warn_of_copies(pool: bench.Stimuli) -> None:
    table = pool.table.assign(digest=list(pool.digests))
    if (copies := table[table.duplicated(["set", "digest"])]).empty:
        return
    copy = copies.iloc[0]
    original = table["file"][(table["set"] == copy["set"]) & (table["digest"] == copy["digest"])].iloc[0]
    warn(
        f"{len(copies)} images repeat another of their set, such as {copy['file']} and {original}. "
        "The Weber fraction uses one of each; the other measures take them as separate images."
    )


def _measure(folder: Path, pool: bench.Stimuli) -> list[Ink]:
    inks = []
    with progress("measuring", len(pool)) as advance:
        for name, image in zip(pool.table["file"], pool.images(), strict=True):
            if (ink := measure_ink(image)) is None:
                raise BenchError(f"{folder / name} is blank.")
            inks.append(ink)
            advance(1)
    return inks


def _like_sets_1_to_5(table: pd.DataFrame, inks: list[Ink]) -> pd.Series:
    """Sets in colour stay out of the headline, as set 6 does, unless there are no others."""
    plain = pd.Series([not ink.coloured for ink in inks]).groupby(table["set"]).transform("mean") > 0.5
    return plain if (plain & ~table["varied_shape"]).any() else ~plain


def _warn_of_miscounts(table: pd.DataFrame, inks: list[Ink]) -> None:
    # A picture of a thing may have any number of pieces.
    wrong = (table["headline"] | table["varied_shape"]) & (table["count"] != [ink.pieces for ink in inks])
    if wrong.any():
        warn(
            f"{wrong.sum()} of {len(table)} images do not show as many separate items as their count, such as "
            f"{table['file'][wrong.argmax()]}. They are scored as labelled."
        )
