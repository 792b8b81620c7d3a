"""In a folder of ratings, people said how alike pairs of pictures are."""

from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.errors import BenchError
from bench.api.result import Result
from bench.api.tables import Table, fold
from bench.folder.manifest import Manifest
from bench.folder.study import Study
from bench.humans.kinds import TRIALS, TableKind
from bench.humans.rated import PAIR, RATINGS, SELF_PAIRS, read_ratings
from bench.humans.ratings import RatingsTask
from bench.kit.declarations import Declarations

IMAGES = ("image_1", "image_2")


class Similarity(Study, RatingsTask):
    _ships_its_people = False

    def __init__(self, folder: Path, manifest: Manifest, declared: Declarations) -> None:
        super().__init__(folder, manifest, declared)
        controls = [fold(name) for name in manifest.controls]
        table = self.read_table(([*IMAGES, *controls], RATINGS), IMAGES)
        self.scale_each_rater = manifest.scale_each_rater
        first, second = np.sort([self.pictures.rows(table.cells[name]) for name in IMAGES], axis=0)
        rows = pd.DataFrame({"first": first, "second": second})
        for name in controls:
            rows[f"control {name}"] = values = table.numbers(name)
            differs = ~np.isclose(values, rows.groupby(PAIR)[f"control {name}"].transform("first"))
            table.refuse(differs, f"{name} differs from an earlier row's for the same two pictures, in either order.")
        self._pairs = rows[first != second].drop_duplicates(PAIR).sort_values(PAIR, ignore_index=True)
        self.read_people(table, self._pairs.to_csv(float_format="%.9g", lineterminator="\n"), self.scale_each_rater)

    def check_columns(self, table: Table) -> None:
        if not any(name in table for name in RATINGS):
            raise BenchError(
                f"{table.path} needs a column similarity or dissimilarity, as in --column similarity=NAME."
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
        first, second = (self.pictures.rows(table.cells[name]) for name in IMAGES)
        rows = read_ratings(table, first, second, may_hold_codes=self.manifest.missing != [])
        unknown = rows[PAIR].merge(self._pairs[PAIR], how="left", indicator=True)["_merge"] == "left_only"
        # Two unknown pictures are both -1, and must not pass for one that was rated against itself.
        strays = (first < 0) | np.isin(np.arange(len(table)), rows.index[unknown])
        table.refuse(strays, f"{self.name} has no such pair of pictures.")
        return rows

    def restated_responses(self, result: Result, responses: pd.DataFrame) -> pd.DataFrame:
        first, second = np.sort(self.pictures.row_of_file[responses[PAIR].to_numpy()]).T
        pairs = responses.assign(first=first, second=second)[first != second]
        return pairs.drop_duplicates(PAIR).sort_values(PAIR, ignore_index=True)
