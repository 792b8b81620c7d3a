"""The test of transfer uses quadrilaterals of the same kinds as the task's, but of other proportions."""

from collections.abc import Callable
from functools import cache
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray
from shapely import Polygon

from bench.api.arrays import Floats
from bench_oddball.drawing import UNIT
from bench_oddball.shapes import DEVIATION, Vertices, mean_distance, references, variants

Kind = Callable[[float, float, complex, complex], tuple[complex, complex, complex]]

APART = 0.05
"""A shape keeps this Procrustes distance from every test variant: half the least from a reference to its deviant."""
LARGEST_SCALE = 1.15


def _mirrored_origin(start: complex, end: complex) -> complex:
    along = end - start
    return start - along * (start / along).conjugate()


# Points are x + iy with y down, the top-left vertex is 0 and the left side has length 1. From the lengths of the top
# and bottom sides and the directions of the left and bottom ones, each kind gives the other three vertices.
# All squares are alike, so there is no other square.
KINDS: dict[str, Kind] = {
    "rectangle": lambda top, bottom, left, slope: (top, top + 1j, 1j),
    "isosceles trapezoid": lambda top, bottom, left, slope: (top, top - left.conjugate(), left),
    "parallelogram": lambda top, bottom, left, slope: (top, top + left, left),
    "rhombus": lambda top, bottom, left, slope: (1, 1 + left, left),
    "kite": lambda top, bottom, left, slope: (top, _mirrored_origin(top, left), left),
    "right kite": lambda top, bottom, left, slope: (top, _mirrored_origin(top, 1j), 1j),
    "hinge": lambda top, bottom, left, slope: (top, left + top * slope, left),
    "right hinge": lambda top, bottom, left, slope: (top, 1j + top * slope, 1j),
    "trapezoid": lambda top, bottom, left, slope: (top, left + bottom, left),
    "irregular": lambda top, bottom, left, slope: (top, left + bottom * slope, left),
}


def other_shapes(count: int, rng: np.random.Generator) -> list[Vertices]:
    """Return `count` references, of each kind in turn. No variant of theirs is near any of the task's 55."""
    return [_sample(kind, rng) for kind in islice(cycle(KINDS.values()), count)]


def _sample(kind: Kind, rng: np.random.Generator) -> Vertices:
    size = mean_distance(references()["square"])
    while True:
        top, bottom = np.exp(rng.uniform(-1.1, 1.1, 2))
        left, slope = np.exp(1j * np.radians([rng.uniform(30, 150), rng.uniform(-40, 40)]))
        points = np.array([0, *kind(top, bottom, left, slope)])
        shape = np.column_stack([points.real, points.imag])
        shape *= size / mean_distance(shape)
        if _is_usable(shape) and distance_to_task(variants(shape)).min() >= APART:
            return shape


def _is_usable(shape: Vertices) -> bool:
    """Return whether a shape is convex with four plain corners, and its deviants are simple and fit the frame."""
    sides = (np.roll(shape, -1, axis=0) - shape) @ np.array([1, 1j])
    turns = np.angle(sides / np.roll(sides, 1), deg=True)
    if turns.min() < 20 or turns.max() > 160 or abs(sides[2]) < 1.5 * DEVIATION * mean_distance(shape):
        return False
    every = variants(shape)
    reach = np.linalg.norm(every - every.mean(axis=1, keepdims=True), axis=2).max()
    return bool(reach * LARGEST_SCALE * UNIT < 0.5) and all(Polygon(variant).is_valid for variant in every)


def _normalised(shapes: Vertices) -> NDArray[np.complex128]:
    points = (shapes - shapes.mean(axis=1, keepdims=True)) @ np.array([1, 1j])
    unit: NDArray[np.complex128] = points / np.linalg.norm(points, axis=1, keepdims=True)
    return unit


@cache
def _task_shapes() -> NDArray[np.complex128]:
    shapes = _normalised(np.concatenate([variants(reference) for reference in references().values()]))
    return np.concatenate([np.roll(s, start, axis=1) for s in (shapes, shapes[:, ::-1].conj()) for start in range(4)])


def distance_to_task(shapes: Vertices) -> Floats:
    """Return each shape's Procrustes distance to the nearest test variant, at any size, rotation or mirroring."""
    fit = np.abs(_normalised(shapes) @ _task_shapes().conj().T).max(axis=1)
    distances: Floats = np.sqrt(np.maximum(1 - fit**2, 0))
    return distances
