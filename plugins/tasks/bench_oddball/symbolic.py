"""The symbolic model of Sablé-Meyer et al. (2021) has 22 bits of geometric regularity."""

from functools import cache

import numpy as np

from bench.api.arrays import Flags, Floats
from bench_oddball.shapes import Vertices, references, variants

TOLERANCE = 0.125
"""The tolerance is a share of a ratio of lengths, or of 90 degrees."""
_FIRST, _SECOND = np.triu_indices(4, 1)


def bits(vertices: Vertices) -> Flags:
    """Return 4 bits for right angles, and then 6 each for pairs of parallel sides, equal sides and equal angles."""
    sides = np.roll(vertices, -1, axis=0) - vertices
    lengths = np.linalg.norm(sides, axis=1)
    headings = np.degrees(np.arctan2(sides[:, 1], sides[:, 0]))
    angles = (180 - (headings - np.roll(headings, 1))) % 360
    if angles.sum() > 720:  # The vertices run the other way round.
        angles = 360 - angles
    slant = np.abs((headings[_FIRST] - headings[_SECOND] + 90) % 180 - 90)
    ratios = np.maximum(lengths[_FIRST] / lengths[_SECOND], lengths[_SECOND] / lengths[_FIRST])
    slack = 90 * TOLERANCE
    return np.concatenate(
        [
            np.abs(angles - 90) < slack,
            slant < slack,
            ratios - 1 < TOLERANCE,
            np.abs(angles[_FIRST] - angles[_SECOND]) < slack,
        ]
    )


@cache
def ease() -> Floats:
    """Return for each shape the mean L1 distance from its reference's bits to its deviants'."""
    coded = np.array([[bits(shape) for shape in variants(reference)] for reference in references().values()])
    distances: Floats = (coded[:, 1:] != coded[:, :1]).sum(axis=2).mean(axis=1)
    return distances
