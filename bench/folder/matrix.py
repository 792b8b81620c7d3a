"""This module reads square matrices of ratings as a table with a row for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.arrays import Floats, Indices
from bench.api.declarations import Declarations, is_negated
from bench.api.errors import BenchError
from bench.api.tables import Table, fold
from bench.api.tables.cells import BLANKS, is_number, label_key, unguarded
from bench.api.tables.folders import FILE_NAME, TableFiles, names_people_by_file
from bench.api.tables.headers import HEADER_WITHIN
from bench.api.tables.rows import SHEET
from bench.api.tables.spreadsheets import Sheet, read_sheets
from bench.folder.manifest import Manifest, line
from bench.kit.picture_names import PictureNames

IMAGES = ("image_1", "image_2")
_FEWEST_NAMES = 3


@dataclass(frozen=True)
class _Grid:
    """A grid is the part of a sheet that holds a matrix."""

    sheet: Sheet
    names: list[str]
    """The pictures are named as the columns name them."""
    cells: np.ndarray
    """The rows are in the order of the columns, and a row that the sheet lacks is empty."""
    lines: Indices


def is_matrix(path: Path, pictures: PictureNames) -> bool:
    """Return whether a file has pictures' names along its top, and some of the same ones down its side."""
    for sheet in read_sheets(path):
        if (place := _header_place(sheet, pictures)) is not None:
            names, *below = (row for _, row in islice(sheet.rows(), place, place + _FEWEST_NAMES))
            return not any(fold(title) in IMAGES for _, row in islice(sheet.rows(), place) for title in row) and all(
                next(filter(None, row), "") in names for row in below
            )
    return False


def read_matrices(files: TableFiles, pictures: PictureNames, manifest: Manifest, declared: Declarations) -> Table:
    """Return the pairs of all the files' matrices."""
    files.refuse_two_formats()
    by_file, tables = names_people_by_file(declared), []
    if len(declared.columns) > by_file or any(fold(key) != SHEET or is_negated(key) for key in declared.keep):
        raise BenchError(
            f"{files.whole} is a matrix, which has no columns to rename or rows to keep. It takes only "
            f"{declared.advice.column('participant', FILE_NAME)}, and {declared.advice.keep(SHEET, 'NAME')}."
        )
    for name, path in files.paths.items():
        pairs = _pairs(_grid(_sheet(path, pictures, declared), pictures), manifest).cells
        pairs = pairs.assign(participant=name) if by_file else pairs
        tables.append(pairs.set_axis([f"{at} of {name}" for at in pairs.index]) if len(files.paths) > 1 else pairs)
    table = Table(files.whole, pd.concat(tables), ",", advice=declared.advice)
    files.require_ids(table, declared)
    count = len(pd.unique(np.concatenate([table.cells[name].unique() for name in IMAGES])))
    empty = len(tables) * count * (count - 1) // 2 - len(table)
    return replace(table, notes=(f"{empty:,} pair(s) have no value, and are left out.",) if empty > 0 else ())


def _header_place(sheet: Sheet, pictures: PictureNames) -> int | None:
    for place, (_, row) in enumerate(islice(sheet.rows(), HEADER_WITHIN)):
        if sum(map(pictures.has, row)) >= _FEWEST_NAMES:
            return place
    return None


def _sheet(path: Path, pictures: PictureNames, declared: Declarations) -> Sheet:
    kept = {label_key(name) for names in declared.keep.values() for name in names}
    sheets = [sheet for sheet in read_sheets(path) if not kept or label_key(sheet.name) in kept]
    fitting = (sheet for sheet in sheets if _header_place(sheet, pictures) is not None)
    if (sheet := next(fitting, None)) is None:
        where = " on the sheet that is kept" if kept else ""
        raise BenchError(f"{path} has no row{where} that names the folder's pictures, as a matrix has along its top.")
    if not sheet.delimiter and (other := next(fitting, None)):
        raise BenchError(
            f"{path} has a matrix on the sheets {sheet.name} and {other.name}. Name the one that counts, as in "
            f"{declared.advice.keep(SHEET, sheet.name)}, or save each person's as a file of its own."
        )
    return sheet


def _grid(sheet: Sheet, pictures: PictureNames) -> _Grid:
    (top, header), *rows = (row for row in islice(sheet.rows(), _header_place(sheet, pictures), None) if any(row[1]))
    if not rows:
        raise BenchError(f"{sheet.path} has no rows below its header.")
    side = min(next(place for place, cell in enumerate(row) if cell) for _, row in rows)
    # R writes no cell for the corner.
    start = side if pictures.has(header[side]) else side + 1
    names = header[start : max(place for place, cell in enumerate(header) if cell) + 1]
    across = _files(sheet, names, [top] * len(names), pictures)
    down = _files(sheet, [row[side] for _, row in rows], [at for at, _ in rows], pictures)
    # A triangle without its diagonal lacks one picture on each side.
    places = {file: place for place, file in enumerate(dict.fromkeys([*across, *down]))}
    cells, lines = np.full((len(places), len(places)), "", dtype=object), np.full(len(places), top)
    for file, (at, row) in zip(down, rows, strict=True):
        values = row[side + 1 :]
        if any(values[len(names) :]):
            raise BenchError(f"{sheet.path}, line {at}: more cells than the header has names.")
        cells[places[file], : len(values[: len(names)])], lines[places[file]] = values[: len(names)], at
    if len(places) > min(len(across), len(down)) + 1:
        raise BenchError(
            f"{sheet.path}, line {top}: a matrix names the same pictures on both sides, but of these {len(places):,} "
            f"it has {len(across):,} along the top and {len(down):,} down the side."
        )
    return _Grid(sheet, list(places), cells, lines)


