"""A geometrical transformation is shown as a shape beside its image.

A wrong copy has its centroid where the right one would, so that only its pose gives it away.
"""

import numpy as np

from bench_gt.drawing.panel import Panel, Rng, recipe, turn
from bench_gt.drawing.shapes import centred, oblique, points, polar, product_moment, scalene, segment

_ROTATION = -57
_SIZE = (0.62, 0.84)


def _pair(rng: Rng, ratio: float, distance: float) -> Panel:
    """Return a triangle and a scaled copy. A negative `ratio` turns the copy half round."""
    shape = scalene(rng)
    return Panel(fills=(shape, ratio * shape + polar(distance, rng.uniform(0, 360))))


@recipe(size=_SIZE)
def translation(rng: Rng, odd: bool) -> Panel:
    return _pair(rng, -1 if odd else 1, rng.uniform(2.15, 2.5))


@recipe(size=_SIZE)
def homothecy_fixed_orientation(rng: Rng, odd: bool) -> Panel:
    ratio = rng.uniform(0.55, 0.75)
    return _pair(rng, -ratio if odd else ratio, 1 + ratio + rng.uniform(0.15, 0.4))


@recipe(size=(0.55, 0.84))
def homothecy_fixed_size(rng: Rng, odd: bool) -> Panel:
    return _pair(rng, 0.25 if odd else 0.5, rng.uniform(1.62, 1.95))


@recipe(size=_SIZE)
def reflection_horizontal(rng: Rng, odd: bool) -> Panel:
    while True:
        shape = scalene(rng)
        image = shape * (1, -1)
        # A triangle that is nearly its own mirror image would make the odd panel look right.
        if np.linalg.norm(shape[:, None] - image, axis=-1).min(axis=1).max() > 0.65:
            break
    height = np.abs(shape[:, 1]).max() + rng.uniform(0.2, 0.45)
    # This slight shift along the axis keeps an odd panel's ink as level as a good one's.
    offset = points(-product_moment(shape) / height if odd else 0, height)
    below = shape - offset if odd else image - offset
    return Panel(fills=(shape + offset, below), lines=(segment(4.4),))


@recipe(size=_SIZE)
def reflection_vertical(rng: Rng, odd: bool) -> Panel:
    return reflection_horizontal.figure(rng, odd).turned(90)


@recipe(size=_SIZE)
def reflection_oblique(rng: Rng, odd: bool) -> Panel:
    return reflection_horizontal.figure(rng, odd).turned(oblique(rng))


@recipe(size=_SIZE)
def point_symmetry(rng: Rng, odd: bool) -> Panel:
    shape, offset = scalene(rng), polar(rng.uniform(1.3, 1.55), rng.uniform(0, 360))
    return Panel(fills=(shape + offset, (shape if odd else -shape) - offset), dots=(points(0, 0),))


@recipe(size=None)
def rotation(rng: Rng, odd: bool) -> Panel:
    """Return a triangle or quadrilateral on each of two rays, with its sharp tip toward the pivot or away."""
    outline = [(0, -1), *((side * rng.uniform(0.35, 0.65), rng.uniform(0.5, 0.75)) for side in (1, -1))]
    if rng.random() < 0.5:
        outline.insert(2, (rng.uniform(-0.15, 0.15), rng.uniform(0.85, 0.95)))
    shape = centred(points(*outline)) * rng.uniform(0.14, 0.19) * rng.choice((-1, 1))
    seat, ray = points(0, rng.uniform(0.4, 0.46)), points((0, 0), (0, 0.68))
    copy = turn((-shape if odd else shape) + seat, _ROTATION)
    figure = Panel(fills=(shape + seat, copy), lines=(ray, turn(ray, _ROTATION)), dots=(points(0, 0),))
    # With the rays held still, the slight lean of an odd panel's ink would give it away.
    return figure.turned(rng.uniform(-12, 12))
