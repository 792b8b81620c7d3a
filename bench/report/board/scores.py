"""Scores that can be compared: the overall score, and which differences are ties."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.api import stats
from bench.api.arrays import Floats
from bench.api.measures import Measure
from bench.api.result import Result

_SAME = 1e-6  # Replicates are stored to six decimals.


@dataclass(frozen=True)
class Scored:
    """A measure with its replicates, which all models share, so that differences are paired."""

    measure: Measure
    replicates: Floats


def headline(result: Result) -> Scored:
    value, replicates = result.headline.value, np.array(result.replicates, dtype=np.float64)
    if value is not None:
        replicates = value + (replicates - value) * stats.widening(result.units)
    return Scored(result.headline, replicates)


def overall(parts: Sequence[Scored]) -> Scored | None:
    """The mean of the headlines, if all are defined. Tasks resample independently, so replicates add up."""
    values = [part.measure.value for part in parts if part.measure.value is not None]
    if not parts or len(values) < len(parts):
        return None
    shared = min(len(part.replicates) for part in parts)
    replicates = np.mean([part.replicates[:shared] for part in parts], axis=0)
    return Scored(stats.bootstrap(np.mean(values), replicates), replicates)


def difference(a: Scored | None, b: Scored | None) -> Measure:
    """The first less the second, with the interval of the paired replicates."""
    if a is None or b is None or a.measure.value is None or b.measure.value is None:
        return Measure.undefined("a headline is undefined")
    # A result with fewer replicates has the first of the same resamples.
    shared = min(len(a.replicates), len(b.replicates))
    return stats.bootstrap(a.measure.value - b.measure.value, a.replicates[:shared] - b.replicates[:shared])


def holds_zero(found: Measure) -> bool | None:
    if found.low is None or found.high is None:
        return None
    return found.low <= _SAME and found.high >= -_SAME


def tied(a: Scored, b: Scored) -> bool | None:
    """Whether the 95% interval of the paired difference holds 0. None if there are no replicates to pair."""
    return holds_zero(difference(a, b))


def ties(scored: Sequence[Scored]) -> Floats:
    """`tied` for every pair: 1, 0, or NaN where it is unknown.

    Counting the replicates on each side of 0 settles nearly all pairs, and is far quicker than their quantiles.
    """
    usual = max(set(lengths := [len(each.replicates) for each in scored]), key=lengths.count, default=0)
    plain = [at for at, s in enumerate(scored) if len(s.replicates) == usual >= 20 and np.isfinite(s.replicates).all()]
    stacked = np.array([scored[place].replicates for place in plain]).reshape(len(plain), usual)
    values = np.array([scored[place].measure.value for place in plain], dtype=np.float64)
    beyond = np.array([((row - stacked <= _SAME).sum(axis=1)) for row in stacked]).reshape(len(plain), len(plain))
    # How many replicates lie past the interval's lower end; within one of that, interpolation decides.
    margin = np.where(values[:, None] - values <= _SAME, np.inf, beyond - 0.025 * (usual - 1))
    margin = np.minimum(margin, margin.T)
    found = np.full((len(scored),) * 2, -1.0)
    found[np.ix_(plain, plain)] = np.where(margin >= 1.5, 1, np.where(margin <= -0.5, 0, -1))
    for a, b in np.argwhere(np.triu(found < 0, 1)).tolist():
        found[a, b] = found[b, a] = np.nan if (verdict := tied(scored[a], scored[b])) is None else verdict
    np.fill_diagonal(found, np.nan)
    return found


def spans(ranks: Sequence[int]) -> str:
    """Ranks in short: 1-3, 5."""
    runs: list[list[int]] = []
    for rank in sorted(set(ranks)):
        if runs and rank == runs[-1][-1] + 1:
            runs[-1].append(rank)
        else:
            runs.append([rank])
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}\N{EN DASH}{run[-1]}" for run in runs)
