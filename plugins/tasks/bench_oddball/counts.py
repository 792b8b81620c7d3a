"""Counts are kept as small arrays over the design, since rescoring compares thousands of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from bench.api.arrays import Flags, Floats, Indices
from bench.api.people import Group
from bench_oddball.design import CONDITIONS

_LEVELS = {name: pd.Index(levels, dtype=object) for name, levels in CONDITIONS.items()}


@dataclass(frozen=True)
class Counts:
    """These arrays have an axis each for shape, display and deviant. One that is not told apart has a length of 1."""

    trials: Floats
    correct: Floats

    @classmethod
    def of(cls, table: pd.DataFrame) -> Counts:
        """Return the totals of a table with the columns `trials` and `correct`, and some or all of the conditions."""
        sizes = [len(levels) if name in table else 1 for name, levels in CONDITIONS.items()]
        places = [
            _places(table[name], levels) if name in table else np.zeros(len(table), np.intp)
            for name, levels in _LEVELS.items()
        ]
        cells, count = np.ravel_multi_index(places, sizes), int(np.prod(sizes))
        trials, correct = (np.bincount(cells, table[name].to_numpy(float), count) for name in ("trials", "correct"))
        return cls(trials.astype(float).reshape(sizes), correct.astype(float).reshape(sizes))

    @property
    def met(self) -> Flags:
        return self.trials > 0

    @property
    def errors(self) -> Floats:
        """Return each cell's error rate, or NaN. Rounding keeps the last bits of a sum from making a pattern."""
        with np.errstate(invalid="ignore"):
            return (1 - self.correct / self.trials).round(12)

    def within(self, cells: Flags) -> Counts:
        """Return the counts in those cells alone. An axis of length 1 in `cells` holds for all of its levels."""
        return Counts(self.trials * cells, self.correct * cells)

    def pooled_like(self, cells: Flags) -> Counts:
        """Return the counts added up along each axis that `cells` does not tell apart."""
        axes = tuple(axis for axis, size in enumerate(cells.shape) if size == 1)
        return Counts(self.trials.sum(axes, keepdims=True), self.correct.sum(axes, keepdims=True))

    def by_shape(self) -> Counts:
        return Counts(self.trials.sum((1, 2)), self.correct.sum((1, 2)))

    def frame(self) -> pd.DataFrame:
        """Return a row for each cell that was met, with the conditions that are told apart."""
        axes = zip(CONDITIONS.items(), np.nonzero(self.met), self.trials.shape, strict=True)
        conditions = {name: np.array(levels)[places] for (name, levels), places, size in axes if size > 1}
        return pd.DataFrame(conditions | {"trials": self.trials[self.met], "correct": self.correct[self.met]})


def _places(column: pd.Series, levels: pd.Index) -> Indices:
    """Return each row's place among the levels. Each label is looked up once, since there may be a million rows."""
    codes, labels = column.array.factorize(use_na_sentinel=False)
    places: Indices = levels.get_indexer(labels.to_numpy(object))[codes]
    return places


@lru_cache(maxsize=64)
def counts_of(group: Group) -> Counts:
    """Return a group's counts, cached because every subject meets the same groups."""
    return Counts.of(group.trials)
