"""People's and baboons' errors are those that ship, or a lab's own table."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import bench
from bench.api.arrays import Floats
from bench.api.people import Group, Reported
from bench.api.tables import Table
from bench.api.tables.kind import TRIALS
from bench.humans.kinds import trials_of
from bench_oddball.counts import counts_of
from bench_oddball.design import CHANCE, CONDITIONS, DATA, SHAPES

FEWEST_SHAPES = 5
_MEANS = {"adults": "adult_error", "baboons": "baboon_error"}


@cache
def shipped() -> pd.DataFrame:
    """Return the published figures by shape."""
    return pd.read_csv(DATA / "oddball_shapes.csv", index_col="shape")


def search_dissimilarity() -> pd.DataFrame:
    return pd.read_csv(DATA / "oddball_search_dissimilarity.csv")


@cache
def published() -> bench.HumanData:
    counts, groups = pd.read_csv(DATA / "oddball_conditions.csv"), pd.read_csv(DATA / "oddball_groups.csv")
    reported = {
        row.group: Reported(row.subjects, row.accuracy, np.sqrt(row.reliability)) for row in groups.itertuples()
    }
    trials = counts.assign(correct=counts["trials"] - counts["errors"])
    return bench.HumanData(trials, "adults", "Sablé-Meyer et al. (2021)", reported)


def shape_errors(group: Group) -> Floats:
    """Return a group's error rate on each shape, or NaN: the study's own mean, where it reports one."""
    if group.reported and group.name in _MEANS:
        return np.asarray(shipped()[_MEANS[group.name]][list(SHAPES)])
    return counts_of(group).by_shape().errors


def table_kinds() -> list[bench.TableKind]:
    trials = trials_of(CONDITIONS, optional=["display", "deviant"])
    return [
        bench.TableKind(TRIALS, ["shape", "adult_error"], ["baboon_error"], _means),
        trials,
        replace(trials, required=["shape", "trials", "errors"], answers=["errors"]),
    ]


def _means(table: Table) -> pd.DataFrame:
    """Read mean error rates by shape. Each counts as one trial, which is as often right as the mean says."""
    shapes = pd.Series(table.names("shape", SHAPES))
    table.refuse(shapes.duplicated(), "this shape stands twice. Give one mean for each shape.")
    rates = {group: 1 - table.proportions(column) for group, column in _MEANS.items() if column in table}
    if rates["adults"].mean() <= CHANCE:
        raise bench.BenchError(f"{table.path}: adult_error is at chance or worse. Does it hold accuracies?")
    means = pd.DataFrame({"shape": shapes, **rates}).melt("shape", var_name="group", value_name="correct")
    return means.sort_values(["group", "shape"], ignore_index=True).assign(trials=1)
