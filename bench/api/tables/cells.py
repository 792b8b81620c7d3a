"""This module reads a table's cells as names, flags and numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.advice import Advice
from bench.api.arrays import Flags, Floats
from bench.api.declarations import fold
from bench.api.errors import BenchError, nearest

BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
"""Programs write these for a missing number or answer."""
_BLANKS_IN_ANY_CASE = {"".join(letters) for blank in BLANKS for letters in product(*({c, c.upper()} for c in blank))}
_DIGITS = re.compile(r"[-.,0-9]*[1-9]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}((?P=mark)\d{3})*(?!(?P=mark))(?P<fraction>[.,]\d+)?")
_FLAGS = dict.fromkeys(("1", "true", "t", "yes", "y"), 1.0) | dict.fromkeys(("0", "false", "f", "no", "n"), 0.0)
_MOST_LISTED = 70
_FORMULA = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Table:
    """A table holds its cells as text. The index of `cells` is the line, which every error gives."""

    path: Path
    cells: pd.DataFrame
    delimiter: str
    unread: pd.DataFrame = field(default_factory=pd.DataFrame)
    """These are the file's other columns, under their own titles."""
    notes: tuple[str, ...] = ()
    """These sentences say which sheets and rows were left out."""
    advice: Advice = field(default_factory=Advice)

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def __getitem__(self, rows: Flags) -> "Table":
        return replace(self, cells=self.cells[rows], unread=self.unread[rows] if len(self.unread) else self.unread)

    def error(self, row: int, message: str) -> BenchError:
        """Return an error about the row at this position."""
        return BenchError(f"{self.path}, line {self.cells.index[row]}: {message}")

    def refuse(self, wrong: Flags | pd.Series, message: str) -> None:
        """Raise an error about the first of the wrong rows, if there is any."""
        if np.any(wrong):
            raise self.error(int(np.argmax(wrong)), message)

    def text(self, column: str) -> list[str]:
        return list(self.cells[column].to_numpy())

    def is_blank(self, column: str) -> Flags:
        blank: Flags = self.cells[column].isin(_BLANKS_IN_ANY_CASE).to_numpy(copy=True)
        return blank

    def names(self, column: str, known: Iterable[str], blank: bool = False) -> list[str]:
        """Return a column of names from a known list, in their proper spelling. With `blank`, a cell may be empty."""
        proper = {fold(name): name for name in known}
        codes, cells = self._distinct(column)
        spelt = [proper.get(fold(cell), "" if blank and cell.casefold() in BLANKS else None) for cell in cells]
        if unknown := [cell for cell, name in zip(cells, spelt, strict=True) if name is None]:
            verdict = "is not a known {}." if len(unknown) == 1 else "are no known {}."
            hint = nearest(unknown[0], proper.values()) if len(unknown) == 1 else ""
            message = f"{listing(map(repr, unknown))} {verdict.format(column)}{hint}"
            raise self._error_at(column, unknown[0], f"{message} We know {listing(proper.values())}.")
        return list(np.array(spelt, dtype=object)[codes])

    def labels(self, column: str, default: str = "", *, blank: bool = False) -> list[str]:
        """Return a column of the lab's own names, each in its commonest spelling, or else `default` for each row."""
        if column not in self:
            return [default] * len(self)
        if not blank:
            self.refuse(self.cells[column] == "", f"{column} is empty.")
        return commonest_spellings(self.text(column), default)

    def levels(self, column: str) -> list[str]:
        """Return a column of a lab's levels. Each is its text, but a number is always spelt in one way."""
        self.refuse(self.cells[column] == "", f"{column} is empty.")
        codes, cells = self._distinct(column)
        return list(np.array([level_key(cell, self.delimiter) for cell in cells], dtype=object)[codes])

    def is_one_of(self, column: str, codes: Iterable[str]) -> Flags:
        keys, cells = {code_key(code) for code in codes}, self.cells[column]
        coded: Flags = cells.isin([cell for cell in cells.unique() if keys and code_key(cell) in keys]).to_numpy()
        return coded

    def without(self, column: str, codes: Iterable[str]) -> "Table":
        """Return the table with those codes for a missing value taken out of a column."""
        cells = self.cells[column].mask(self.is_one_of(column, codes), "")
        return replace(self, cells=self.cells.assign(**{column: cells}))

    def flags(self, column: str, blank: bool = False) -> Flags | Floats:
        """Return a column of 1 and 0, true and false, or yes and no. With `blank` they are numbers, or NaN."""
        meanings = _FLAGS | dict.fromkeys(BLANKS if blank else (), np.nan)
        codes, cells = self._distinct(column)
        for cell in cells:
            if code_key(cell) not in meanings:
                raise self._error_at(column, cell, f"{column} must be 1 or 0, not '{cell}'.")
        values: Floats = np.array([meanings[code_key(cell)] for cell in cells])[codes]
        return values if blank else values.astype(bool)

    def numbers(self, column: str, low: float = -np.inf, high: float = np.inf, blank: bool = False) -> Floats:
        """Return a column of numbers, with a decimal point or comma. With `blank`, an empty cell is NaN."""
        return self._within(column, self._parse(column, blank), low=low, high=high)

    def proportions(self, column: str, blank: bool = False) -> Floats:
        """Return a column from 0 to 1, which may be written as proportions or as percentages."""
        cells = self.text(column)
        marked = np.array([cell.endswith("%") for cell in cells])
        bare = replace(self, cells=self.cells.assign(**{column: [cell.removesuffix("%").strip() for cell in cells]}))
        values = bare._parse(column, blank, grouping=False)
        large, small = ~marked & (values > 1), ~marked & (values > 0) & (values <= 1)
        if large.any() and small.any():
            raise self.error(
                int(large.argmax()),
                f"{column} has {cells[large.argmax()]} here but {cells[small.argmax()]} on line "
                f"{self.cells.index[small.argmax()]}. Write all as proportions, or put % after each percentage.",
            )
        values[marked | large] /= 100
        return self._within(column, values.round(12), low=0, high=1)

    def _distinct(self, column: str) -> tuple[np.ndarray, list[str]]:
        """Return each row's place among the column's distinct cells, and those, so that each is read only once."""
        codes, cells = pd.factorize(self.cells[column])
        return codes, cells.tolist()

    def _error_at(self, column: str, cell: str, message: str) -> BenchError:
        return self.error(self.text(column).index(cell), message)

    def _parse(self, column: str, blank: bool, *, grouping: bool = True) -> Floats:
        codes, cells = self._distinct(column)
        if (plain := _plain_numbers(cells, self.delimiter)) is not None:
            return plain.take(codes)
        texts = [re.sub(r"\s", " ", cell).replace("\N{MINUS SIGN}", "-") for cell in cells]
        decimal = _decimal_marks(texts, grouping)
        if len(decimal) > 1:
            cell = next(cell for cell in cells if "," in cell)
            raise self._error_at(column, cell, f"{column} mixes decimal commas ('{cell}') and points. Use one of them.")
        values = np.full(len(cells), np.nan)
        for place, (cell, text) in enumerate(zip(cells, texts, strict=True)):
            if blank and text.casefold() in BLANKS:
                continue
            if grouping and (grouped := _GROUPED.fullmatch(text)):
                mark = grouped["mark"]
                if not _NUMBER.fullmatch(text) or (decimal and mark not in decimal):
                    text = text.replace(mark, "")
                elif not decimal and (mark, self.delimiter) != (".", ","):
                    doubt = f"{column} '{cell}' may have a decimal mark or a thousands mark. Drop the latter."
                    raise self._error_at(column, cell, doubt)
            if not _NUMBER.fullmatch(text) or not np.isfinite(value := float(text.replace(",", "."))):
                raise self._error_at(column, cell, f"{column} must be a number, not '{cell}'.")
            values[place] = value
        parsed: Floats = values[codes]
        return parsed

    def _within(self, column: str, values: Floats, *, low: float, high: float) -> Floats:
        if (outside := (values < low) | (values > high)).any():
            row = int(outside.argmax())
            raise self.error(row, f"{column} is {self.text(column)[row]}, outside {low:g} to {high:g}.")
        return values


