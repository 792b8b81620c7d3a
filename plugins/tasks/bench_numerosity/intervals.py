"""The bootstrap resamples images, within each set and count."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench.api.arrays import Floats

SAME_SIMILARITY = "the similarity is constant, and a correlation with a constant is undefined"
_STEP = 0.02


def resample(table: pd.DataFrame, settings: bench.Settings) -> Floats:
    """Return each image's weight: 1 in row 0, and then by how often each resample draws it.

    A resample draws n - 1 of n images (Rao and Wu's bootstrap), since n draws understate a small group's variance.
    """
    weights = np.ones((1 + stats.REPLICATES, len(table)))
    for (name, count), rows in table.groupby(["set", "count"]).indices.items():
        if (n := len(rows)) > 1:
            draws = settings.rng("resample", name, count).multinomial(n - 1, np.full(n, 1 / n), stats.REPLICATES)
            weights[1:, rows] = draws * n / (n - 1)
    return weights


def linearised(correlate: Callable[[Floats], Floats], means: Floats) -> Floats:
    """Return a correlation of row 0's means, and its first-order change in each resample, on Fisher's z scale.

    Resampled means carry the sampling noise twice, which shrinks every replicate's r. A percentile interval of those
    lies beside the estimate instead of around it.
    """
    r = correlate(means[0] + _STEP * (means - means[0]))
    z = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))
    return np.concatenate([r[:1], np.tanh(z[0] + (z[1:] - z[0]) / _STEP)])


@dataclass(frozen=True)
class Estimate:
    values: Floats
    """These are the measure in the pool, and then in each resample."""
    fewest_images: int
    """No set and count has fewer images than this."""
    reason: str = stats.CONSTANT
    """This says why it is undefined, if it is."""
    note: str | None = None

    def undefined(self, reason: str) -> "Estimate":
        return replace(self, values=np.full(len(self.values), np.nan), reason=reason)

    def measure(self) -> bench.Measure:
        value, replicates = self.values[0], self.values[1:]
        if not len(replicates) and np.isfinite(value):  # It comes from a stored result, which may have its interval.
            return bench.Measure(value)
        if self.fewest_images < 2 and np.isfinite(value):
            measure = bench.Measure(value, reason="no interval: some count has only one image")
        else:
            measure = stats.bootstrap(value, replicates, undefined=self.reason)
        if measure.value is None or not self.note:
            return measure
        return replace(measure, reason="; ".join(filter(None, (measure.reason, self.note))))


def mean_over_sets(by_set: Mapping[str, Estimate]) -> Estimate:
    """Return the mean, which is undefined if any set is: dropping the sets in which a model fails would flatter it."""
    values = np.array([in_set.values for in_set in by_set.values()])
    estimate = Estimate(values.mean(axis=0), min(in_set.fewest_images for in_set in by_set.values()))
    failed = {name: in_set.reason for name, in_set in by_set.items() if not np.isfinite(in_set.values[0])}
    if failed:
        name, reason = next(iter(failed.items()))
        all_fail_alike = len(by_set) > 1 and list(failed.values()) == [reason] * len(by_set)
        return estimate.undefined(reason if all_fail_alike else f"in the set {name}, {reason}")
    if len(by_set) == 1:
        return next(iter(by_set.values()))
    # Bounds skew each set's replicates. The skews would add up to an offset, while the spread averages out.
    mean = estimate.values
    centred = np.clip(mean[1:] - np.nanmedian(mean) + mean[0], np.nanmin(values), np.nanmax(values))
    return replace(estimate, values=np.append(mean[0], centred))
