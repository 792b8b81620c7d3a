"""This module gives the 11 quadrilaterals and their deviants.

Vertices are in screen coordinates (y down), in the order top left, top right, bottom right, bottom left.
"""

import csv
from functools import cache

import numpy as np

from bench.api.arrays import Floats
from bench_oddball.design import DATA, VARIANTS

Vertices = Floats

DEVIATION = 0.3
"""The bottom-right vertex moves by this share of the mean distance between vertices."""


@cache
def references() -> dict[str, Vertices]:
    """Return each shape's vertices, from the most regular shape to the least."""
    with (DATA / "oddball_shapes.csv").open(encoding="utf-8") as file:
        return {
            row["shape"]: np.array(
                [[0, 0], [row["tr_x"], 0], [row["br_x"], row["br_y"]], [row["bl_x"], row["bl_y"]]], dtype=np.float64
            )
            for row in csv.DictReader(file)
        }


def mean_distance(vertices: Vertices) -> float:
    first, second = np.triu_indices(4, 1)
    return float(np.linalg.norm(vertices[first] - vertices[second], axis=1).mean())


def turn(points: Vertices, radians: float) -> Vertices:
    """Return the points turned about the origin, clockwise on screen."""
    cos, sin = np.cos(radians), np.sin(radians)
    return np.stack([cos * points[..., 0] - sin * points[..., 1], sin * points[..., 0] + cos * points[..., 1]], -1)


def variants(reference: Vertices) -> Vertices:
    """Return the reference and its four deviants (5 x 4 x 2), in the order of `VARIANTS`."""
    shift = DEVIATION * mean_distance(reference)
    edge = reference[2] - reference[3]
    length = np.linalg.norm(edge)
    angle = 2 * np.arcsin(shift / (2 * length))  # The shift is the chord.
    edges = [edge * (1 - shift / length), edge * (1 + shift / length), turn(edge, -angle), turn(edge, angle)]
    shapes = np.repeat(reference[None], len(VARIANTS), axis=0)
    shapes[1:, 2] = reference[3] + edges
    return shapes