def listing(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    """Return the names with commas between them, and a count in place of those past the first `most`."""
    texts = list(map(str, names))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def commonest_spellings(cells: Sequence[str], blank: str) -> list[str]:
    """Return each name in the spelling that most of its cells have, and `blank` for an empty cell."""
    usual = {"": blank}
    spelt = {
        cell: usual.setdefault(label_key(cell), " ".join(cell.split())) for cell, _ in Counter(cells).most_common()
    }
    return [spelt[cell] for cell in cells]


def label_key(cell: str) -> str:
    """Return what all spellings of a lab's own name share. Unlike `fold`, this keeps <6 apart from >6."""
    words = unicodedata.normalize("NFKC", cell).casefold().replace("_", " ").split()
    # Three zeros may be a thousand.
    return re.sub(r"(?<=\d)[.,](?!000$)0+$|(?<=\w)\.$", "", " ".join(words))


def level_key(cell: str, delimiter: str) -> str:
    """Return a level's text, in which 1.50 and 1.5 are one number. What may have a thousands mark stays as it is."""
    # A spreadsheet rewrites True as TRUE and 1e-05 as 1.00E-05, perhaps in only some of a study's files.
    if cell in ("True", "TRUE", "False", "FALSE"):
        return cell.lower()
    if re.fullmatch(r"-?\d([.,]\d+)?[eE][+-]\d\d", cell):
        return f"{Decimal(cell.replace(',', '.')).normalize():f}"
    decimal = re.fullmatch(r"(-?)(?=.?\d)(\d*)([.,])(\d*?)0*", cell)
    # Among commas, a point is the decimal mark, and 1,10 may be a pair of numbers.
    if not decimal or (decimal[3] == "," if delimiter == "," else _GROUPED.fullmatch(cell)):
        return unicodedata.normalize("NFC", cell)
    return f"{decimal[1]}{decimal[2] or 0}.{decimal[4]}".removesuffix(".")


def needs_guard(cell: str) -> bool:
    """Return whether a spreadsheet might run the text. Text that only looks guarded needs a guard to read back."""
    return cell.startswith(("\t", "\r")) or cell.lstrip("'").lstrip().startswith(_FORMULA)


def unguarded(cells: pd.Series) -> pd.Series:
    guarded = [cell for cell in cells.dropna().unique() if cell.startswith("'") and needs_guard(cell[1:])]
    return cells.replace({cell: cell[1:] for cell in guarded}) if guarded else cells


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.replace("\N{MINUS SIGN}", "-")) or _GROUPED.fullmatch(cell))


