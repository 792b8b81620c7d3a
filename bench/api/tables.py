"""This module reads tables as labs save them, and writes tables that spreadsheets read as text."""

from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path

import pandas as pd

from bench.api.errors import BenchError, nearest
from bench.kit.cells import BLANKS, label_key, level_key, listing
from bench.kit.cells import Table as Table
from bench.kit.declarations import Declarations
from bench.kit.headers import Header, closeness, find_header, option, refuse_near_misses
from bench.kit.headers import fold as fold
from bench.kit.spreadsheets import Sheet, read_sheets

Layout = tuple[Sequence[str], Sequence[str]]
"""A layout names the columns that a table must have, and those that it may have."""
SHEET = "sheet"
"""In a workbook, the name of each row's sheet serves as a column."""
_NAMES = ("group", "participant")
"""In these columns, NA is a name like any other."""
_FORMULA = ("=", "+", "-", "@")


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read the named columns of a CSV or Excel file, below any title rows. An empty optional column is left out."""
    return read_any(Path(path), [(required, optional)], Declarations())[1]


def read_any(
    path: Path, layouts: Sequence[Layout], declared: Declarations, content: bytes | None = None
) -> tuple[int, Table]:
    """Return the place of the first layout that the file has, and the table in that layout."""
    ours = list(dict.fromkeys(name for layout in layouts for names in layout for name in names))
    if unknown := [name for name in declared.columns if fold(name) not in ours]:
        raise BenchError(f"--column starts with one of our names, {listing(ours)}, and not with '{unknown[0]}'.")
    sheets, misses = read_sheets(path, content), []
    for place, (required, optional) in enumerate(layouts):
        headers = []
        for sheet in sheets:
            headers.append(header := find_header(sheet, required, optional, declared))
            if sheet.delimiter and not header.lacks(required):
                return place, _table(path, [header], layouts[place], declared)
        if any(not header.lacks(required) for header in headers):
            return place, _table(path, headers, layouts[place], declared)
        misses += [(header, required) for header in headers]
    header, required = max(misses, key=lambda miss: closeness(miss[0]))
    missing, needs = header.lacks(required), "; or ".join(", ".join(required) for required, _ in layouts)
    raise BenchError(f"{path} has no column called {', '.join(missing)}. It needs: {needs}.{header.advice(missing)}")


def _table(path: Path, headers: Sequence[Header], layout: Layout, declared: Declarations) -> Table:
    (required, optional), keep = layout, {fold(column): values for column, values in declared.keep.items()}
    _refuse_unknown_titles(path, headers, declared)
    fitting = [header for header in headers if not header.lacks(required)]
    if SHEET in keep and not any(SHEET in map(fold, header.titles) for header in fitting):
        names = pd.Series([header.sheet.name for header in headers])
        chosen = [
            header for header, kept in zip(headers, _holds(path, names, SHEET, keep.pop(SHEET)), strict=True) if kept
        ]
        _refuse_misspelt(path, chosen, required, least=0)
    else:
        _refuse_misspelt(path, headers, required, least=closeness(fitting[0])[0] / 2)
        chosen = fitting
    rows = pd.concat([_rows(header, layout, declared, one_of_many=len(fitting) > 1) for header in chosen]).fillna("")
    if rows.empty:
        raise BenchError(f"{path} has no rows below its header.")
    unused = [header.sheet.name for header in headers if header not in chosen and header.titles]
    notes = [f"Sheets not used: {listing(unused)}."] if unused else []
    delimiter, exact = chosen[0].sheet.delimiter or ",", {"participant", *map(fold, declared.conditions)}
    exact |= {fold(fitting[0].titles[place]) for name, place in fitting[0].read if name in exact}
    for column, values in keep.items():
        key = partial(level_key, delimiter=delimiter) if column in exact else label_key
        kept = _holds(path, rows["kept", column], column, values, key=key)
        notes.append(f"{(~kept).sum():,} rows are left out by --keep {column}.")
        rows = rows[kept]
    if len(chosen) > 1 and SHEET not in map(fold, declared.keep):
        _refuse_overlap(path, rows, has_groups="group" in optional)
    cells = rows["read"]
    empty = [name for name in optional if name in cells and name not in required and _is_empty(cells[name])]
    unread = rows["unread"] if "unread" in rows else pd.DataFrame()
    return Table(path, cells.drop(columns=empty), delimiter, unread, tuple(notes))


def _rows(header: Header, layout: Layout, declared: Declarations, *, one_of_many: bool) -> pd.DataFrame:
    """Return a sheet's rows by line, with their columns under `read`, `unread`, `kept` and `sheet`."""
    sheet, titles, names = header.sheet, header.titles, header.names
    if twice := [name for name in names if names.count(name) > 1]:
        raise BenchError(f"{sheet.path} has two columns for '{twice[0]}'. Keep one.")
    refuse_near_misses(header, [*layout[0], *layout[1]], declared)
    width, folded = max(place for place, title in enumerate(titles) if title) + 1, [fold(title) for title in titles]
    first, rows = header.read[0][1], {}
    for line, row in islice(sheet.rows(), header.place + 1, None):
        sheet.check_row(line, row, named=width, total=len(titles))
        row += [""] * (len(titles) - len(row))
        is_header = row[first].lower() == titles[first].lower() and list(map(fold, row[:width])) == folded[:width]
        if any(row) and not is_header:
            rows[f"{line} of the sheet {sheet.name}" if one_of_many else line] = row[: len(titles)]
    every = pd.DataFrame(list(rows.values()), list(rows), range(len(titles)), dtype=object)
    columns = {("read", name): _unguarded(every[place]) for name, place in header.read}
    columns |= {("unread", title): every[place] for title, place in header.unread(declared).items()}
    for column in map(fold, declared.keep):
        if folded.count(column) > 1:
            raise BenchError(f"{sheet.path} has two columns for '{column}'. Keep one.")
        place = folded.index(column) if column in folded else dict(header.read).get(column)
        columns |= {} if place is None else {("kept", column): every[place]}
    if one_of_many:
        by_sheet = [fold(ours) for ours, theirs in declared.columns.items() if fold(theirs) == SHEET]
        if not by_sheet and "group" in layout[1] and "group" not in names:
            ids = set(columns.get(("read", "participant"), ())) - {""}
            by_sheet = ["group"] if "participant" not in layout[1] or _is_a_group(sheet, ids) else []
        columns = {("read", name): sheet.name for name in by_sheet if name in layout[1]} | columns
    return pd.DataFrame(columns | {(SHEET, ""): sheet.name}, dtype=object)


