"""A trial is a pair of images. This module finds those that are admissible, and their mean similarity."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from bench.api.arrays import Flags, Floats, Indices
from bench_numerosity.design import COUNTS, PAIRINGS

_FEW_IMAGES = 400
_CHUNK = 100


def admissible(images: pd.DataFrame) -> Flags:
    """Return which of a few images of one set may be compared, as a matrix."""
    allowed = ~np.eye(len(images), dtype=bool)
    for column, same in PAIRINGS[images["pairing"].iloc[0]].items():
        codes = images[column].factorize()[0]
        allowed &= (codes[:, None] == codes) == same
    return allowed


def mean_similarity(unit: Floats, images: pd.DataFrame, weights: Floats) -> tuple[Floats, Floats]:
    """Return one set's mean cosine between each two counts, and the weight of the pairs behind it.

    Both are resamples x 9 x 9, one for each row of `weights`. A pair weighs the product of its images' weights, and
    no image meets itself. The mean is NaN where no pair is left.
    """
    counts = images["count"].to_numpy()
    cosines, pairs = np.zeros((2, len(weights), len(COUNTS), len(COUNTS)))
    for sign, group in _signed_groups(images):
        cosines += sign * _pair_sums(unit[group], counts[group], weights[:, group])
        pairs += sign * _pair_sums(np.ones((len(group), 1)), counts[group], weights[:, group])
    pairs[pairs < 0.5] = 0  # No pair weighs less than 1: this is what rounding left of the subtractions.
    return cosines / np.where(pairs > 0, pairs, np.nan), pairs


def _signed_groups(images: pd.DataFrame) -> Iterator[tuple[int, Indices]]:
    """Yield groups whose pairs add up to the admissible ones: those that differ are all, less those that agree."""
    rule = PAIRINGS[images["pairing"].iloc[0]]
    choices = [[(1, [column])] if same else [(1, []), (-1, [column])] for column, same in rule.items()]
    for choice in product(*choices):
        sign = int(np.prod([factor for factor, _ in choice]))
        columns = [column for _, chosen in choice for column in chosen]
        for group in images.groupby(columns).indices.values() if columns else [np.arange(len(images))]:
            yield sign, group


def _pair_sums(vectors: Floats, counts: Indices, weights: Floats) -> Floats:
    """Return the weighted sum of dot products between distinct images by their counts, from sums of vectors."""
    if len(vectors) < min(_FEW_IMAGES, vectors.shape[1]):
        # A few vectors span few dimensions, and rotating into them keeps every dot product.
        vectors = np.asarray(np.linalg.qr(vectors.T, mode="r")).T
    members = counts[:, None] == COUNTS
    by_count = [(weights[:, member], vectors[member]) for member in members.T]
    total = np.empty((len(weights), len(COUNTS), len(COUNTS)))
    for start in range(0, len(weights), _CHUNK):
        sums = np.stack([w[start : start + _CHUNK] @ v for w, v in by_count], axis=1)
        total[start : start + _CHUNK] = sums @ sums.transpose(0, 2, 1)
    total[:, COUNTS - 1, COUNTS - 1] -= (weights**2 * (vectors**2).sum(axis=1)) @ members
    return total
