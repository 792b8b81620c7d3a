"""This module reads a CSV or Excel file as rows of text."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import ftfy
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from bench.api.errors import BenchError

Row = tuple[int, list[str]]
"""A row is the line on which it starts, and its cells."""

MAX_BYTES, MAX_CELLS = 100_000_000, 20_000_000
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_INVISIBLE = dict.fromkeys(map(ord, "\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\N{SOFT HYPHEN}"))
_END = "the end of the file"
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)><')


@dataclass(frozen=True)
class Sheet:
    """A sheet is one of a workbook's, or a text file as it is split by one delimiter."""

    path: Path
    rows: Callable[[], Iterator[Row]]
    name: str = ""
    delimiter: str | None = None

    def check_row(self, line: int, row: list[str], *, named: int, total: int) -> None:
        """Refuse a row that a stray quote or comma has spoilt. `named` of the header's `total` cells have names."""
        if self.delimiter is None or (len(row) <= named and "\n" not in "".join(row)):
            return
        for below in (cell.split("\n")[1:] for cell in row):
            if _END in below or any(text.count(self.delimiter) >= max(1, named - 1) for text in below):
                raise BenchError(f"{self.path}, line {line}: a quote is not closed, so it swallows the rows below.")
        if any(row[total:]) or (any(row[named:]) and self.delimiter == ","):
            raise BenchError(
                f"{self.path}, line {line}: more cells than the header has names. Is there an unquoted comma?"
            )


def read_sheets(path: Path, content: bytes | None = None) -> list[Sheet]:
    """Return each way in which a file may hold a table. `content` stands in for a file that is not on the disk."""
    try:
        if content is None and path.stat().st_size > MAX_BYTES:
            raise BenchError(f"{path} is larger than {MAX_BYTES // 10**6} MB.")
        content = path.read_bytes() if content is None else content
        if path.suffix.lower() in WORKBOOKS:
            return _workbook(path, content)
        text = ftfy.guess_bytes(content)[0].removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    except OSError as error:
        raise BenchError(f"{path} cannot be read: {error.strerror}.") from error
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BenchError(f"{path} cannot be read as a workbook: {error}.") from error
    except UnicodeError as error:
        raise BenchError(f"{path} is neither text nor a workbook. Save it as 'CSV UTF-8' or as .xlsx.") from error
    return [Sheet(path, partial(_lines, path, text, sign), delimiter=sign) for sign in ",;\t|"]


def _lines(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    # A last line of our own ends up inside a cell if a quote is left open.
    reader = csv.reader(io.StringIO(f"{text}\n{_END}", newline=None), delimiter=delimiter, skipinitialspace=True)
    line, tidy = 1, cache(_tidy)  # Equal cells then share their memory too.
    try:
        for row in reader:
            if row != [_END]:
                yield line, list(map(tidy, row))
            line = reader.line_num + 1
    except csv.Error as error:
        raise BenchError(f"{path}, line {line}: this is no row of a table ({error}). Is a quote left open?") from error


def _workbook(path: Path, content: bytes) -> list[Sheet]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        _refuse_far_cells(path, content)
    merges = path.suffix.lower() != ".ods"  # calamine cannot tell which of its cells are merged.
    sheets = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in book.sheet_names)
    return [Sheet(path, partial(_cells, sheet, merges), sheet.name) for sheet in sheets]


def _refuse_far_cells(path: Path, content: bytes) -> None:
    """Refuse a sheet with a stray cell far out, since calamine takes memory for every cell up to it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            column, row = b"A", 0
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                column, row = max(column, cell[1], key=lambda letters: (len(letters), letters)), int(cell[2])
            width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(column)))
            if width * row > MAX_CELLS:
                raise BenchError(
                    f"{path} has a sheet that reaches to {column.decode()}{row}, which makes more than {MAX_CELLS:,} "
                    "cells. A cell that far out may hold only a space. Delete it, or copy the table to a new workbook."
                )


def _cells(sheet: CalamineSheet, merges: bool) -> Iterator[Row]:
    rows = sheet.to_python(skip_empty_area=False)
    # A cell that is merged down over several rows speaks for them all.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    for line, row in enumerate(rows, start=1):
        yield line, [f"{cell:.15g}" if isinstance(cell, float) else _tidy(str(cell)) for cell in row]


def _tidy(cell: str) -> str:
    """Return the text in one form of those that look the same: an accent has two, and some signs take no room."""
    if cell.isascii():
        return cell.replace("\0", "").strip()
    return unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip()
