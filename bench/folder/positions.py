"""The columns `answer` and `choice` give a position or a picture, and this module reads them as positions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench.api.arrays import Flags, Indices
from bench.api.tables import Table
from bench.api.tables.cells import code_key, is_number
from bench.folder.manifest import Manifest, line
from bench.folder.pictures import Pictures


@dataclass(frozen=True)
class Positions:
    options: Sequence[str]
    """These are the columns of the options, in their order."""
    pictures: Pictures
    manifest: Manifest

    def read(self, table: Table, column: str) -> Indices:
        """Return a column as positions from 0, with -1 for an empty cell."""
        cells, is_given = table.cells[column], ~table.is_blank(column)
        names = {code_key(str(name)): place for place, name in enumerate(self.manifest.positions or ())}
        codes, distinct = pd.factorize(cells)
        by_name: Indices = np.array([names.get(code_key(cell), -1) for cell in distinct], dtype=np.intp)[codes]
        if not names or not ((by_name >= 0).any() or any(map(is_number, names))):
            return self._by_number_or_picture(table, column)
        # A column keeps to one way, so a stray key such as 1 is never taken for a position.
        unknown = is_given & (by_name < 0)
        if unknown.any() or table.cells[list(self.options)].eq(cells, axis=0).any(axis=1)[is_given].all():
            by_picture = self._named_option(table, cells)
            if (by_picture >= 0)[is_given].all():
                self._refuse_doubt(table, column, is_given & (by_picture != by_name) & ~unknown.any())
                return by_picture
        self._refuse_unknown(table, column, unknown)
        return by_name

    def _by_number_or_picture(self, table: Table, column: str) -> Indices:
        cells, count = table.cells[column], len(self.options)
        is_numeral = cells.isin([cell for cell in cells.unique() if re.fullmatch(r"-?[0-9]+(\.0*)?", cell)])
        by_number = cells.where(is_numeral, "0").astype(float).clip(-1, count + 1).to_numpy(np.intp) - 1
        # Pictures may be called by bare numbers too.
        are_names = table.cells[list(self.options)].eq(cells, axis=0).any(axis=1)[is_numeral].all()
        is_position = is_numeral & (not are_names)
        positions: Indices = np.where(is_position, by_number, self._named_option(table, cells.mask(is_position, "")))
        if ((by_number >= 0) & (by_number < count))[is_numeral].all():
            self._refuse_doubt(table, column, is_numeral & (positions != by_number))
        self._refuse_unknown(table, column, ((positions < 0) | (positions >= count)) & ~table.is_blank(column))
        return positions

    def _named_option(self, table: Table, cells: pd.Series) -> Indices:
        """Return the position of the option that each cell names, or -1. The very file comes before a copy of it."""
        files = np.column_stack([self.pictures.file_numbers(table, table.cells[name]) for name in self.options])
        named, picture = self.pictures.file_numbers(table, cells)[:, None], self.pictures.row_of_file
        fit = ((files == named).astype(int) + (picture[files] == picture[named])) * (named >= 0)
        return np.where(fit.any(axis=1), fit.argmax(axis=1), -1)

    def _refuse_doubt(self, table: Table, column: str, differs: Flags | pd.Series) -> None:
        table.refuse(
            differs,
            f"{column} could be a position, or a picture's name. Give the pictures' names with their extensions.",
        )

    def _refuse_unknown(self, table: Table, column: str, unknown: Flags) -> None:
        if not unknown.any():
            return
        strays, count = table.cells[column][unknown], len(self.options)
        known = " or ".join(map(str, self.manifest.positions or ())) or f"1 to {count}"
        fault = f"{column} is '{strays.iloc[0]}', which is neither one of this row's options nor {known}."
        if code_key(strays.iloc[0]) == "0" and not self.manifest.positions:
            fault = f"{column} is 0, but positions count from 1."
        ways = ""
        if names := self._likely_names(table, column):
            ways += f" If the table calls the positions so, add {line('positions', names)}."
            ways += f" Give them in the order of {', '.join(self.options)}."
        if column == "choice" and (codes := [cell for cell in strays.unique() if code_key(cell) not in names]):
            ways += f" If it means no answer, add {line('missing', [*self.manifest.codes, *sorted(codes)[:12]])}."
        elif column == "choice" and names[:1] == ["0"]:
            ways += f" If it means no answer, add {line('missing', [*self.manifest.codes, '0'])}."
        table.refuse(unknown, fault + ways)

    def _likely_names(self, table: Table, column: str) -> list[str]:
        """Return what the column may call the positions, for a message to offer."""
        count, cells = len(self.options), table.cells[column][~table.is_blank(column)]
        keys = cells.map({cell: code_key(cell) for cell in cells.unique()})
        names, from_zero = sorted(keys.value_counts().index[:count]), list(map(str, range(count)))
        if self.manifest.positions or (self.pictures.file_numbers(table, cells[~cells.map(is_number)]) >= 0).any():
            return []
        if set(names) & {*from_zero, str(count)}:
            return from_zero if "0" in set(keys) and str(count) not in set(keys) else []
        return names + ["NAME"] * (len(names) < count)
