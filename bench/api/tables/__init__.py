"""This module reads tables as labs save them, and writes tables that spreadsheets read as text."""

import math
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.declarations import Declarations
from bench.api.declarations import fold as fold
from bench.api.tables.cells import Table as Table
from bench.api.tables.cells import needs_guard, unguarded
from bench.api.tables.rows import Layout as Layout
from bench.api.tables.rows import find_layout, read_rows, table_of


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read the named columns of a CSV or Excel file, below any title rows. An empty optional column is left out."""
    return read_any(Path(path), [(required, optional)], Declarations())[1]


def read_any(
    path: Path, layouts: Sequence[Layout], declared: Declarations, content: bytes | None = None
) -> tuple[int, Table]:
    """Return the place of the first layout that the file has, and the table in that layout."""
    place, headers = find_layout(path, layouts, declared, content)
    return place, table_of(path, read_rows(path, headers, layouts[place], declared), layouts[place], declared)


def _guard(cell: object) -> object:
    is_formula = isinstance(cell, str) and needs_guard(cell) and not cell.removeprefix("-").isdecimal()
    return f"'{cell}" if is_formula else cell


def to_csv(frame: pd.DataFrame, digits: int | None = 10, *, header: bool = True) -> str:
    """Return CSV in which text that looks like a formula stays text, behind an apostrophe. None keeps all digits."""
    safe = frame.copy() if digits is None else with_numbers_spelt(frame, digits)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        cells = frame[name].astype(object)
        # A column of text mostly repeats a few values, none of which needs the apostrophe.
        is_plain = pd.api.types.infer_dtype(cells) == "string" and not any(map(needs_guard, cells.dropna().unique()))
        safe[name] = cells if is_plain else cells.map(_guard)
    numbers = None if digits is None else f"%.{digits}g"
    return str(
        safe.rename(columns=_guard).to_csv(index=False, header=header, lineterminator="\n", float_format=numbers)
    )


def with_numbers_spelt(frame: pd.DataFrame, digits: int) -> pd.DataFrame:
    """Return a copy with its doubles as text. Each distinct number is spelt once, which is far quicker than pandas."""
    spelt = frame.copy()
    for name in frame.columns[frame.dtypes == np.float64]:
        codes, bits = pd.factorize(frame[name].to_numpy().view(np.int64))  # The bits keep -0 apart from 0.
        texts = ["" if math.isnan(value) else f"{value:.{digits}g}" for value in bits.view(np.float64).tolist()]
        spelt[name] = pd.Series(np.array(texts, dtype=object)[codes], frame.index, dtype=object)
    return spelt


def from_csv(content: bytes, text_columns: Sequence[str] = ()) -> pd.DataFrame:
    """Read back what `to_csv` wrote."""
    kinds = dict.fromkeys(text_columns, object)
    frame = pd.read_csv(BytesIO(content), dtype=kinds, keep_default_na=False, na_values="")
    return frame.assign(**{name: unguarded(frame[name]) for name in text_columns})
