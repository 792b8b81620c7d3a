"""The bootstrap over images, within each set and count."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench_numerosity.pairs import Floats


def resample(table: pd.DataFrame, settings: bench.Settings) -> Floats:
    """How often each image is drawn: once in row 0, and then in each resample."""
    weights = np.ones((1 + stats.REPLICATES, len(table)))
    for (name, count), rows in table.groupby(["set", "count"]).indices.items():
        weights[1:, rows] = stats.resample_counts(settings.rng("resample", name, count), len(rows))
    return weights


@dataclass(frozen=True)
class Estimate:
    values: Floats
    """The measure in the pool, then in each resample."""
    units: int
    """The fewest images of one set and count."""
    reason: str = stats.CONSTANT
    """Why it is undefined, if it is."""
    bounds: tuple[float, float] = (-1, 1)
    note: str | None = None

    def undefined(self, reason: str) -> "Estimate":
        return replace(self, values=np.full(len(self.values), np.nan), reason=reason)

    def measure(self) -> bench.Measure:
        value, replicates = self.values[0], self.values[1:]
        if self.units < 2 and np.isfinite(value):
            return bench.Measure(value, reason="no interval: some count has only one image")
        plain = stats.bootstrap(value, replicates, undefined=self.reason)
        if plain.low is None or plain.high is None:
            return plain
        return replace(plain, reason=self.note)


def mean_over_sets(by_set: Mapping[str, Estimate]) -> Estimate:
    """Undefined if any set is: a mean that dropped the sets in which a model fails would flatter it."""
    estimates = list(by_set.values())
    units = min(one.units for one in estimates)
    mean = replace(estimates[0], values=np.mean([one.values for one in estimates], axis=0), units=units)
    for name, one in by_set.items():
        if not np.isfinite(one.values[0]):
            return mean.undefined(f"in the set {name}, {one.reason}")
    return mean
