"""This module gives scores that can be compared, the overall score, and paired differences."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from bench.api import stats
from bench.api.arrays import Floats
from bench.api.measures import ANY, Measure, Range

SAME = 1e-6
"""Replicates are stored to six decimals."""
_FEWEST_REPLICATES = 20


@dataclass(frozen=True)
class Scored:
    """This is a measure with its replicates, which all models share, so that differences are paired."""

    measure: Measure
    replicates: Floats = field(default_factory=lambda: np.empty(0))
    runs: Floats = field(default_factory=lambda: np.empty(0))
    """A recipe has the value of each run here. The measure and the replicates are then means over the runs."""
    optimism: float = 0
    """This estimate of the luck in choosing a best layer has been taken off. There may have been no such luck."""

    @property
    def seed_variance(self) -> tuple[float, float]:
        """Return the variance of the mean over runs, and its term in Satterthwaite's degrees of freedom."""
        if len(self.runs) < 2:
            return 0.0, 0.0
        variance = float(self.runs.var(ddof=1) / len(self.runs))
        return variance, variance**2 / (len(self.runs) - 1)


def half_width(within: Floats | float, between: Floats | float, term: Floats | float, tests: int = 1) -> Floats:
    """Return Student's t times the root of both variances, at Satterthwaite's degrees of freedom.

    With several `tests`, all of their intervals hold together 95% of the time, by Bonferroni's rule.
    """
    variance = np.add(within, between)
    freedom = np.clip(variance**2 / np.maximum(term, 1e-300), 1, 1e9)
    half: Floats = scipy.special.stdtrit(freedom, 1 - 0.025 / tests) * np.sqrt(variance)
    return half


def over_seeds(runs: Sequence[Scored], within_range: Range = ANY) -> Scored:
    """Return the mean over a recipe's runs, with an interval that covers both the seeds and the resamples."""
    values = np.array([run.measure.value for run in runs], dtype=np.float64)
    if np.isnan(values).any():
        reason = runs[int(np.isnan(values).argmax())].measure.reason
        return Scored(Measure.undefined(f"in one of the runs, {reason}"))
    replicates = _mean_replicates(runs)
    if np.isfinite(replicates).sum() >= _FEWEST_REPLICATES:
        within = float(np.nanvar(replicates, ddof=1))
    else:
        # The runs share their stimuli, so their mean varies at most as much as one of them does.
        measures = [run.measure for run in runs]
        widths = [one.high - one.low for one in measures if one.low is not None and one.high is not None]
        within = (float(np.mean(widths or [0])) / 2 / stats.Z95) ** 2
    mean = Scored(Measure(values.mean()), replicates, values)
    half, reasons = half_width(within, *mean.seed_variance), {run.measure.reason for run in runs}
    reason = reasons.pop() if len(reasons) == 1 and runs[0].measure.low is not None else None
    low, high = _held(values.mean() - half, values.mean() + half, within_range, values)
    return Scored(Measure(values.mean(), low, high, reason), replicates, values)


def _held(low: float, high: float, ends: Range, values: Floats) -> tuple[float, float]:
    """Return an interval cut to a measure's range. An end that a run's own value lies beyond is no end."""
    least, greatest = ends
    return (
        max(low, least) if least is not None and values.min() >= least else low,
        min(high, greatest) if greatest is not None and values.max() <= greatest else high,
    )


def overall(parts: Sequence[Scored], within_range: Range = ANY) -> Scored | None:
    """Return the mean of the headlines, if all are defined. Tasks resample independently, so replicates add up."""
    if not parts or any(part.measure.value is None for part in parts):
        return None
    replicates = _mean_replicates(parts)
    if len(parts[0].runs) > 1:
        means = np.mean([part.runs for part in parts], axis=0)
        mean = over_seeds([Scored(Measure(mean), replicates) for mean in means], within_range)
    else:
        mean = Scored(stats.bootstrap(np.mean([part.measure.value or 0 for part in parts]), replicates), replicates)
    return replace(mean, optimism=float(np.mean([part.optimism for part in parts])))


def _mean_replicates(scores: Sequence[Scored]) -> Floats:
    # A result with fewer replicates has the first of the same resamples.
    shared = min(len(score.replicates) for score in scores)
    mean: Floats = np.mean([score.replicates[:shared] for score in scores], axis=0)
    return mean


