"""A study's table may lie in many files, such as one for each person, and this module reads them as one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from bench.api.declarations import Declarations, fold
from bench.api.errors import BenchError
from bench.api.files import is_clutter
from bench.api.tables.cells import Table, listing
from bench.api.tables.rows import SHEET, Layout, Rows, find_layout, read_rows, refuse_overlap, table_of
from bench.api.tables.spreadsheets import WORKBOOKS

FILE_NAME = "file"
"""The name of each row's file serves as a column of this name, but only for `participant`, which no result holds."""
SUFFIXES = {".csv", ".tsv", ".txt", *WORKBOOKS}
_LOCAL_NUMBER = r"[+-]?(\d*,\d+|\d+\.\d{3})"
"""What such a number means depends on whether commas separate the cells."""


@dataclass(frozen=True)
class TableFiles:
    whole: Path
    """Messages call all the files by this folder or pattern."""
    paths: dict[str, Path]
    """Each file goes by its path from the folder."""

    @classmethod
    def of(cls, whole: Path, folder: Path, paths: Iterable[Path]) -> "TableFiles":
        """Take those files below a folder, less what file managers and an open Excel leave there."""
        names = {path.relative_to(folder): path for path in sorted(paths) if path.is_file()}
        kept = (name for name in names if not is_clutter(name) and not name.name.startswith("~$"))
        return cls(whole, {name.as_posix(): names[name] for name in kept})

    @classmethod
    def below(cls, folder: Path) -> "TableFiles":
        return cls.of(folder, folder, (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES))

    @property
    def first(self) -> Path:
        return next(iter(self.paths.values()))

    def refuse_two_formats(self) -> None:
        """Refuse a file that was saved twice, as a workbook beside its CSV, since its rows would count twice."""
        seen: dict[Path, str] = {}
        for name in self.paths:
            path = Path(name)
            if path.suffix.lower() in SUFFIXES and (other := seen.setdefault(path.with_suffix(""), name)) != name:
                raise BenchError(f"{self.whole}: {other} and {name} may be one table in two formats. Keep one.")

    def require_ids(self, table: Table, declared: Declarations) -> None:
        """Refuse to pool files that may be people, since an interval would then leave out how people differ."""
        if len(self.paths) > 1 and "participant" not in table and FILE_NAME not in map(fold, declared.ignore):
            raise BenchError(
                f"{self.whole} is {len(self.paths):,} files, with no column participant. If each file is one person's, "
                f"add {declared.advice.column('participant', FILE_NAME)}. If a column has the ids, name that in its "
                f"place. To pool the files without ids, add {declared.advice.ignore(FILE_NAME)}."
            )


def names_people_by_file(declared: Declarations) -> bool:
    return fold(declared.columns.get("participant", "")) == FILE_NAME


def read_files(files: TableFiles, layouts: Sequence[Layout], declared: Declarations) -> tuple[int, Table]:
    """Return the place of the first layout that the first file has, and the rows of all files in that layout."""
    files.refuse_two_formats()
    place, by_file = find_layout(files.first, layouts, declared)[0], names_people_by_file(declared)
    layout, parts = layouts[place], dict[str, Rows]()
    if by_file and "participant" not in layout[1]:
        raise BenchError(f"{files.whole} holds tables of means, which have no participants.")
    for name, path in files.paths.items():
        parts[name] = rows = read_rows(path, find_layout(path, [layout], declared)[1], layout, declared)
        if rows.may_overlap:
            refuse_overlap(path, rows.frame, layout, declared)
    _refuse_other_columns(files, parts, declared)
    _refuse_other_numbers(files, parts)
    first, filled = next(iter(parts.values())), {name: rows for name, rows in parts.items() if len(rows.frame)}
    frame = pd.concat({name: rows.frame for name, rows in (filled or parts).items()}).fillna("")
    file = frame.index.get_level_values(0).to_numpy(object)
    frame.index = pd.Index([f"{line} of {name}" for name, line in frame.index], dtype=object)
    notes = [f"The table has the rows of {len(filled):,} file(s)."]
    if empty := [name for name in parts if name not in filled]:
        notes.append(f"Files without rows: {listing(empty, 12)}.")
    if by_file:
        frame["read", "participant"] = pd.Series(file, frame.index, dtype=object)
    elif ("read", "participant") in frame:
        notes += _on_people_in_several(files, frame.drop(columns=(SHEET, "")), pd.Series(file, frame.index))
    of_sheets = dict.fromkeys(note for rows in parts.values() for note in rows.notes)
    of_names = by_file or FILE_NAME in map(fold, declared.ignore)
    joined = replace(
        first,
        frame=frame,
        titles=list(dict.fromkeys(title for rows in parts.values() for title in rows.titles)),
        also_known={*first.also_known, *[FILE_NAME] * of_names},
        delimiter=first.delimiter if len({rows.delimiter for rows in parts.values()}) == 1 else ",",
        notes=[*notes, *of_sheets],
        may_overlap=False,
    )
    return place, table_of(files.whole, joined, layout, declared)


def _refuse_other_columns(files: TableFiles, parts: dict[str, Rows], declared: Declarations) -> None:
    """Refuse files whose columns differ, unless those are ignored. Their order does not matter."""
    columns = {name: {(use, fold(title)): title for use, title in rows.frame} for name, rows in parts.items()}
    every = {key: title for own in columns.values() for key, title in own.items()}
    uneven = {key: title for key, title in every.items() if not all(key in own for own in columns.values())}
    if not uneven:
        return
    key = min(uneven, key=lambda key: key[0] == "unread")
    has, lacks = (next(name for name, own in columns.items() if (key in own) == is_in) for is_in in (True, False))
    way = (
        f"If the columns that differ do not matter, add {declared.advice.ignore(*uneven.values())}."
        if key[0] == "unread"
        else "Mend its header, or leave that file out."
    )
    raise BenchError(
        f"{files.paths[lacks]}, line {parts[lacks].header_line}: there is no column '{uneven[key]}', which {has} has. "
        f"All files of a study need the same columns. {way}"
    )


def _refuse_other_numbers(files: TableFiles, parts: dict[str, Rows]) -> None:
    """Refuse a number that needs its own file's delimiter to be read, where the files differ in that."""
    if len(usual := {rows.delimiter: name for name, rows in parts.items()}) == 1:
        return
    for name, rows in ((name, rows) for name, rows in parts.items() if rows.delimiter != ","):
        cells = rows.frame.drop(columns=["unread", SHEET], level=0, errors="ignore").stack([0, 1]).dropna()
        if len(local := cells[cells.str.fullmatch(_LOCAL_NUMBER)]):
            other = next(other for delimiter, other in usual.items() if delimiter != rows.delimiter)
            raise BenchError(
                f"{files.paths[name]}, line {local.index[0][0]}: the file separates its cells in another way than "
                f"{other}, so '{local.iloc[0]}' may be written in another way too. Save all the files alike."
            )


def _on_people_in_several(files: TableFiles, frame: pd.DataFrame, file: pd.Series) -> list[str]:
    """Refuse a copy of a file, and count the people who are in several files, which may be their sessions."""
    hashes = pd.util.hash_pandas_object(frame, index=False).groupby(file).sum()
    if len(copies := hashes[hashes.duplicated(keep=False)].sort_values(kind="stable")):
        raise BenchError(f"{files.whole}: {copies.index[0]} and {copies.index[1]} have the same rows. Keep one.")
    who = [frame["read", name] for name in ("group", "participant") if ("read", name) in frame]
    several = (file.groupby(who).nunique() > 1).sum()
    return [f"{several:,} participant(s) have rows in more than one file."] if several else []
