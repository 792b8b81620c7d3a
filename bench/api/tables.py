"""Reading tables as spreadsheets save them, and writing tables that spreadsheets read as text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.api.errors import BenchError, nearest

MAX_BYTES = 50_000_000
_HEADER_WITHIN = 30
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}((?P=mark)\d{3})*(?!(?P=mark))(?P<fraction>[.,]\d+)?")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null"}
_FLAGS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}


def fold(name: str) -> str:
    """A name without its letter case, spaces or punctuation, for matching what people type."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


@dataclass(frozen=True)
class Table:
    """A table's cells as text. The index of `cells` is the line number, which every error gives."""

    path: Path
    cells: pd.DataFrame
    delimiter: str

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def error(self, row: int, message: str) -> BenchError:
        """An error about the row at this position."""
        return BenchError(f"{self.path}, line {self.cells.index[row]}: {message}")

    def text(self, column: str) -> list[str]:
        return list(self.cells[column])

    def names(self, column: str, known: Iterable[str], blank: bool = False) -> list[str]:
        """A column of names from a known list, in their proper spelling."""
        proper = {fold(name): name for name in known} | ({"": ""} if blank else {})
        for row, cell in enumerate(self.text(column)):
            if fold(cell) not in proper:
                raise self.error(row, f"'{cell}' is not a known {column}.{nearest(cell, proper.values())}")
        return [proper[fold(cell)] for cell in self.text(column)]

    def flags(self, column: str) -> NDArray[np.bool_]:
        """A column of 1 and 0, true and false, or yes and no."""
        cells = [cell.casefold() for cell in self.text(column)]
        for row, cell in enumerate(cells):
            if cell not in _FLAGS and not re.fullmatch(r"[01]([.,]0+)?", cell):
                raise self.error(row, f"{column} must be 1 or 0, not '{cell}'.")
        return np.array([_FLAGS.get(cell, cell[0] == "1") for cell in cells])

    def numbers(
        self, column: str, low: float = -np.inf, high: float = np.inf, blank: bool = False
    ) -> NDArray[np.float64]:
        """A column of numbers, with a decimal point or comma. With `blank`, an empty cell is NaN."""
        return self._within(column, self._parse(column, self.text(column), blank), low, high)

    def proportions(self, column: str, blank: bool = False) -> NDArray[np.float64]:
        """A column from 0 to 1, written as proportions or as percentages."""
        cells = self.text(column)
        marked = np.array([cell.endswith("%") for cell in cells])
        values = self._parse(column, [cell.removesuffix("%").strip() for cell in cells], blank, grouping=False)
        large, small = ~marked & (values > 1), ~marked & (values > 0) & (values <= 1)
        if large.any() and small.any():
            raise self.error(
                int(large.argmax()),
                f"{column} has {cells[large.argmax()]} here but {cells[small.argmax()]} on line "
                f"{self.cells.index[small.argmax()]}. Write all as proportions, or put % after each percentage.",
            )
        values[marked | large] /= 100
        return self._within(column, values.round(12), 0, 1)

    def _parse(self, column: str, cells: list[str], blank: bool, grouping: bool = True) -> NDArray[np.float64]:
        cells = [re.sub(r"\s", " ", cell).replace("\N{MINUS SIGN}", "-") for cell in cells]
        values = np.full(len(cells), np.nan)
        decimal = _decimal_marks(cells, grouping)
        if len(decimal) > 1:
            row = next(row for row, cell in enumerate(cells) if "," in cell)
            raise self.error(row, f"{column} mixes decimal commas ('{cells[row]}') and points. Use one of them.")
        for row, cell in enumerate(cells):
            if blank and cell.casefold() in _BLANKS:
                continue
            if grouping and (grouped := _GROUPED.fullmatch(cell)):
                mark = grouped["mark"]
                if not _NUMBER.fullmatch(cell) or (decimal and mark not in decimal):
                    cell = cell.replace(mark, "")
                elif not decimal and (mark, self.delimiter) != (".", ","):
                    raise self.error(
                        row, f"{column} '{cell}' may have a decimal mark or a thousands mark. Drop the latter."
                    )
            if not _NUMBER.fullmatch(cell) or not np.isfinite(value := float(cell.replace(",", "."))):
                raise self.error(row, f"{column} must be a number, not '{cell}'.")
            values[row] = value
        return values

    def _within(self, column: str, values: NDArray[np.float64], low: float, high: float) -> NDArray[np.float64]:
        if (outside := (values < low) | (values > high)).any():
            row = int(outside.argmax())
            raise self.error(row, f"{column} is {self.text(column)[row]}, outside {low:g} to {high:g}.")
        return values


def _decimal_marks(cells: list[str], grouping: bool) -> set[str]:
    """The decimal marks that a column proves. A cell such as 1,234 proves nothing."""
    marks = set()
    for cell in cells:
        if grouping and (grouped := _GROUPED.fullmatch(cell)):
            marks |= set((grouped["fraction"] or "")[:1])
        elif _NUMBER.fullmatch(cell):
            marks |= set(cell) & {".", ","}
    return marks


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read the named columns of a UTF-8 table, with commas, semicolons or tabs, below any title rows."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BenchError(f"{path} is larger than {MAX_BYTES // 10**6} MB.")
        text = path.read_text(encoding="utf-8-sig")
        delimiter, header, rows = _find_header(path, text, required)
    except UnicodeDecodeError:
        raise BenchError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise BenchError(f"{path} cannot be read: {error.strerror}.") from error
    except csv.Error as error:
        raise BenchError(f"{path} is not a CSV table: {error}.") from error
    wanted = [name for name in (*required, *optional) if name in header]
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise BenchError(f"{path} has two columns called '{twice[0]}'.")
    width = max(place for place, name in enumerate(header) if name) + 1
    cells = {}
    for line, row in rows:
        if any(row[len(header) :]) or (any(row[width:]) and delimiter == ","):
            raise BenchError(f"{path}, line {line}: more cells than the header has names. Is there an unquoted comma?")
        padded = row + [""] * len(header)
        if any(row) and [fold(cell) for cell in padded[:width]] != header[:width]:
            cells[line] = [_unguard(padded[header.index(name)]) for name in wanted]
    if not cells:
        raise BenchError(f"{path} has no rows below its header.")
    return Table(path, pd.DataFrame(list(cells.values()), index=list(cells), columns=wanted, dtype=object), delimiter)


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    candidates = []
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            header = [fold(cell) for cell in row]
            if set(required) <= set(header):
                return delimiter, header, [(reader.line_num, [cell.strip() for cell in rest]) for rest in reader]
            candidates.append(header)
            if reader.line_num > _HEADER_WITHIN:
                break
    best = max(candidates, key=lambda header: len(set(required) & set(header)), default=[])
    missing = [name for name in required if name not in best]
    raise BenchError(f"{path} has no column called {', '.join(missing)}. It needs: {', '.join(required)}.")


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA) else cell


def to_csv(frame: pd.DataFrame, digits: int = 10) -> str:
    """CSV in which text that looks like a formula stays text, behind an apostrophe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].astype(object).map(_guard)
    return str(safe.rename(columns=_guard).to_csv(index=False, lineterminator="\n", float_format=f"%.{digits}g"))
