"""Circles, squares and triangles of an exact size are scattered so that none touch."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from bench.api.arrays import Floats
from bench.api.errors import BenchError
from bench_numerosity.design import SIDE

MARGIN = 24
GAP = 16
"""The gap is five pixels at 224, so that neighbours stay apart after resizing."""

_CORNERS = {"square": 4, "triangle": 3}
_SMALL_RADIUS = 32


def radius_for(shape: str, total: str, amount: float) -> float:
    """Return the distance from centre to farthest point at which a shape has this area or circumference."""
    if shape == "circle":
        area, circumference = np.pi, 2 * np.pi
    else:
        corners = _CORNERS[shape]
        area, circumference = corners * np.sin(2 * np.pi / corners) / 2, 2 * corners * np.sin(np.pi / corners)
    return float(np.sqrt(amount / area) if total == "area" else amount / circumference)


def scatter(radii: Sequence[float], rng: np.random.Generator) -> Floats:
    """Return random centres for discs that keep `GAP` from each other and `MARGIN` from the edge."""
    reach = np.asarray(radii)
    order = np.argsort(-reach, kind="stable")
    for _ in range(1000):
        centres = np.zeros((len(reach), 2))
        for done, item in enumerate(order):
            tries = rng.uniform(MARGIN + reach[item], SIDE - MARGIN - reach[item], (64, 2))
            distances = np.linalg.norm(tries[:, None] - centres[order[:done]], axis=-1)
            free = (distances >= reach[order[:done]] + reach[item] + GAP).all(axis=1)
            if not free.any():
                break
            centres[item] = tries[free.argmax()]
        else:
            return centres
    raise BenchError(f"{len(reach)} items of radius up to {reach.max():.0f} px do not fit on the page.")


def draw_shapes(shapes: Sequence[str], radii: Sequence[float], rng: np.random.Generator) -> Image.Image:
    """Draw black shapes on white, each at its own place and angle."""
    page = np.full((SIDE, SIDE), 255, dtype=np.uint8)
    for shape, radius, centre in zip(shapes, radii, scatter(radii, rng), strict=True):
        left, top = corner = np.floor(centre - radius - 1).astype(int)
        side = int(2 * radius) + 4
        ink = _coverage(shape, radius, centre - corner, angle=rng.uniform(0, 2 * np.pi), side=side)
        patch = page[top : top + side, left : left + side]
        np.minimum(patch, np.rint(255 * (1 - ink)).astype(np.uint8), out=patch)
    return Image.fromarray(page)


def _coverage(shape: str, radius: float, centre: Floats, *, angle: float, side: int) -> Floats:
    """Return how much of each pixel the shape covers. Whole pixels would miss a small area by several percent."""
    fine = 4 if radius < _SMALL_RADIUS else 1
    steps = (np.arange(side * fine) + 0.5) / fine
    x, y = steps[None, :] - centre[0], steps[:, None] - centre[1]
    if shape == "circle":
        depth = radius - np.sqrt(x * x + y * y)
    else:
        corners = _CORNERS[shape]
        normals = angle + 2 * np.pi * np.arange(corners) / corners
        depth = radius * np.cos(np.pi / corners) - np.max([x * np.cos(a) + y * np.sin(a) for a in normals], axis=0)
    covered: Floats = np.clip(0.5 + depth * fine, 0, 1).reshape(side, fine, side, fine).mean(axis=(1, 3))
    return covered
