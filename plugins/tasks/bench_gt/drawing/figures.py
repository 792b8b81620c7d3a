"""The geometrical figures are polygons, the circle and convex shapes."""

import numpy as np

from bench_gt.drawing import shapes
from bench_gt.drawing.panel import Panel, Points, Rng, recipe
from bench_gt.drawing.shapes import points, polar


def _filled(rng: Rng, outline: Points) -> Panel:
    return Panel(fills=(outline,)).spun(rng)


def _has_clear_corners(outline: Points) -> bool:
    """Return whether no corner is so flat, and no side so short, that a viewer could miss it."""
    angles, sides = shapes.corners(outline), np.hypot(*np.diff(shapes.closed(outline), axis=0).T)
    return bool(angles.min() > 32 and angles.max() < 138 and sides.min() > 0.33 * sides.max())


@recipe()
def quadrilateral(rng: Rng, odd: bool) -> Panel:
    while True:
        aspect = rng.uniform(0.8, 1) if odd else rng.uniform(0.4, 0.9)
        outline = polar(1, shapes.around(rng, 3 if odd else 4) + rng.uniform(0, 360)) * (1, aspect)
        if _has_clear_corners(outline):
            return _filled(rng, outline)


def _tapered(rng: Rng, tilt: float) -> Points:
    """Return a quadrilateral whose legs converge, and whose top lies at `tilt` degrees to its base."""
    while True:
        top = shapes.segment(rng.uniform(0.4, 0.7), tilt) + points(rng.uniform(-0.3, 0.3), rng.uniform(0.4, 0.9))
        outline = np.vstack([shapes.segment(), top[::-1]])
        if _has_clear_corners(outline) and shapes.corners(outline)[:2].sum() < 155:
            return outline


@recipe()
def trapezoid(rng: Rng, odd: bool) -> Panel:
    return _filled(rng, _tapered(rng, rng.uniform(24, 34) if odd else 0))


@recipe()
def parallelogram(rng: Rng, odd: bool) -> Panel:
    return _filled(rng, _tapered(rng, 0) if odd else shapes.parallelogram(rng.uniform(0.55, 0.9), rng.uniform(55, 72)))


@recipe(size=(0.42, 0.8))
def rectangle(rng: Rng, odd: bool) -> Panel:
    if odd:
        return _filled(rng, shapes.parallelogram(1 / rng.uniform(1.3, 2), rng.uniform(58, 68)))
    return _filled(rng, shapes.parallelogram(1 / rng.uniform(1.3, 2)))


@recipe(size=(0.34, 0.82))
def square(rng: Rng, odd: bool) -> Panel:
    return _filled(rng, shapes.parallelogram(rng.uniform(1.4, 1.55) if odd else 1))


@recipe(size=(0.36, 0.78))
def equilateral_triangle(rng: Rng, odd: bool) -> Panel:
    return _filled(rng, shapes.triangle(rng.uniform(0.95, 1), rng.uniform(38, 42)) if odd else shapes.triangle(1, 60))


@recipe(size=(0.42, 0.84))
def right_triangle(rng: Rng, odd: bool) -> Panel:
    outline = shapes.triangle(1 / rng.uniform(1.25, 2.2), rng.uniform(120, 135) if odd else 90)
    return Panel(lines=(shapes.closed(outline),)).spun(rng)


@recipe(size=(0.3, 0.68))
def circle(rng: Rng, odd: bool) -> Panel:
    return _filled(rng, shapes.ellipse(rng.uniform(1.45, 1.7) if odd else 1))


@recipe(size=(0.42, 0.8))
def convex_shape(rng: Rng, odd: bool) -> Panel:
    """Return points on an ellipse, rounded off. In an odd panel one of them is pushed in."""
    count = int(rng.integers(4, 8))
    outline = polar(1, shapes.around(rng, count))
    if odd:
        outline = np.vstack([points((0.9, -0.5), (rng.uniform(-0.15, 0.1), 0), (0.9, 0.5)), outline])
        outline = np.vstack([outline[:3], outline[3:][outline[3:, 0] < 0.75]])
    stretched = Panel(fills=(shapes.rounded(outline, 4),)).spun(rng)
    squash = rng.uniform(0.7, 1) if odd else rng.uniform(0.4, 0.9)
    return stretched.mapped(lambda outline: outline * (1, squash)).spun(rng)
