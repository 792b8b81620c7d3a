"""This module finds the pictures that a folder's table names."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from bench.api.arrays import Indices
from bench.api.errors import BenchError
from bench.api.stimuli import Stimuli
from bench.api.tables import Table

MOST_PICTURES = 50_000


class Pictures:
    """This is the pool of all files that some columns name, in the order of their names."""

    def __init__(self, folder: Path, table: Table, columns: Sequence[str], background: int) -> None:
        self.folder, self._listing = folder, cache(_listing)
        cells = {cell: column for column in columns for cell in table.cells[column].unique()}
        if len(cells) > MOST_PICTURES:
            raise BenchError(f"{table.path} names {len(cells):,} pictures, and a task holds up to {MOST_PICTURES:,}.")
        names = {cell: self._name(cell) for cell in cells}
        root = folder.resolve()
        for cell, name in names.items():
            if PureWindowsPath(cell).anchor or not (root / name).resolve().is_relative_to(root):
                table.refuse(
                    table.cells[cells[cell]] == cell, f"'{cell}' leads out of {folder}. Copy it into the folder."
                )
        files = sorted(set(names.values()))
        self._rows = {name: row for row, name in enumerate(files)}
        self.pool = Stimuli.from_files({"file": files}, [folder / name for name in files], background)

    def rows(self, cells: pd.Series) -> Indices:
        """Return the row in the pool of the file that each cell names, or -1."""
        codes, distinct = pd.factorize(cells)
        rows: Indices = np.array([self._rows.get(self._name(cell), -1) for cell in distinct], dtype=np.intp)[codes]
        return rows

    def _name(self, cell: str) -> str:
        """Return a cell's path as the disk spells it. Windows and macOS ignore the case and the form of accents."""
        parts: list[str] = []
        for part in posixpath.normpath(cell.replace("\\", "/")).split("/"):
            alike = self._listing(self.folder.joinpath(*parts)).get(_key(part), [])
            parts.append(alike[0] if len(alike) == 1 else part)
        return "/".join(parts)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _listing(folder: Path) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        names[_key(name)].append(name)
    return names
