"""Which has more? Held-out pairs of images are compared along a number axis learnt from others."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
import scipy

from bench.api.arrays import Floats, Indices, Vectors
from bench.api.responses import TIE
from bench_numerosity.design import COUNTS, IMAGES_PER_COUNT, LARGER, SMALLER
from bench_numerosity.trials import admissible

FOLDS = 3
ROUNDS = 10
COARSEST = 10.0
"""A Weber fraction past this cannot be told from guessing."""

_PENALTIES = np.geomspace(1e-4, 10, 11)
"""The penalties are in units of the training images' variance, so that the features' scale does not matter."""
_FRACTIONS = np.geomspace(0.005, COARSEST, 2000)


def fit_weber_fraction(errors: Floats, trials: Floats) -> Floats:
    """Return the most likely Weber fraction for each row of counts: 0 without any error, and at most `COARSEST`."""
    wrong, right = _log_chances()
    likelihood = errors @ wrong + (trials - errors) @ right
    return np.where(errors.sum(axis=-1) > 0, _FRACTIONS[likelihood.argmax(axis=-1)], 0.0)


@cache
def _log_chances() -> tuple[Floats, Floats]:
    """Return the log chance of a wrong and of a right answer, for each number pair and each Weber fraction."""
    z = -((LARGER - SMALLER) / np.hypot(LARGER, SMALLER))[:, None] / _FRACTIONS
    return scipy.special.log_ndtr(z), scipy.special.log_ndtr(-z)


def beats_chance(errors: Floats, trials: Floats) -> bool:
    """Return whether row 0's error rate lies well below one half, by the spread of the other rows'.

    It takes three standard errors and not two, because folds share their training images, which resampling misses.
    """
    total = trials.sum(axis=1)
    rates = errors.sum(axis=1)[total > 0] / total[total > 0]
    # A handful of comparisons can all be right by luck, and then their resamples agree.
    return bool(0.5 - rates[0] > 3 * max(rates.std(), 0.5 / np.sqrt(total[0])))


def is_constant(features: Vectors) -> bool:
    """Return whether the images' features differ by no more than rounding."""
    spread = features.var(axis=0, dtype=np.float64).sum()
    return bool(spread <= TIE * (features.mean(axis=0, dtype=np.float64) ** 2).sum())


def compare(
    features: Vectors, images: pd.DataFrame, weights: Floats, *, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return one set's errors and trials, for each row of `weights` and each number pair.

    A pair of images is one trial. Its error is the share of its held-out comparisons that went wrong.
    """
    counts = images["count"].to_numpy()
    errors, trials = np.zeros((2, len(weights), len(SMALLER)))
    # A copy among the training images would give a held-out image away.
    distinct = np.flatnonzero(~images["digest"].duplicated())
    if len(distinct) < 2 * len(COUNTS):
        return errors, trials
    blocks = [distinct[block] for block in _blocks(counts[distinct], rng)]
    for block in blocks:
        wrong, met = _cross_validate(features[block], counts[block], -(-ROUNDS // len(blocks)), rng=rng)
        judged = admissible(images.iloc[block]) & (met > 0)
        errors += _by_number_pair(judged * wrong / np.maximum(met, 1), counts[block], weights[:, block])
        trials += _by_number_pair(judged.astype(np.float64), counts[block], weights[:, block])
    return errors, trials


def _blocks(counts: Indices, rng: np.random.Generator) -> list[Indices]:
    """Deal a large set into sets of the default size, so the cost stays linear and each axis learns as much."""
    shuffled = [rng.permutation(np.flatnonzero(counts == count)) for count in COUNTS]
    blocks = max(1, round(float(np.median([len(one) for one in shuffled])) / IMAGES_PER_COUNT))
    return [np.concatenate([one[block::blocks][: 2 * IMAGES_PER_COUNT] for one in shuffled]) for block in range(blocks)]


def _cross_validate(
    features: Vectors, counts: Indices, rounds: int, *, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return how often the row's image was judged to hold more than the column's, and how often both were held out."""
    # A shift and a rotation change no prediction. One keeps an untrained net's small differences clear of rounding,
    # and the other leaves no more features than images.
    shifted = features.astype(np.float64) - features[0]
    compact = np.asarray(np.linalg.qr(shifted.T, mode="r")).T
    more, met = np.zeros((2, len(counts), len(counts)))
    for train, test in _splits(counts, rounds, rng):
        estimate = read_out(compact[train], compact[test], np.log(counts[train]))
        apart = estimate[:, None] - estimate
        more[np.ix_(test, test)] += np.where(np.abs(apart) > 1e-9, apart > 0, 0.5)
        met[np.ix_(test, test)] += 1
    return more, met


def _splits(counts: Indices, rounds: int, rng: np.random.Generator) -> Iterator[tuple[Indices, Indices]]:
    for _ in range(rounds):
        fold = np.empty(len(counts), dtype=np.intp)
        for count in COUNTS:
            fold[counts == count] = rng.permutation(np.sum(counts == count)) % FOLDS
        for held_out in np.unique(fold):
            yield np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out)


def read_out(train: Floats, test: Floats, target: Floats) -> Floats:
    """Predict by ridge regression. The training images alone choose its penalty, by leaving one out."""
    from sklearn.linear_model import RidgeCV

    variance = train.var(axis=0).sum()
    if variance <= TIE * (train**2).sum() / len(target):
        return np.full(len(test), target.mean())
    scale = np.sqrt(variance * len(target))
    estimate: Floats = RidgeCV(_PENALTIES, gcv_mode="eigen").fit(train / scale, target).predict(test / scale)
    return estimate


def _by_number_pair(values: Floats, counts: Indices, weights: Floats) -> Floats:
    """Return the weighted sum of an images x images matrix over each number pair, with the smaller in the row."""
    members = counts[:, None] == COUNTS
    sums = np.stack([(weights[:, rows] @ values[rows] * weights) @ members for rows in members.T], axis=1)
    return sums[:, SMALLER - 1, LARGER - 1]
