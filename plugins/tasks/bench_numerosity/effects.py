"""The distance, size and ratio effects come from the mean similarity of the 36 number pairs (the last axis)."""

import numpy as np

from bench.api.arrays import Floats
from bench.api.stats import FLAT, pearson
from bench_numerosity.design import LARGER, SMALLER

DISTANCE = LARGER - SMALLER
SIZE = (LARGER + SMALLER) / 2
RATIO = LARGER / SMALLER

_RATES = np.geomspace(1e-4, 200, 1200)
"""These values of b run from a straight line to a step after the smallest ratio."""


def distance_r(similarity: Floats) -> Floats:
    return pearson(similarity, DISTANCE)


def size_r(similarity: Floats) -> Floats:
    return pearson(similarity, SIZE)


def ratio_r(similarity: Floats) -> Floats:
    """Return the highest r with exp(-b·ratio) for any b > 0. Given b, fitting a·exp(-b·ratio) + c is linear."""
    curves = np.exp(-_RATES[:, None] * (RATIO - RATIO.min()))
    curves -= curves.mean(axis=1, keepdims=True)
    curves /= np.linalg.norm(curves, axis=1, keepdims=True)
    centred = similarity - similarity.mean(axis=-1, keepdims=True)
    length = np.where(centred.std(axis=-1) > FLAT, np.linalg.norm(centred, axis=-1), np.nan)
    r: Floats = np.clip((centred @ curves.T).max(axis=-1) / length, -1, 1)
    return r


def ratio_r2(r: Floats) -> Floats:
    """Return R² of the fit with a > 0, from `ratio_r`. For a negative r the best curve allowed is flat, and R² is 0."""
    return np.maximum(r, 0) ** 2
