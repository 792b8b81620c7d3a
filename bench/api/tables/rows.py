"""This module turns a file's sheets into the rows of a table, as the user's declarations say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from bench.api.declarations import Declarations, fold, is_negated
from bench.api.errors import BenchError, nearest
from bench.api.tables.cells import BLANKS, Table, label_key, level_key, listing, unguarded
from bench.api.tables.headers import Header, closeness, find_header, refuse_near_misses
from bench.api.tables.spreadsheets import Sheet, read_sheets

Layout = tuple[Sequence[str], Sequence[str]]
"""A layout names the columns that a table must have, and those that it may have."""
SHEET = "sheet"
"""In a workbook, the name of each row's sheet serves as a column."""
_NAMES = ("group", "participant")
"""In these columns, NA is a name like any other."""


@dataclass(frozen=True, kw_only=True)
class Rows:
    """These are all the rows of the sheets that count, before `keep` chooses among them."""

    frame: pd.DataFrame
    """The index is the line, and the columns stand under `read`, `unread`, `kept` and `sheet`."""
    header_line: int
    titles: list[str]
    also_known: set[str]
    """A declaration may call a column by its title, or by one of these names."""
    exact: set[str]
    """In these columns, `keep` must match letter for letter."""
    delimiter: str
    notes: list[str]
    may_overlap: bool
    """The rows come from several sheets that the user did not choose."""


def find_layout(
    path: Path, layouts: Sequence[Layout], declared: Declarations, content: bytes | None = None
) -> tuple[int, list[Header]]:
    """Return the place of the first layout that the file has, and the header of each of its sheets."""
    ours = list(dict.fromkeys(name for layout in layouts for names in layout for name in names))
    if unknown := [name for name in declared.columns if fold(name) not in ours]:
        given = declared.advice.column(unknown[0], declared.columns[unknown[0]])
        raise BenchError(
            f"Mend {given}. A column's declaration starts with one of our names: {listing(ours)}."
            f"{declared.advice.on_unknown(unknown[0])}"
        )
    sheets, misses = read_sheets(path, content), []
    for place, (required, optional) in enumerate(layouts):
        headers = []
        for sheet in sheets:
            headers.append(header := find_header(sheet, required, optional, declared))
            if sheet.delimiter and not header.lacks(required):
                return place, [header]
        if any(not header.lacks(required) for header in headers):
            return place, headers
        misses += [(header, required) for header in headers]
    header, required = max(misses, key=lambda miss: closeness(miss[0]))
    missing, needs = header.lacks(required), "; or ".join(", ".join(required) for required, _ in layouts)
    raise BenchError(
        f"{path} has no column called {', '.join(missing)}. It needs: {needs}.{header.advice(missing, declared)}"
    )


def read_rows(path: Path, headers: Sequence[Header], layout: Layout, declared: Declarations) -> Rows:
    required = layout[0]
    of_sheets = {column: values for column, values in declared.keep.items() if fold(column) == SHEET}
    fitting = [header for header in headers if not header.lacks(required)]
    titles = [title for header in headers for title in header.titles if title]
    is_workbook = not headers[0].sheet.delimiter
    if is_workbook and of_sheets and not any(SHEET in map(fold, header.titles) for header in fitting):
        sheets = pd.Series([header.sheet.name for header in headers])
        for column, values in of_sheets.items():
            sheets = sheets[_kept(path, sheets, column, values)]
        chosen = [headers[place] for place in sheets.index]
        _refuse_misspelt(chosen, required, declared, least=0)
    else:
        _refuse_misspelt(headers, required, declared, least=closeness(fitting[0])[0] / 2)
        chosen = fitting
    frames = [_rows(header, layout, declared, one_of_many=len(fitting) > 1) for header in chosen]
    unused = [header.sheet.name for header in headers if header not in chosen and header.titles]
    exact = {"participant", *map(fold, declared.conditions)}
    return Rows(
        frame=pd.concat(frames).fillna("") if len(frames) > 1 else frames[0],
        header_line=chosen[0].line,
        titles=list(dict.fromkeys(titles)),
        also_known={*(name for header in headers for name in header.names), *[SHEET] * is_workbook},
        exact=exact | {fold(fitting[0].titles[place]) for name, place in fitting[0].read if name in exact},
        delimiter=chosen[0].sheet.delimiter or ",",
        notes=[f"Sheets not used: {listing(unused)}."] if unused else [],
        may_overlap=len(chosen) > 1 and all(map(is_negated, of_sheets)),
    )


