"""The number line comes from multidimensional scaling in one dimension."""

import numpy as np

from bench.api.arrays import Floats
from bench.api.stats import FLAT, pearson
from bench_numerosity.design import COUNTS, LARGER, SMALLER

_TIE = 1e-6
"""Positions closer than this share of the line are one place."""


def positions(similarity: Floats) -> Floats:
    """Return each count's place from 0 to 1 for each 9 x 9 matrix of mean cosines, or NaN if all are equally near.

    The distance is that between the counts' mean vectors. One minus the cosine would add the scatter within counts to
    every distance, and that straightens a logarithmic line.
    """
    within = np.diagonal(similarity, axis1=1, axis2=2)
    squared = np.maximum(within[:, :, None] + within[:, None, :] - 2 * similarity, 0)
    line = scale(np.sqrt(squared))
    line *= np.where(line @ (COUNTS - COUNTS.mean()) < 0, -1, 1)[:, None]
    length = np.where(squared[:, SMALLER - 1, LARGER - 1].std(axis=1) > FLAT, np.ptp(line, axis=1), np.nan)
    placed: Floats = (line - line.min(axis=1, keepdims=True)) / length[:, None]
    return placed


def scale(distances: Floats) -> Floats:
    """Run SMACOF on a stack of matrices. One dimension is full of local minima, so it starts from classical MDS."""
    centring = np.eye(distances.shape[-1]) - 1 / distances.shape[-1]
    line: Floats = np.linalg.eigh(-centring @ distances**2 @ centring)[1][..., -1]
    for _ in range(100):
        line, before = (distances * _sides(line)).mean(axis=2), line
        if np.array_equal(line, before):
            break
    return line


def fits(line: Floats) -> dict[str, Floats]:
    """Return how well each line follows the numbers, their logarithms, and their order."""
    return {
        "line_linear_r2": pearson(line, COUNTS) ** 2,
        "line_log_r2": pearson(line, np.log(COUNTS)) ** 2,
        "line_order_r": pearson(_sides(line).sum(axis=2), COUNTS),
    }


def _sides(line: Floats) -> Floats:
    """Return 1 where a point lies right of another, and -1 where left. A row's sum is its rank, but for scale."""
    apart = line[:, :, None] - line[:, None, :]
    sides: Floats = np.sign(apart) * (np.abs(apart) > _TIE * np.ptp(line, axis=1)[:, None, None])
    return sides
