"""A subject is whoever answers trials."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from bench.api.arrays import Floats, Indices, Vectors
from bench.api.errors import BenchError
from bench.api.responses import Responses, share_credit
from bench.api.trials import MATCH_TO_SAMPLE, ODD_ONE_OUT, Trials

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from bench.api.model import Decision
    from bench.api.stimuli import Stimuli

_MOST_IMAGES = 6000  # in one matrix of similarities
_PAIRS_A_PRODUCT = 200  # Comparing one pair by itself takes as long as this many in a matrix.
_MOST_TRIALS = 100_000  # in one call of a decision
DISTANCES = ("cosine", "correlation", "euclidean")


class Subject:
    """A subject with `features`, a row for each image, chooses by the cosine rule or by its own `decisions`.

    A subject that has no embeddings is a subclass with its own `respond`.
    """

    decisions: Mapping[str, Decision] = {}
    distance = "cosine"
    has_compared = False
    """This records whether a task has asked for similarities, and so whether `distance` made a difference."""
    _features: Vectors | None = None

    def __init__(
        self,
        features: ArrayLike | None = None,
        decisions: Mapping[str, Decision] | None = None,
        distance: str = "cosine",
    ) -> None:
        self.decisions, self.distance = decisions or {}, distance
        if features is not None:
            self._features = np.asarray(features, dtype=np.float32)
            if not np.isfinite(self._features).all():
                raise BenchError("The model's features are not finite (NaN or infinity).")

    def respond(self, trials: Trials, stimuli: Stimuli) -> Responses:
        """Return one response for each trial, in their order. `stimuli.image(index)` gives a picture."""
        scores = np.empty(trials.options.shape, order="F")  # By columns, each trial's best is found far sooner.
        delays = np.zeros(len(trials), dtype=np.intp) if trials.delays is None else trials.delays
        for delay in np.flatnonzero(np.bincount(delays)).tolist():
            at_delay = np.flatnonzero(delays == delay)
            for rows in np.split(at_delay, range(_MOST_TRIALS, len(at_delay), _MOST_TRIALS)):
                samples = None if trials.samples is None else trials.samples[rows]
                scores[rows] = self._scores(trials.paradigm, trials.options[rows], samples=samples, delay=delay)
        return Responses.from_scores(trials, scores)

    def identify(self, trials: Trials, stimuli: Stimuli) -> Mapping[str, str]:
        """Return what stands behind the subject's name now, if that can change, as the model on a server can.

        Answers that differ in this never make one result. The subject may answer these catch trials to find out.
        """
        return {}

    def expect(self, blocks: Mapping[str, Sequence[tuple[Trials, Stimuli]]]) -> int | None:
        """Take note of all that is about to be asked, by task, and return how many paid requests that will take."""
        return None

    def wording(self, trials: Trials) -> str:
        """Return the prompt with which these trials are put to the subject."""
        return trials.instruction

    @property
    def has_embeddings(self) -> bool:
        return self._features is not None

    @property
    def has_memory(self) -> bool:
        """Return whether a delay can change the subject's choice in match to sample."""
        return MATCH_TO_SAMPLE in self.decisions

    @property
    def features(self) -> Vectors:
        if self._features is None:
            raise BenchError("This subject has no embeddings.")
        return self._features

    @cached_property
    def unit(self) -> Floats:
        """Return vectors of length 1 whose dot products say how alike the images are. A zero vector stays zero.

        They are the features themselves, centred first under the correlation distance. Under the Euclidean distance,
        their dot products fall in step with it, to within 0.1%.
        """
        self.has_compared = True
        if self.distance == "euclidean":
            if len(self.features) > _MOST_IMAGES:
                raise BenchError(f"This task takes --distance euclidean for up to {_MOST_IMAGES:,} images.")
            # Distances are no dot products, but exp(-distance / 500) is one, and is all but linear from 0 to 1.
            values, vectors = np.linalg.eigh(np.exp((self.similarity(range(len(self.features))) - 1) / 500))
            factors: Floats = vectors * np.sqrt(values.clip(0))
            return factors
        features = self.features.astype(np.float64)
        if self.distance == "correlation":
            features -= features.mean(axis=1, keepdims=True)
        length = np.linalg.norm(features, axis=1, keepdims=True)
        features /= np.where(length > 0, length, 1)
        return features

    @cached_property
    def _within_a_ball(self) -> Floats:
        """Return the features, moved and scaled so that no two lie further apart than 1."""
        features = self.features - self.features.mean(axis=0, dtype=np.float64)
        scaled: Floats = features / (2 * np.linalg.norm(features, axis=1).max() or 1)
        return scaled

    def similarity(self, rows: ArrayLike, columns: ArrayLike | None = None) -> Floats:
        """Return how alike two lists of images are, or those of one: their cosines, or 1 less another `distance`.

        Euclidean distances are first scaled, so that no two images of the pool lie more than 1 apart.
        """
        self.has_compared, is_euclidean = True, self.distance == "euclidean"
        vectors = self._within_a_ball if is_euclidean else self.unit
        left = vectors[np.asarray(rows)]
        right = left if columns is None else vectors[np.asarray(columns)]
        products: Floats = left @ right.T
        if not is_euclidean:
            return products
        squares = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * products
        return 1 - np.sqrt(np.where(squares > 1e-14, squares, 0))  # The root would magnify what rounding leaves of 0.

    def odd_one_out(self, trials: ArrayLike) -> Floats:
        """Return each position's share of the choice (trials x positions). By default the lowest mean cosine wins."""
        return share_credit(self._scores(ODD_ONE_OUT, np.asarray(trials, dtype=np.intp)))

    def match_to_sample(self, samples: ArrayLike, options: ArrayLike, delay: int = 0) -> Floats:
        """Return each option's share of the choice (trials x options). By default the one nearest the sample wins."""
        first, images = np.asarray(samples, dtype=np.intp), np.asarray(options, dtype=np.intp)
        return share_credit(self._scores(MATCH_TO_SAMPLE, images, samples=first, delay=delay))

    def _scores(self, paradigm: str, images: Indices, *, samples: Indices | None = None, delay: int = 0) -> Floats:
        if decision := self.decisions.get(paradigm):
            arguments = (images,) if samples is None else (samples, images, delay)
            scores = np.asarray(decision.choose(self.features, *arguments), dtype=np.float64)
            if scores.shape != images.shape or not np.isfinite(scores).all():
                raise BenchError(f"The decision '{decision.name}' must give finite scores of shape {images.shape}.")
            return scores
        if paradigm not in (ODD_ONE_OUT, MATCH_TO_SAMPLE):
            raise BenchError(f"The cosine rule has no answer in {paradigm}.")
        return -self._mean_cosine(images, None) if samples is None else self._mean_cosine(images, samples)

    def _mean_cosine(self, options: Indices, samples: Indices | None) -> Floats:
        """Return each option's similarity to its trial's sample, or else its mean similarity to the other options."""
        images = options if samples is None else np.column_stack([options, samples])
        compare, columns = self._comparing(images, pairs=images.size), np.ascontiguousarray(options.T)
        if samples is not None:
            return np.column_stack([compare(samples, column) for column in columns])
        total = np.zeros(columns.shape)
        for a, b in combinations(range(len(columns)), 2):
            pair = compare(columns[a], columns[b])
            total[a] += pair
            total[b] += pair
        mean: Floats = total.T / (len(columns) - 1)
        return mean

    def paired(self, first: Indices, second: Indices) -> Floats:
        """Return the similarity of each image in one list with the one at the same place in the other."""
        return self._comparing(np.concatenate([first, second]), pairs=len(first))(first, second)

    def _comparing(self, images: Indices, *, pairs: int) -> Callable[[Indices, Indices], Floats]:
        """Return a function that compares pairs of those images, at a cost that never grows with the pool squared."""
        present = np.zeros(len(self.features), dtype=bool)
        present[images] = True
        if (count := int(present.sum())) <= _MOST_IMAGES and count**2 <= max(_PAIRS_A_PRODUCT * pairs, 500**2):
            similarities, place = self.similarity(np.flatnonzero(present)), np.cumsum(present) - 1
            return lambda first, second: similarities.take(place[first] * count + place[second])

        def in_blocks(first: Indices, second: Indices) -> Floats:
            blocks = (slice(start, start + 32) for start in range(0, len(first), 32))
            return np.concatenate([self.similarity(first[block], second[block]).diagonal() for block in blocks])

        return in_blocks
