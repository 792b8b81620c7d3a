"""Pictures and people are resampled together, at a cost that grows only with the number of answers.

A measure is first split into each answer's influence on it. Every item, picture and participant then gets a random
weight in each resample, and the weighted influences are added up (a multiplier bootstrap). All subjects get the same
weights, so their differences are paired.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from bench.api import stats
from bench.api.arrays import Floats, Indices
from bench.api.measures import Measure

_MOST_WEIGHTS = 2000
"""More things than this share their weights in arbitrary groups, which vary just as much in all."""


@dataclass(frozen=True)
class Items:
    """Items are the distinct sets of pictures that a task shows, such as pairs or triplets, in any order."""

    pictures: Indices
    """These are each item's rows in the pool."""

    @cached_property
    def _shows(self) -> "scipy.sparse.csr_array":
        items = np.repeat(np.arange(len(self.pictures)), self.pictures.shape[1])
        return scipy.sparse.csr_array((np.ones(len(items)), (items, self.pictures.ravel()))).sign()

    def deviations(self, influence: Floats, item: Indices, person: Indices | None, rng: np.random.Generator) -> Floats:
        """Return how far a measure moves in each resample, from the influence of each answer on it.

        Answers to one item always move together. Those that share only a picture, or a participant, move together
        as far as their influences agree with each other.
        """
        by_item = np.bincount(item, influence, len(self.pictures)).astype(np.float64)
        moved = _weighted(by_item, len(np.unique(item)), rng)
        by_picture, pictures_an_item = self._shows.T @ by_item, self._shows.sum(axis=1)
        moved += _shared(by_picture, pictures_an_item @ by_item**2, rng)
        if person is not None and len(np.unique(person)) > 1:
            cells = pd.Series(influence).groupby([person, item]).sum()
            moved += _shared(np.bincount(person, influence).astype(np.float64), float((cells**2).sum()), rng)
        return moved


def _weighted(sums: Floats, units: int, rng: np.random.Generator) -> Floats:
    grouped = np.bincount(np.arange(len(sums)) % _MOST_WEIGHTS, sums)
    moved: Floats = rng.standard_normal((stats.REPLICATES, len(grouped))) @ grouped * stats.widening(max(units, 3))
    return moved


def _shared(sums: Floats, counted: float, rng: np.random.Generator) -> Floats:
    """Return the deviations that pictures or people add, beyond the spread that is already counted in the items."""
    total = float(sums @ sums)
    # A few of them can carry most of the spread, so the widening goes by Kish's effective number.
    moved = _weighted(sums, round(total**2 / (np.sum(sums**4) or 1)), rng)
    return moved * (float(np.sqrt(max(1 - counted / total, 0))) if total else 0.0)


def correlation_influence(x: Floats, y: Floats, controls: Floats | None = None) -> tuple[float, Floats, Floats]:
    """Return r, each point's influence on it, and how r changes with each point's y. r is NaN for a constant."""
    if np.isnan(r := float(stats.pearson(x, y, controls=controls))):
        return r, np.zeros(len(x)), np.zeros(len(x))
    design = np.column_stack([np.ones(len(x)), *([] if controls is None else [controls])])
    a, b = (values - design @ np.linalg.lstsq(design, values)[0] for values in (x, y))
    spread, a, b = b.std(), a / a.std(), b / b.std()
    return r, (a * b - r * (a**2 + b**2) / 2) / len(x), (a - r * b) / len(x) / spread


def resampled_correlation(r: float, deviations: Floats) -> Floats:
    """Return the resamples of a correlation, moved on Fisher's z scale so that they stay between -1 and 1."""
    r = float(np.clip(r, -1 + 1e-12, 1 - 1e-12))
    resampled: Floats = np.tanh(np.arctanh(r) + deviations / max(1 - r**2, 1e-6))
    return resampled


def normal_scores(deviations: Floats) -> Floats:
    """Return the normal distribution's quantiles in the order of the deviations, which keeps subjects paired."""
    ranks, last = deviations.round(12).argsort(kind="stable").argsort(), len(deviations) - 1
    scores: Floats = scipy.special.ndtri(np.clip(ranks, 0.5, last - 0.5) / last)
    return scores


def proportion(rate: float, deviations: Floats, items: int) -> tuple[Measure, Floats]:
    """Return Wilson's interval for as many trials as the resamples are worth, and replicates that span just that.

    At 0 and 1, they are worth one trial an item.
    """
    spread, z = rate * (1 - rate), normal_scores(deviations)
    per_trial = deviations.var() / spread if spread > stats.FLAT else 1 / items
    pull = z**2 * per_trial
    replicates = (rate + pull / 2 + np.sign(z) * np.sqrt(pull * spread + pull**2 / 4)) / (1 + pull)
    return Measure(rate, *stats.wilson(rate, per_trial), n=items), replicates.clip(0, 1)