def is_flag(cell: str) -> bool:
    return code_key(cell) in _FLAGS


def code_key(cell: str) -> str:
    """Return what all spellings of a code share, such as 99 and 99.000, which no table means as a thousand times it."""
    if _DIGITS.fullmatch(cell):  # A matrix has millions of these, which need no change.
        return cell
    return re.sub(r"(?<=\d)[.,]0+$", "", label_key(cell).replace("\N{MINUS SIGN}", "-"))


def _plain_numbers(cells: list[str], delimiter: str) -> Floats | None:
    """Return the numbers at once if no cell leaves any doubt, since a matrix may have millions."""
    signs = set("".join(cells))
    marks = signs & {".", ","}
    if len(marks) > 1 or not signs <= set("0123456789+-eE.,"):
        return None
    if marks and (marks, delimiter) != ({"."}, ",") and all(_GROUPED.fullmatch(c) for c in cells if marks & set(c)):
        return None
    try:
        values = np.array([float(cell.replace(",", ".")) for cell in cells])
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def _decimal_marks(cells: list[str], grouping: bool) -> set[str]:
    """Return the decimal marks that a column proves. A cell such as 1,234 proves nothing."""
    marks = set()
    for cell in cells:
        if grouping and (grouped := _GROUPED.fullmatch(cell)):
            marks |= set((grouped["fraction"] or "")[:1])
        elif _NUMBER.fullmatch(cell):
            marks |= set(cell) & {".", ","}
    return marks
