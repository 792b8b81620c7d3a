"""A panel is geometry that spans -0.5 to 0.5 on both axes, with y upward. Angles are in degrees."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image

from bench.api.arrays import Floats
from bench.kit.geometry import coverage

Points = Floats
Rng = np.random.Generator

SIZE = 224
STROKE = 0.012
DOT = 0.025
"""The stroke's width and the dot's radius are the same in every panel, whatever the figure's size."""


def turn(points: ArrayLike, angle: float) -> Points:
    """Return points turned anticlockwise about the origin."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    turned: Points = np.asarray(points, dtype=np.float64) @ np.array([[cos, sin], [-sin, cos]])
    return turned


@dataclass(frozen=True)
class Panel:
    """A panel holds black marks on white."""

    fills: tuple[Points, ...] = ()
    lines: tuple[Points, ...] = ()
    """Lines are thin strokes. A closed one ends on its first point."""
    dots: tuple[Points, ...] = ()
    holes: tuple[Points, ...] = ()
    """These outlines are cut out of the fills."""
    light_dots: tuple[Points, ...] = ()

    @property
    def points(self) -> Points:
        return np.vstack([*self.fills, *self.lines, *self.dots])

    def mapped(self, move: Callable[[Points], Points]) -> Panel:
        kinds = (self.fills, self.lines, self.dots, self.holes, self.light_dots)
        return Panel(*(tuple(move(mark) for mark in marks) for marks in kinds))

    def turned(self, angle: float) -> Panel:
        return self.mapped(lambda points: turn(points, angle))

    def scaled(self, factor: float) -> Panel:
        return self.mapped(lambda points: points * factor)

    def moved(self, shift: Points) -> Panel:
        return self.mapped(lambda points: points + shift)

    def mirrored(self) -> Panel:
        return self.mapped(lambda points: points * (-1, 1))

    def spun(self, rng: Rng) -> Panel:
        """Return the panel at any orientation, and either way round."""
        return (self.mirrored() if rng.random() < 0.5 else self).turned(rng.uniform(0, 360))

    def ink(self) -> Any:
        """Return the black region, as a Shapely geometry."""
        marks = [shapely.polygons(outline) for outline in self.fills]
        marks += [shapely.linestrings(line).buffer(STROKE / 2, quad_segs=3) for line in self.lines]
        marks += [shapely.points(dot).buffer(DOT, quad_segs=6) for dot in self.dots]
        region = marks[0] if len(marks) == 1 else shapely.union_all(marks)
        for outline in self.holes:
            region = region.difference(shapely.polygons(outline))
        for dot in self.light_dots:
            region = region.difference(shapely.points(dot).buffer(DOT, quad_segs=6))
        return region


def render(panel: Panel) -> Image.Image:
    """Return the panel as a picture, in which each pixel's grey is the exact share of it that ink covers."""
    rings = []
    for part in shapely.get_parts(panel.ink()):
        for place, ring in enumerate(shapely.get_rings(part)):
            corners = (shapely.get_coordinates(ring) * (1, -1) + 0.5) * SIZE
            rings.append((corners if ring.is_ccw == (place == 0) else corners[::-1])[:-1])
    return Image.fromarray((255.5 - 255 * coverage(rings, SIZE)).astype(np.uint8))


@dataclass(frozen=True)
class Recipe:
    """A recipe says how to draw one concept."""

    figure: Callable[[Rng, bool], Panel]
    """This draws a figure in any units, odd or not, at its final orientation."""
    size: tuple[float, float] | None
    """The diameter that holds a good figure lies in this range. With None, the figure is already in panel units."""
    wander: float
    """The ink's centroid may lie this far from the panel's centre, along each axis."""


def recipe(size: tuple[float, float] | None = (0.45, 0.8), wander: float = 0.06) -> Callable[..., Recipe]:
    """Make a function that draws a figure into the recipe for the concept of its name."""
    return partial(Recipe, size=size, wander=wander)
