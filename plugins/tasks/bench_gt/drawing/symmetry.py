"""Symmetrical figures: a jagged spindle, whose axis is not drawn."""

import numpy as np

from bench_gt.drawing.panel import Panel, Points, Recipe, Rng
from bench_gt.drawing.shapes import centred, oblique, product_moment

_KNOTS = 9


def _profile(rng: Rng) -> Points:
    """One side of an upright spindle, from tip to tip, with four spikes."""
    heights = np.linspace(-1, 1, _KNOTS)
    heights[1:-1] += rng.uniform(-0.11, 0.11, _KNOTS - 2)
    widths = np.zeros(_KNOTS)
    widths[1::2], widths[2:-1:2] = rng.uniform(0.25, 0.8, 4), rng.uniform(0.06, 0.2, 3)
    return np.column_stack([widths, heights])


def _spindle(rng: Rng, odd: bool) -> Panel:
    while True:
        right = _profile(rng)
        left = _profile(rng) if odd else right
        outline = centred(np.vstack([right, left[-2:0:-1] * (-1, 1)]))
        if not odd:
            return Panel(fills=(outline,))
        # A lean would give the odd panel away. It must have almost none, and a shear removes the rest.
        lean = product_moment(outline) / _height_variance(outline)
        if np.sort(np.hypot(*(left - right).T))[-2] > 0.3 and abs(lean) < 0.04:
            return Panel(fills=(outline - np.outer(outline[:, 1], (lean, 0)),))


def _height_variance(outline: Points) -> float:
    sheared = outline + np.outer(outline[:, 1], (1, 0))
    return product_moment(sheared) - product_moment(outline)


def symmetric_vertical(rng: Rng, odd: bool) -> Panel:
    return _spindle(rng, odd)


def symmetric_horizontal(rng: Rng, odd: bool) -> Panel:
    return _spindle(rng, odd).turned(90)


def symmetric_oblique(rng: Rng, odd: bool) -> Panel:
    return _spindle(rng, odd).turned(oblique(rng))


_SIZE = (0.6, 0.84)
RECIPES = {
    "symmetric_vertical": Recipe(symmetric_vertical, _SIZE),
    "symmetric_horizontal": Recipe(symmetric_horizontal, _SIZE),
    "symmetric_oblique": Recipe(symmetric_oblique, _SIZE),
}