def table_of(path: Path, rows: Rows, layout: Layout, declared: Declarations) -> Table:
    """Return the rows that `keep` chooses."""
    (required, optional), frame, notes = layout, rows.frame, list(rows.notes)
    _refuse_unknown_titles(path, rows, declared)
    if frame.empty:
        raise BenchError(f"{path} has no rows below its header.")
    for title, values in declared.keep.items():
        if (column := fold(title)) == SHEET and ("kept", SHEET) not in frame:
            continue
        key = partial(level_key, delimiter=rows.delimiter) if column in rows.exact else label_key
        kept = _kept(path, frame["kept", column], title, values, key=key)
        notes.append(f"{(~kept).sum():,} rows are left out by --keep {column}.")
        frame = frame[kept]
    if rows.may_overlap:
        refuse_overlap(path, frame, layout, declared)
    cells = frame["read"]
    empty = [name for name in optional if name in cells and name not in required and _is_empty(cells[name])]
    unread = frame["unread"] if "unread" in frame else pd.DataFrame()
    return Table(path, cells.drop(columns=empty), rows.delimiter, unread, tuple(notes), declared.advice)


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
    columns = {("read", name): unguarded(every[place]) for name, place in header.read}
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
            by_sheet = ["group"] if "participant" not in layout[1] or _is_a_group(sheet, ids, declared) else []
        columns = {("read", name): sheet.name for name in by_sheet if name in layout[1]} | columns
    return pd.DataFrame(columns | {(SHEET, ""): sheet.name}, dtype=object)


def _is_a_group(sheet: Sheet, ids: set[str], declared: Declarations) -> bool:
    """Return whether a sheet's name is a group's. Results store those, so a person's must never be taken for one."""
    if len(ids) < 2 and not any(label_key(one) in label_key(sheet.name) for one in ids):
        raise BenchError(
            f"{sheet.path}: the sheet {sheet.name} may hold a group or one person. "
            f"Add {declared.advice.column('group', SHEET)} or {declared.advice.column('participant', SHEET)}."
        )
    return len(ids) > 1


def _refuse_unknown_titles(path: Path, rows: Rows, declared: Declarations) -> None:
    titles, known = rows.titles, {*map(fold, rows.titles), *rows.also_known}
    for title in (*declared.columns.values(), *declared.keep, *declared.ignore):
        if fold(title) not in known:
            hint = declared.advice.on_unknown(title) or nearest(title, titles)
            raise BenchError(f"{path} has no column '{title}'.{hint} It has {listing(titles)}.")


def _refuse_misspelt(
    headers: Sequence[Header], required: Sequence[str], declared: Declarations, *, least: float
) -> None:
    """Refuse a sheet that has at least that many of our columns but not all, since its rows would go missing."""
    for header in headers:
        if (missing := header.lacks(required)) and closeness(header)[0] >= least:
            raise BenchError(
                f"{header.sheet.path}: the sheet {header.sheet.name} has no column called {', '.join(missing)}."
                f"{header.advice(missing, declared)} To leave that sheet out, name each of the others as "
                f"{declared.advice.keep(SHEET, 'NAME')}."
            )


def refuse_overlap(path: Path, rows: pd.DataFrame, layout: Layout, declared: Declarations) -> None:
    """Refuse sheets that may be versions of one table, such as raw and cleaned data."""
    who = [("read", name) for name in _NAMES if "group" in layout[1] and ("read", name) in rows]
    people = rows[[*who, (SHEET, "")]].drop_duplicates()
    if not who or people.duplicated(who).any():
        sheets = list(people[SHEET][people.duplicated(who, keep=False) if who else slice(None)].unique())
        raise BenchError(
            f"{path} has the table on two sheets, {sheets[0]} and {sheets[1]}, which may hold the same rows. "
            f"Name each sheet that counts, as in {declared.advice.keep(SHEET, sheets[1])}."
        )


def _kept(
    path: Path, cells: pd.Series, column: str, values: Sequence[str], *, key: Callable[[str], str] = label_key
) -> pd.Series:
    """Return which cells one line of `keep` chooses. A value that no cell holds is a slip."""
    keys = {cell: key(cell) for cell in cells.unique()}
    for value in values:
        if key(value) not in keys.values():
            raise BenchError(
                f"{path} has no row whose {fold(column)} is '{value}'. It has {listing(map(repr, keys), 12)}."
            )
    kept = cells.map(keys).isin(set(map(key, values))) != is_negated(column)
    if not kept.any():
        raise BenchError(f"Every row of {path} has a {fold(column)} that is to be left out.")
    return kept


def _is_empty(cells: pd.Series) -> bool:
    return all(cell.casefold() in ({""} if cells.name in _NAMES else BLANKS) for cell in cells.unique())