def _files(sheet: Sheet, names: Sequence[str], lines: Sequence[int], pictures: PictureNames) -> list[str]:
    """Return the file that each name along one side means."""
    files: dict[str, None] = {}
    for name, at in zip(unguarded(pd.Series(names, dtype=object)), lines, strict=True):
        try:
            if not pictures.has(name):
                raise BenchError(f"'{name}' is no picture in the folder. Both sides of a matrix name its pictures.")
            if (file := pictures.file(name)) in files:
                raise BenchError(f"'{name}' stands twice along one side of the matrix.")
        except BenchError as error:
            raise BenchError(f"{sheet.path}, line {at}: {error}") from error
        files[file] = None
    return list(files)


def _pairs(grid: _Grid, manifest: Manifest) -> Table:
    """Return each pair that has a value in either triangle, with that value in plain digits."""
    values, kind = _values(grid, manifest), str(manifest.matrix)
    first, second = np.triu_indices(len(values), 1)
    above, below = values[first, second], values[second, first]
    is_above, is_below = ~np.isnan(above), ~np.isnan(below)
    if not (is_given := is_above | is_below).any():
        raise BenchError(f"{grid.sheet.path} has no values in its matrix.")
    # Single precision may round the halves differently.
    if (differs := is_above & is_below & (np.abs(above - below) > 1e-6 * np.nanmax(np.abs(values)))).any():
        raise _disagreement(grid, (first[differs][0], second[differs][0]), (above, below), manifest)
    _refuse_opposite(grid, values, manifest)
    row, column = np.where(is_above, [first, second], [second, first])[:, is_given]
    names, texts = np.array(grid.names, dtype=object), list(map(repr, values[row, column].tolist()))
    cells = dict(zip((*IMAGES, kind), (names[row], names[column], texts), strict=True))
    return Table(grid.sheet.path, pd.DataFrame(cells, grid.lines[row], dtype=object), ",")


def _values(grid: _Grid, manifest: Manifest) -> Floats:
    """Return the matrix as numbers, with NaN where it has none. The diagonal may hold any filler, such as a dash."""
    kind, cells = str(manifest.matrix), grid.cells.copy()
    np.fill_diagonal(cells, [cell if is_number(cell) else "" for cell in cells.diagonal()])
    flat = pd.DataFrame({kind: cells.ravel()}, np.repeat(grid.lines, len(cells)), dtype=object)
    table = Table(grid.sheet.path, flat, grid.sheet.delimiter or ",").without(kind, manifest.codes)
    is_given, values = ~table.is_blank(kind), np.full(cells.size, np.nan)
    try:
        values[is_given] = table[is_given].numbers(kind)
    except BenchError as error:
        words = (cell for cell in table.text(kind) if cell.casefold() not in BLANKS and not is_number(cell))
        if (word := next(words, None)) is None:
            raise
        raise BenchError(
            f"{error} If '{word}' means no value, add {line('missing', [*manifest.codes, word])}."
        ) from error
    return values.reshape(cells.shape)


def _disagreement(grid: _Grid, pair: tuple[int, int], halves: tuple[Floats, Floats], manifest: Manifest) -> BenchError:
    (a, b), way = pair, "Average the halves or empty one, or give a table with a row for each rating."
    for half, other, cell in ((*halves, grid.cells[a, b]), (*halves[::-1], grid.cells[b, a])):
        if (half == half[0]).all() and half[0] not in other:
            way = f"If {cell} only fills the unused half, add {line('missing', [*manifest.codes, cell])}."
    return BenchError(
        f"{grid.sheet.path}, line {grid.lines[b]}: the matrix's halves disagree. {grid.names[b]} and {grid.names[a]} "
        f"have {grid.cells[b, a]} here, but {grid.cells[a, b]} on line {grid.lines[a]}. {way}"
    )


def _refuse_opposite(grid: _Grid, values: Floats, manifest: Manifest) -> None:
    """Refuse a matrix in which each picture is less like itself than like any other, since every sign would flip."""
    apart = values * (1 if manifest.matrix == "dissimilarity" else -1)
    if apart.diagonal().min() > np.nanmax(apart[~np.eye(len(apart), dtype=bool)]):
        other = "similarity" if manifest.matrix == "dissimilarity" else "dissimilarity"
        filler = line("missing", [*manifest.codes, *grid.cells.diagonal()[:12]])
        raise BenchError(
            f"{grid.sheet.path}, line {grid.lines[0]}: {grid.names[0]} has the {manifest.matrix} {grid.cells[0, 0]} "
            "with itself, so each picture would be less like itself than like any other. If the values mean the "
            f"opposite, write {line('matrix', other)}. If the diagonal is only filled in, add {filler}."
        )
