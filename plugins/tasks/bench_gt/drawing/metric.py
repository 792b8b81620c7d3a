"""The metric properties are distances, middles and proportions."""

import numpy as np
from numpy.typing import ArrayLike

from bench_gt.drawing.panel import Panel, Rng, recipe
from bench_gt.drawing.shapes import closed, ellipse, points, polar, segment


@recipe(size=None)
def distance(rng: Rng, odd: bool) -> Panel:
    # The far dot enlarges the box, so a slightly shorter segment shares that difference with the ink.
    length = rng.uniform(0.4, 0.85) - (0.015 if odd else 0)
    return Panel(lines=(segment(length),), dots=(points(0, 0.21 if odd else 0.07),)).spun(rng)


def _row(rng: Rng, gaps: ArrayLike) -> Panel:
    return Panel(dots=tuple(polar(np.cumsum(np.append(0, gaps)), 0))).spun(rng)


@recipe(size=(0.42, 0.74))
def equidistance(rng: Rng, odd: bool) -> Panel:
    return _row(rng, (1, 1, 2) if odd else (1, 1, 1))


@recipe(size=(0.64, 0.84))
def increasing_distance(rng: Rng, odd: bool) -> Panel:
    return _row(rng, (1, 4, 2) if odd else (1, 2, 4))


@recipe(size=(0.4, 0.75))
def center_of_circle(rng: Rng, odd: bool) -> Panel:
    return Panel(fills=(ellipse(),), light_dots=(points(rng.uniform(0.33, 0.42) if odd else 0, 0),)).spun(rng)


@recipe(size=(0.6, 0.84))
def center_of_quadrilateral(rng: Rng, odd: bool) -> Panel:
    """Build the figure from its diagonals, which cross at the origin."""
    while True:
        angle = rng.uniform(60, 90)
        outline = polar(rng.uniform(0.6, 1, 4), [0, angle, 180, 180 + angle])
        ring = closed(outline)
        astray = (ring[:-1] + ring[1:])[rng.integers(4)] / 2 * rng.uniform(0.6, 0.7)
        if np.hypot(*astray) > 0.38:
            return Panel(fills=(outline,), light_dots=(astray if odd else points(0, 0),)).spun(rng)


def _divided(share: float) -> Panel:
    return Panel(lines=(segment(),), dots=(points(share - 0.5, 0),))


@recipe(size=(0.42, 0.8))
def middle_of_segment(rng: Rng, odd: bool) -> Panel:
    return _divided(rng.uniform(0.3, 0.36) if odd else 0.5).spun(rng)


@recipe()
def fixed_proportion(rng: Rng, odd: bool) -> Panel:
    return _divided(1 / 6 if odd else 1 / 3)
