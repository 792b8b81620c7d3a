"""In a folder of ratings, people said how alike pairs of pictures are."""

from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.declarations import Declarations
from bench.api.errors import BenchError
from bench.api.people import HumanData
from bench.api.result import Result
from bench.api.tables import Layout, Table, fold
from bench.api.tables.cells import is_number, listing
from bench.api.tables.folders import TableFiles
from bench.api.tables.kind import TRIALS, TableKind
from bench.folder.manifest import Manifest, line
from bench.folder.matrix import IMAGES, is_matrix, read_matrices
from bench.folder.study import Study
from bench.humans.rated import PAIR, RATINGS, SELF_PAIRS, read_ratings
from bench.tasks.ratings import RatingsTask

_MOST_LEVELS, _PAIRS_A_LEVEL = 50, 5


class Similarity(Study, RatingsTask):
    _ships_its_people = False

    def __init__(self, folder: Path, manifest: Manifest, declared: Declarations) -> None:
        super().__init__(folder, manifest, declared)
        controls = [fold(name) for name in manifest.controls]
        table = self.read_table(([*IMAGES, *controls], RATINGS), IMAGES)
        self.scale_each_rater = manifest.scale_each_rater
        first, second = np.sort([self.pictures.rows(table, name) for name in IMAGES], axis=0)
        rows = pd.DataFrame({"first": first, "second": second})
        categories = [name for name in controls if _is_category(table, name)]
        for name in controls:
            values = (
                pd.factorize(np.array(table.levels(name)), sort=True)[0] if name in categories else table.numbers(name)
            )
            rows[f"control {name}"] = values
            differs = ~np.isclose(values, rows.groupby(PAIR)[f"control {name}"].transform("first"))
            table.refuse(differs, f"{name} differs from an earlier row's for the same two pictures, in either order.")
        pairs = rows[first != second].drop_duplicates(PAIR).sort_values(PAIR, ignore_index=True)
        for name in categories:
            _refuse_many_levels(table, name, pairs[f"control {name}"])
        self._pairs = pd.get_dummies(
            pairs, columns=[f"control {name}" for name in categories], drop_first=True, dtype=float
        )
        self.read_people(table, self._pairs.to_csv(float_format="%.9g", lineterminator="\n"), self.scale_each_rater)

    def _read(self, layout: Layout) -> Table:
        if self.manifest.matrix:
            return read_matrices(self.files, self.names, self.manifest, self.declared)
        try:
            return super()._read(layout)
        except BenchError as error:
            if not is_matrix(self.files.first, self.names):
                raise
            raise BenchError(
                f"{self.files.first} looks like a matrix. If higher values mean less alike, add "
                f"{line('matrix', 'dissimilarity')}. If they mean more alike, add {line('matrix', 'similarity')}."
            ) from error

    def read_later(self, path: Path, options: Declarations) -> tuple[HumanData, list[str]]:
        files = TableFiles.below(path) if path.is_dir() else TableFiles(path, {path.name: path})
        if not self.manifest.matrix or not is_matrix(files.first, self.names):
            return super().read_later(path, options)
        declared = options.over(self.declared_of(path))
        return self._humans_in(read_matrices(files, self.names, self.manifest, declared), declared)

    def check_columns(self, table: Table) -> None:
        if not any(name in table for name in RATINGS):
            raise BenchError(
                f"{table.path} needs a column similarity or dissimilarity. Name yours, as in "
                f"{table.advice.column('similarity', 'NAME')}. The other columns are {listing(table.unread)}."
            )

    def pairs(self) -> pd.DataFrame:
        return self._pairs

    def human_tables(self) -> list[TableKind]:
        return [
            TableKind(
                TRIALS,
                IMAGES,
                RATINGS,
                self._ratings,
                answers=RATINGS,
                shown=IMAGES,
                missing=self.manifest.codes,
                left_out=SELF_PAIRS,
            )
        ]

    def _ratings(self, table: Table) -> pd.DataFrame:
        first, second = (self.pictures.rows(table, name) for name in IMAGES)
        rows = read_ratings(
            table, first, second, missing=None if self.manifest.missing is None else self.manifest.codes
        )
        unknown = rows[PAIR].merge(self._pairs[PAIR], how="left", indicator=True)["_merge"] == "left_only"
        # Two unknown pictures are both -1, and must not pass for one that was rated against itself.
        strays = (first < 0) | np.isin(np.arange(len(table)), rows.index[unknown])
        table.refuse(strays, f"{self.name} has no such pair of pictures.")
        return rows

    def restated_responses(self, result: Result, responses: pd.DataFrame) -> pd.DataFrame:
        first, second = np.sort(self.pictures.row_of_file[responses[PAIR].to_numpy()]).T
        pairs = responses.assign(first=first, second=second)[first != second]
        return pairs.drop_duplicates(PAIR).sort_values(PAIR, ignore_index=True)


def _is_category(table: Table, control: str) -> bool:
    """Return whether a control is words throughout. Among numbers, a word is a slip."""
    return not table.is_blank(control).all() and not any(map(is_number, table.cells[control].unique()))


def _refuse_many_levels(table: Table, control: str, levels: pd.Series) -> None:
    """Refuse a category that would explain the ratings away, as numbers with a unit after each would."""
    if levels.nunique() > (most := min(_MOST_LEVELS, max(len(levels) // _PAIRS_A_LEVEL, 2))):
        raise table.error(
            0,
            f"{control} holds words such as '{table.text(control)[0]}', so it is a category. It has "
            f"{levels.nunique():,} levels, and {len(levels):,} pairs allow {most}. Merge some, or write plain numbers.",
        )
