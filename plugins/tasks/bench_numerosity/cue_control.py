"""Does similarity follow Weber's law, and does that survive the other cues?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench.api.arrays import Floats, Indices
from bench.api.responses import TIE

ALL_PAIRS_UP_TO = 750
"""Past so many images, each is paired within a random block, so that the cost stays linear."""
SMALLEST_BLOCK = 64
LEAST_CEILING = 0.25
"""Below this the cues explain 94% of the number term, and dividing by what is left would magnify noise."""


@dataclass(frozen=True)
class CueControl:
    """Each measure has a value for each row of weights, which is NaN where it is undefined."""

    weber_r: Floats
    beyond_cues_r: Floats
    ceiling: Floats
    """The number term itself reaches this r with its residual."""
    pairs: int


def control_cues(
    unit: Floats, images: pd.DataFrame, weights: Floats, *, cues: Sequence[str], rng: np.random.Generator
) -> CueControl:
    """Pairs are ranked once. Each row of `weights` then weighs a pair by the product of its images' weights."""
    shuffled = rng.permutation(len(unit))
    first, second, similarity = _pairs(unit[shuffled])
    terms = [images[column].to_numpy(dtype=np.float64)[shuffled] for column in ("count", *cues)]
    ratios = [np.log(np.maximum(term[first], term[second]) / np.minimum(term[first], term[second])) for term in terms]
    ranked = np.column_stack([ranks(values) for values in (similarity, -ratios[0], *ratios[1:])])
    covariance = _covariances(ranked, first, weights=weights[:, shuffled])

    with_cues, among_cues = covariance[:, :2, 2:], covariance[:, 2:, 2:]
    explained = with_cues @ np.linalg.pinv(among_cues, rtol=1e-10, hermitian=True) @ with_cues.transpose(0, 2, 1)
    left = covariance[:, :2, :2] - explained
    spread, number_spread = (
        np.sqrt(np.where(covariance[:, k, k] > 1e-12, covariance[:, k, k], np.nan)) for k in (0, 1)
    )
    residual_spread = np.sqrt(np.maximum(left[:, 1, 1], 0))
    ceiling = residual_spread / number_spread
    with_residual = left[:, 0, 1] / (spread * np.where(ceiling >= LEAST_CEILING, residual_spread, np.nan))
    weber_r = np.clip(covariance[:, 0, 1] / (spread * number_spread), -1, 1)
    return CueControl(weber_r, with_residual / ceiling, ceiling, len(first))


def ranks(values: Floats) -> Floats:
    """Return mid-ranks from -0.5 to 0.5, where values within `TIE` of the lowest in their run tie."""
    order = np.argsort(values)
    ordered = values[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > TIE)
    ends = np.append(starts[1:], len(values))
    # Many distinct values can lie each within TIE of the next. Such a run is cut, or it would all count as one tie.
    anchors = np.repeat(ordered[starts], ends - starts)
    steps = np.floor((ordered - anchors) / TIE)
    starts = np.flatnonzero((np.diff(anchors, prepend=-np.inf) > 0) | (np.diff(steps, prepend=0) > 0))
    ends = np.append(starts[1:], len(values))
    ranked = np.empty(len(values))
    ranked[order] = np.repeat((starts + ends) / 2, ends - starts) / len(values) - 0.5
    return ranked


def _pairs(unit: Floats) -> tuple[Indices, Indices, Floats]:
    """Return both images of each pair, and their cosine. An image is paired with those after it in its block."""
    size = max(SMALLEST_BLOCK, ALL_PAIRS_UP_TO**2 // len(unit))
    parts = []
    for block in np.array_split(np.arange(len(unit)), -(-len(unit) // size)):
        vectors, (i, j) = unit[block], np.triu_indices(len(block), 1)
        parts.append((block[i], block[j], (vectors @ vectors.T)[i, j]))
    first, second, similarity = (np.concatenate(part) for part in zip(*parts, strict=True))
    return first, second, similarity


def _covariances(columns: Floats, first: Indices, *, weights: Floats) -> Floats:
    """Return the covariance matrix of the pairs' columns under each row of image weights."""
    by_image = np.ascontiguousarray(weights.T)
    rows, others = np.triu_indices(columns.shape[1] + 1)
    sums = np.zeros((len(rows), len(weights)))
    terms = np.column_stack([np.ones(len(columns)), columns])
    # An image's partners lie side by side, so their weights need no copy.
    for image, start, count in zip(*np.unique(first, return_index=True, return_counts=True), strict=True):
        its_pairs, partners = terms[start : start + count], by_image[image + 1 : image + 1 + count]
        sums += (its_pairs[:, rows] * its_pairs[:, others]).T @ partners * by_image[image]
    moments = np.empty((len(weights), columns.shape[1] + 1, columns.shape[1] + 1))
    moments[:, rows, others] = moments[:, others, rows] = (sums / sums[0]).T
    means = moments[:, 0, 1:]
    covariances: Floats = moments[:, 1:, 1:] - means[:, :, None] * means[:, None, :]
    return covariances
