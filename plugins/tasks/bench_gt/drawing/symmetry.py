"""A symmetrical figure is a jagged spindle, whose axis is not drawn."""

import numpy as np

from bench_gt.drawing.panel import Panel, Points, Rng, recipe
from bench_gt.drawing.shapes import centred, oblique, product_moment

_KNOTS = 9
_SIZE = (0.6, 0.84)


def _profile(rng: Rng) -> Points:
    """Return one side of an upright spindle, from tip to tip, with four spikes."""
    heights = np.linspace(-1, 1, _KNOTS)
    heights[1:-1] += rng.uniform(-0.11, 0.11, _KNOTS - 2)
    widths = np.zeros(_KNOTS)
    widths[1::2], widths[2:-1:2] = rng.uniform(0.25, 0.8, 4), rng.uniform(0.06, 0.2, 3)
    return np.column_stack([widths, heights])


def _spindle(rng: Rng, odd: bool) -> Panel:
    while True:
        right = _profile(rng)
        left = _profile(rng) if odd else right
        if odd:
            # Two profiles drawn apart can still look alike, so three long spikes get a short one opposite.
            for spike in rng.permutation([1, 3, 5, 7])[:3]:
                long, short = (left, right) if rng.random() < 0.5 else (right, left)
                long[spike, 0], short[spike, 0] = rng.uniform(0.68, 0.8), rng.uniform(0.25, 0.32)
            # Nor may it be nearly symmetric from top to bottom, as an E is.
            if max(np.hypot(*(side - side[::-1] * (1, -1)).T).max() for side in (left, right)) < 0.25:
                continue
        outline = centred(np.vstack([right, left[-2:0:-1] * (-1, 1)]))
        # A lean would give the odd panel away. It must have little, and a shear removes the rest.
        lean = product_moment(outline) / _height_variance(outline)
        if abs(lean) < 0.06:
            return Panel(fills=(outline - np.outer(outline[:, 1], (lean, 0)),))


def _height_variance(outline: Points) -> float:
    sheared = outline + np.outer(outline[:, 1], (1, 0))
    return product_moment(sheared) - product_moment(outline)


@recipe(size=_SIZE)
def symmetric_vertical(rng: Rng, odd: bool) -> Panel:
    return _spindle(rng, odd)


@recipe(size=_SIZE)
def symmetric_horizontal(rng: Rng, odd: bool) -> Panel:
    return _spindle(rng, odd).turned(90)


@recipe(size=_SIZE)
def symmetric_oblique(rng: Rng, odd: bool) -> Panel:
    return _spindle(rng, odd).turned(oblique(rng))