def _is_a_group(sheet: Sheet, ids: set[str]) -> bool:
    """Return whether a sheet's name is a group's. Results store those, so a person's must never be taken for one."""
    if len(ids) < 2 and not any(label_key(one) in label_key(sheet.name) for one in ids):
        raise BenchError(
            f"{sheet.path}: the sheet {sheet.name} may hold a group or one person. "
            f"Add {option('--column', 'group', SHEET)} or {option('--column', 'participant', SHEET)}."
        )
    return len(ids) > 1


def _refuse_unknown_titles(path: Path, headers: Sequence[Header], declared: Declarations) -> None:
    titles = [title for header in headers for title in header.titles if title]
    known = {*map(fold, titles), *(name for header in headers for name in header.names)}
    known |= set() if headers[0].sheet.delimiter else {SHEET}
    for title in (*declared.columns.values(), *declared.keep, *declared.ignore):
        if fold(title) not in known:
            raise BenchError(f"{path} has no column '{title}'.{nearest(title, titles)} It has {listing(titles)}.")


def _refuse_misspelt(path: Path, headers: Sequence[Header], required: Sequence[str], *, least: float) -> None:
    """Refuse a sheet that has at least that many of our columns but not all, since its rows would go missing."""
    for header in headers:
        if (missing := header.lacks(required)) and closeness(header)[0] >= least:
            raise BenchError(
                f"{path}: the sheet {header.sheet.name} has no column called {', '.join(missing)}."
                f"{header.advice(missing)} To leave that sheet out, name each of the others as --keep sheet=NAME."
            )


def _refuse_overlap(path: Path, rows: pd.DataFrame, *, has_groups: bool) -> None:
    """Refuse sheets that may be versions of one table, such as raw and cleaned data."""
    who = [("read", name) for name in _NAMES if has_groups and ("read", name) in rows]
    people = rows[[*who, (SHEET, "")]].drop_duplicates()
    if not who or people.duplicated(who).any():
        sheets = list(people[SHEET][people.duplicated(who, keep=False) if who else slice(None)].unique())
        raise BenchError(
            f"{path} has the table on two sheets, {sheets[0]} and {sheets[1]}, which may hold the same rows. "
            f"Name each sheet that counts, as in {option('--keep', SHEET, sheets[1])}."
        )


def _holds(
    path: Path, cells: pd.Series, column: str, values: Sequence[str], *, key: Callable[[str], str] = label_key
) -> pd.Series:
    """Return which cells hold one of the values. A value that no cell holds is a slip."""
    keys = {cell: key(cell) for cell in cells.unique()}
    for value in values:
        if key(value) not in keys.values():
            raise BenchError(f"{path} has no row whose {column} is '{value}'. It has {listing(map(repr, keys), 12)}.")
    return cells.map(keys).isin(set(map(key, values)))


def _is_empty(cells: pd.Series) -> bool:
    return all(cell.casefold() in ({""} if cells.name in _NAMES else BLANKS) for cell in cells.unique())


def _needs_guard(cell: str) -> bool:
    """Return whether a spreadsheet might run the text. Text that only looks guarded needs a guard to read back."""
    return cell.startswith(("\t", "\r")) or cell.lstrip("'").lstrip().startswith(_FORMULA)


def _unguarded(cells: pd.Series) -> pd.Series:
    guarded = [cell for cell in cells.dropna().unique() if cell.startswith("'") and _needs_guard(cell[1:])]
    return cells.replace({cell: cell[1:] for cell in guarded}) if guarded else cells


def _guard(cell: object) -> object:
    is_formula = isinstance(cell, str) and _needs_guard(cell) and not cell.removeprefix("-").isdecimal()
    return f"'{cell}" if is_formula else cell


def to_csv(frame: pd.DataFrame, digits: int | None = 10) -> str:
    """Return CSV in which text that looks like a formula stays text, behind an apostrophe. None keeps all digits."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        cells = frame[name].astype(object)
        # A column of text mostly repeats a few values, none of which needs the apostrophe.
        is_plain = pd.api.types.infer_dtype(cells) == "string" and not any(map(_needs_guard, cells.dropna().unique()))
        safe[name] = cells if is_plain else cells.map(_guard)
    numbers = None if digits is None else f"%.{digits}g"
    return str(safe.rename(columns=_guard).to_csv(index=False, lineterminator="\n", float_format=numbers))


def from_csv(content: bytes, text_columns: Sequence[str] = ()) -> pd.DataFrame:
    """Read back what `to_csv` wrote."""
    kinds = dict.fromkeys(text_columns, object)
    frame = pd.read_csv(BytesIO(content), dtype=kinds, keep_default_na=False, na_values="")
    return frame.assign(**{name: _unguarded(frame[name]) for name in text_columns})
