"""A model as a task sees it: a subject that gives embeddings and choices."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bench.api.errors import BenchError
from bench.api.model import Decision

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

TIE = 1e-12
ODD_ONE_OUT = "odd_one_out"
MATCH_TO_SAMPLE = "match_to_sample"
_MOST_IMAGES = 2048  # in one similarity matrix, so that cost grows with the trials and not with the pool squared


def share_credit(scores: ArrayLike) -> Floats:
    """Each option's share of a trial's choice: the best score wins, and ties share equally."""
    values = np.asarray(scores, dtype=np.float64)
    best = values >= values.max(axis=-1, keepdims=True) - TIE
    shares: Floats = best / best.sum(axis=-1, keepdims=True)
    return shares


class Subject:
    """`features` has one row for each image of the task's pool."""

    def __init__(self, features: ArrayLike, decisions: Mapping[str, Decision] | None = None) -> None:
        self.features = np.asarray(features, dtype=np.float32)
        self.decisions = decisions or {}
        if not np.isfinite(self.features).all():
            raise BenchError("The model's features are not finite (NaN or infinity).")

    @cached_property
    def unit(self) -> Floats:
        """The features at length 1, in float64. A zero vector stays zero."""
        features = self.features.astype(np.float64)
        length = np.linalg.norm(features, axis=1, keepdims=True)
        features /= np.where(length > 0, length, 1)
        return features

    @property
    def has_memory(self) -> bool:
        """Whether a delay can change its choice in match to sample."""
        return MATCH_TO_SAMPLE in self.decisions

    def similarity(self, rows: ArrayLike, columns: ArrayLike | None = None) -> Floats:
        """The cosines between two lists of images, or within one."""
        left = self.unit[np.asarray(rows)]
        cosines: Floats = left @ (left if columns is None else self.unit[np.asarray(columns)]).T
        return cosines

    def odd_one_out(self, trials: ArrayLike) -> Floats:
        """Each position's share of the choice (trials x positions). By default: the lowest mean cosine."""
        shown = np.asarray(trials, dtype=np.intp)
        if ODD_ONE_OUT in self.decisions:
            return self._own(ODD_ONE_OUT, shown.shape, shown)
        return share_credit(-self._mean_cosine(shown, None))

    def match_to_sample(self, samples: ArrayLike, options: ArrayLike, delay: int = 0) -> Floats:
        """Each option's share of the choice (trials x options). By default: the highest cosine to the sample."""
        first, shown = np.asarray(samples, dtype=np.intp), np.asarray(options, dtype=np.intp)
        if self.has_memory:
            return self._own(MATCH_TO_SAMPLE, shown.shape, first, shown, delay)
        return share_credit(self._mean_cosine(shown, first))

    def _mean_cosine(self, shown: Indices, samples: Indices | None) -> Floats:
        """Each shown image's cosine to its trial's sample, or else its mean cosine to the others shown."""
        present = np.zeros(len(self.features), dtype=bool)
        present[shown] = True
        if samples is not None:
            present[samples] = True
        if present.sum() > _MOST_IMAGES and len(shown) > 1:
            halves = np.array_split(np.arange(len(shown)), 2)
            return np.concatenate(
                [self._mean_cosine(shown[h], None if samples is None else samples[h]) for h in halves]
            )
        cosines, place = self.similarity(np.flatnonzero(present)), np.cumsum(present) - 1
        local = place[shown]
        if samples is not None:
            to_sample: Floats = cosines[place[samples][:, None], local]
            return to_sample
        total = np.zeros(shown.T.shape)
        columns = np.ascontiguousarray(local.T)
        for a, b in zip(*np.triu_indices(shown.shape[1], 1), strict=True):
            pair = cosines[columns[a], columns[b]]
            total[a] += pair
            total[b] += pair
        mean: Floats = total.T / (shown.shape[1] - 1)
        return mean

    def _own(self, paradigm: str, shape: tuple[int, ...], *trials: object) -> Floats:
        decision = self.decisions[paradigm]
        scores = np.asarray(decision.choose(self.features, *trials), dtype=np.float64)
        if scores.shape != shape or not np.isfinite(scores).all():
            raise BenchError(f"The decision '{decision.name}' must give finite scores of shape {shape}.")
        return share_credit(scores)
