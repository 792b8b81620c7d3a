"""This module gives the pairs, and people's ratings of them."""

from functools import cache

import numpy as np
import pandas as pd

import bench
from bench.api.declarations import Declarations
from bench.api.tables import Table
from bench.api.tables.kind import TRIALS
from bench.humans.kinds import read_conditions
from bench.humans.rated import RATINGS, SELF_PAIRS, read_ratings
from bench.humans.reading import read_humans
from bench_triangles.drawing import DATA, properties, vertices

_TRIANGLES = ("triangle_1", "triangle_2")


@cache
def pairs() -> pd.DataFrame:
    """Return every pair with its controls: the absolute log ratios of area and of perimeter."""
    first, second = np.triu_indices(len(vertices()), 1)
    sizes = np.log(properties()[["area", "perimeter"]])
    return pd.DataFrame({"first": first, "second": second}).join(
        sizes.iloc[first].reset_index(drop=True).sub(sizes.iloc[second].to_numpy()).abs()
    )


def table_kinds() -> list[bench.TableKind]:
    def read(table: Table) -> pd.DataFrame:
        numbers = read_conditions(table, dict.fromkeys(_TRIANGLES, range(1, len(vertices()) + 1)))
        return read_ratings(table, *(numbers.to_numpy().T - 1))

    return [bench.TableKind(TRIALS, _TRIANGLES, RATINGS, read, answers=RATINGS, left_out=SELF_PAIRS)]


@cache
def published() -> bench.HumanData:
    return read_humans(DATA / "triangles_ratings.csv", table_kinds(), Declarations())[0]