class Pairs:
    """This gives the paired difference between any two of some scores, for the board, `compare` and the page."""

    def __init__(self, scores: Sequence[Scored]) -> None:
        self.values = np.array([score.measure.value for score in scores], dtype=np.float64)
        self.lengths = np.array([len(score.replicates) for score in scores], dtype=np.intp)
        self.replicates = np.full((len(scores), max(self.lengths.max(initial=0), 1)), np.nan, dtype=np.float32)
        for row, score in zip(self.replicates, scores, strict=True):
            row[: len(score.replicates)] = score.replicates
        self.seeds = np.array([score.seed_variance for score in scores]).reshape(-1, 2)
        self.optimism = np.array([score.optimism for score in scores], dtype=np.float64)
        self.is_recipe = np.array([len(score.runs) > 1 for score in scores], dtype=bool)

    def less(self, first: int, others: slice = slice(None), tests: int = 1) -> tuple[Floats, Floats, Floats]:
        """Return one score less each of the others, and the ends of the intervals, with NaN where there is none.

        Between two sets of weights, the interval is the percentile one. A recipe or several `tests` take Student's t.
        """
        value, apart = self.values[first] - self.values[others], self.replicates[first] - self.replicates[others]
        apart.sort(axis=1)  # NaN goes last.
        count, rows = np.isfinite(apart).sum(axis=1), np.arange(len(apart))
        ends = []
        for share in (0.025, 0.975):
            place = share * np.maximum(count - 1, 0)
            below, above = (apart[rows, rounded(place).astype(np.intp)] for rounded in (np.floor, np.ceil))
            ends.append(below + place % 1 * (above - below))
        low, high = np.minimum(ends[0], value), np.maximum(ends[1], value)
        usable = count >= np.maximum(_FEWEST_REPLICATES, np.minimum(self.lengths[first], self.lengths[others]) / 2)
        if (by_t := usable & (self.is_recipe[first] | self.is_recipe[others] | (tests > 1))).any():
            between, term = (self.seeds[first] + self.seeds[others])[by_t].T
            half = half_width(np.nanvar(apart[by_t], axis=1, ddof=1, dtype=np.float64), between, term, tests)
            low[by_t], high[by_t] = value[by_t] - half, value[by_t] + half
        # Two corrections that differ must not make a difference reliable by themselves.
        uncorrected = value + self.optimism[first] - self.optimism[others]
        low, high = np.minimum(low, uncorrected), np.maximum(high, uncorrected)
        return value, np.where(usable, low, np.nan), np.where(usable, high, np.nan)

    def ties(self) -> Floats:
        """Return for each pair 1 if the interval of its difference holds 0, 0 if not, and NaN where it is unknown."""
        tied = np.full((len(self.values),) * 2, np.nan)
        for first in range(len(tied) - 1):
            _, low, high = self.less(first, slice(first + 1, None))
            verdicts = np.where(np.isnan(low), np.nan, (low <= SAME) & (high >= -SAME))
            tied[first, first + 1 :] = tied[first + 1 :, first] = verdicts
        return tied


def difference(a: Scored | None, b: Scored | None, tests: int = 1) -> Measure:
    """Return the first score less the second, with its paired interval."""
    if a is None or b is None or a.measure.value is None or b.measure.value is None:
        return Measure.undefined("a headline is undefined")
    (value,), (low,), (high,) = Pairs([a, b]).less(0, slice(1, 2), tests)
    return Measure(value, low, high, "no interval: there are too few resamples to pair" if np.isnan(low) else None)


def within_runs(a: Scored | None, b: Scored | None, tests: int = 1) -> Measure:
    """Return the difference between two scores of the same runs, such as at two epochs, paired by run as well."""
    if not (a and b and 1 < len(a.runs) == len(b.runs)) or a.measure.value is None or b.measure.value is None:
        return difference(a, b, tests)
    shared = min(len(a.replicates), len(b.replicates))
    value, replicates = a.measure.value - b.measure.value, a.replicates[:shared] - b.replicates[:shared]
    gain = Scored(Measure(value), replicates, a.runs - b.runs, a.optimism - b.optimism)
    return difference(gain, Scored(Measure(0), np.zeros(shared)), tests)


def direction(apart: Measure) -> int | None:
    """Return 1 or -1 for a difference that is reliably above or below 0, 0 for a tie, and None if it is unknown."""
    if apart.low is None or apart.high is None:
        return None
    return (apart.low > SAME) - (apart.high < -SAME)
