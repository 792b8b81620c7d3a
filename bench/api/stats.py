"""These functions give correlations and 95% intervals."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike

from bench.api.arrays import Floats
from bench.api.measures import Measure

REPLICATES = 1000
Z95 = 1.959963984540054
FLAT = 1e-12
"""A series whose standard deviation is below this is constant: what is left is rounding."""
CONSTANT = "a correlation with a constant is undefined"


def resample_counts(rng: np.random.Generator, n: int, replicates: int = REPLICATES) -> Floats:
    """Return how often each of `n` things is drawn in each bootstrap resample (replicates x n)."""
    return rng.multinomial(n, np.full(n, 1 / n), size=replicates).astype(np.float64)


def pearson(x: ArrayLike, y: ArrayLike, weights: ArrayLike = 1.0, controls: ArrayLike | None = None) -> Floats:
    """Return Pearson's r along the last axis, with NaN where either side is constant.

    Leading axes broadcast, so `weights` may hold a row of counts for each resample.
    `controls` (n x k) are partialled out of both sides.
    """
    a, b, w = np.broadcast_arrays(*(np.asarray(v, dtype=np.float64) for v in (x, y, weights)))
    with np.errstate(invalid="ignore", divide="ignore"):
        w = w / w.sum(-1, keepdims=True)
        a, b = (v - (w * v).sum(-1, keepdims=True) for v in (a, b))
        floors = [np.full(a.shape[:-1], FLAT)] * 2
        if controls is not None:
            # What the controls explain entirely leaves only rounding, which grows with the series' own spread.
            floors = [FLAT + 1e-9 * np.sqrt((w * v * v).sum(-1)) for v in (a, b)]
            a, b = _residuals((a, b), np.asarray(controls, dtype=np.float64), w)
        spread_a, spread_b = (np.sqrt((w * v * v).sum(-1)) for v in (a, b))
        r = np.clip((w * a * b).sum(-1) / (spread_a * spread_b), -1, 1)
    return np.where((spread_a > floors[0]) & (spread_b > floors[1]), r, np.nan)


def _residuals(series: Sequence[Floats], controls: Floats, weights: Floats) -> list[Floats]:
    columns = controls.reshape(len(controls), -1)
    centred = columns - (weights @ columns)[..., None, :]
    root = np.sqrt(weights)[..., None]
    inverse = np.linalg.pinv(centred * root)
    return [values - (centred @ (inverse @ (values[..., None] * root)))[..., 0] for values in series]


def correlation(x: ArrayLike, y: ArrayLike, controls: ArrayLike | None = None) -> Measure:
    """Return Pearson's r over independent points, with Fisher's z interval and the two-sided p of the t test."""
    n = np.size(x)
    free = n - 3 - (0 if controls is None else np.size(controls) // max(n, 1))
    if free < 0:
        return Measure(None, reason=f"{n} points are too few for a correlation", n=n)
    r = float(pearson(x, y, controls=controls))
    if np.isnan(r):
        return Measure(None, reason=CONSTANT, n=n)
    z = np.arctanh(np.clip(r, -1 + 1e-15, 1 - 1e-15))
    low, high = np.tanh([z - Z95 / np.sqrt(free), z + Z95 / np.sqrt(free)]) if free else (-1, 1)
    p = 2 * scipy.special.stdtr(free + 1, -abs(np.sinh(z)) * np.sqrt(free + 1))
    return Measure(r, min(low, r), max(high, r), n=n, p=p)


def level(accuracy: ArrayLike, chance: float, people: float) -> Floats:
    """Return the chance-corrected accuracy as a share of people's, from 0 to 1, so that a lucky r cannot win."""
    share = (np.asarray(accuracy, dtype=np.float64) - chance) / (people - chance)
    return np.clip(share.round(12), 0, 1)


def widening(units: int | None) -> float:
    """Return how much to widen a bootstrap interval over so few things: Bessel's factor times Student's t over z."""
    if units is None or units < 2:
        return 1.0
    return float(np.sqrt(units / (units - 1)) * scipy.special.stdtrit(units - 1, 0.975) / Z95)


def widened(value: float | None, replicates: ArrayLike, units: int | None) -> Floats:
    """Return the replicates, spread about the value as far as `widening` says that they should be."""
    resampled = np.array(replicates, dtype=np.float64)
    return resampled if value is None else value + (resampled - value) * widening(units)


def bootstrap(value: ArrayLike, replicates: ArrayLike, units: int | None = None, undefined: str = CONSTANT) -> Measure:
    """Return a value with the percentile interval of its replicates, widened if few `units` were resampled.

    A value that is NaN gives an undefined measure, with the reason `undefined`.
    """
    point = float(np.asarray(value))
    if not np.isfinite(point):
        return Measure.undefined(undefined)
    every = np.asarray(replicates, dtype=np.float64)
    finite = every[np.isfinite(every)]
    if len(finite) < max(20, len(every) / 2):
        return Measure(point, reason="no interval: the measure is undefined in most resamples")
    tail = scipy.special.ndtr(-Z95 * widening(units))
    low, high = np.quantile(finite, [tail, 1 - tail])
    return Measure(point, min(low, point), max(high, point))


def mean_interval(values: ArrayLike, bounds: tuple[float, float] = (0, 1)) -> Measure:
    """Return the mean over independent things, with Student's t interval held inside `bounds`."""
    sample = np.asarray(values, dtype=np.float64)
    if len(sample) < 2:
        return Measure(sample.mean(), reason="no interval: there is only one value", n=1)
    half = scipy.special.stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / np.sqrt(len(sample))
    low, high = np.clip([sample.mean() - half, sample.mean() + half], *bounds)
    return Measure(sample.mean(), low, high, n=len(sample))


def wilson(rate: float, per_trial: float) -> tuple[float, float]:
    """Return Wilson's interval for 1 / `per_trial` trials, which need not be a whole or even a finite number."""
    pull = Z95**2 * per_trial
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = ((rate + pull / 2 + side) / (1 + pull) for side in (-half, half))
    return float(np.clip(low, 0, rate)), float(np.clip(high, rate, 1))


def proportion(hits: float, trials: int) -> Measure:
    """Return a proportion of independent trials, with Wilson's interval."""
    return Measure(hits / trials, *wilson(hits / trials, 1 / trials), n=trials)
