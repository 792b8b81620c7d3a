"""A geometric check for each concept. It measures the finished marks, and shares no code with the generators.

Lengths are in panel widths (0.04 is 9 px) and angles in degrees. Between each concept's two ranges
lies a margin that a viewer can see.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from shapely import LineString, Point, Polygon, affinity, get_parts

from bench_gt.drawing.panel import Panel, Points

Range = tuple[float, float]
EXACT = (-1e-6, 1e-6)


class MalformedError(Exception):
    """The panel is not even the kind of figure that the concept is about."""


@dataclass(frozen=True)
class Check:
    measure: Callable[[Panel], Any]
    good: Range
    odd: Range

    def verdict(self, panel: Panel) -> str:
        """`good`, `odd`, or else what is wrong with the panel."""
        try:
            value = self.measure(panel)
        except MalformedError as error:
            return str(error)
        for role, (low, high) in (("good", self.good), ("odd", self.odd)):
            if low <= value <= high:
                return role
        return f"unclear: it measures {value:.3f}"


def _need(holds: Any, what: str) -> None:
    if not holds:
        raise MalformedError(f"malformed: it needs {what}")


def _marks(panel: Panel, fills: int = 0, lines: int = 0, dots: int = 0) -> list[Points]:
    found = (len(panel.fills), len(panel.lines), len(panel.dots))
    _need(found == (fills, lines, dots), f"{fills} fills, {lines} lines and {dots} dots")
    _need(all(Polygon(outline).is_valid for outline in panel.fills), "outlines that do not cross themselves")
    return [*panel.fills, *panel.lines, *panel.dots]


def _between(a: Points, b: Any) -> float:
    """The angle between two directions, from 0 to 180."""
    return float(np.degrees(np.arctan2(abs(a[0] * b[1] - a[1] * b[0]), a @ b)))


def _slant(a: Points, b: Any) -> float:
    """The angle between two lines, from 0 to 90."""
    return 90 - abs(90 - _between(a, b))


def _along(line: Points) -> Points:
    _need(len(line) == 2, "a straight segment")
    return np.asarray(line[1] - line[0])


def _aside(line: Points, point: Points) -> float:
    """A point's distance from a segment's infinite line."""
    return float(np.hypot(*(point - line[0])) * np.sin(np.radians(_between(_along(line), point - line[0]))))


def _share(line: Points, point: Points) -> float:
    """How far along a segment a point's foot lies: 0 at the left end, 1 at the right."""
    left, right = line[line[:, 0].argsort()]
    return float((point - left) @ (right - left) / np.sum((right - left) ** 2))


def _centroid(outline: Points) -> Points:
    return np.array(Polygon(outline).centroid.coords[0])


def _sides(outline: Points, count: int | None = None) -> Points:
    _need(count in (None, len(outline)), f"{count} corners")
    _need(np.isclose(Polygon(outline).area, Polygon(outline).convex_hull.area), "a convex outline")
    return np.roll(outline, -1, axis=0) - outline


def _angles(sides: Points) -> Points:
    return np.array([_between(-sides[place - 1], side) for place, side in enumerate(sides)])


def _elongation(sides: Points) -> float:
    return float(np.hypot(*sides.T).max() / np.hypot(*sides.T).min() - 1)


def _mismatch(a: Points, b: Points) -> float:
    """How far one outline strays from another."""
    return float(Polygon(a).hausdorff_distance(Polygon(b)))


def _reflected(outline: Points, origin: Points, direction: Points) -> Points:
    unit = direction / np.hypot(*direction)
    return np.asarray(2 * (origin + np.outer((outline - origin) @ unit, unit)) - outline)


def _inked_share(panel: Panel) -> float:
    return float(panel.ink().area / panel.ink().envelope.area)


def _bar_tilt(panel: Panel) -> float:
    sides = _sides(_marks(panel, fills=1)[0], count=4)
    return _slant(sides[np.hypot(*sides.T).argmax()], (0, 1))


def _depth_inside(panel: Panel) -> float:
    outline, dot = _marks(panel, lines=1, dots=1)
    region = Polygon(outline)
    _need(LineString(outline).is_ring and region.convex_hull.contains(Point(dot)), "a dot within a ring's hull")
    return float(region.exterior.distance(Point(dot)) * (1 if region.contains(Point(dot)) else -1))


def _gap(panel: Panel) -> float:
    (line,) = _marks(panel, lines=1)
    _need(LineString(line).is_simple, "a line that does not cross itself")
    return float(np.hypot(*(line[0] - line[-1])))


def _separation(panel: Panel) -> float:
    parts = get_parts(panel.ink())
    _need(len(parts) <= 2 and not any(part.interiors for part in parts), "one or two solid pieces")
    _need(len(get_parts(panel.ink().buffer(-0.015))) == len(parts), "no neck too thin to see")
    return float(parts[0].distance(parts[-1]))


def _hole_width(panel: Panel) -> float:
    ink = panel.ink()
    _need(ink.geom_type == "Polygon", "one piece")
    _need(all(ink.exterior.distance(ring) > 0.018 for ring in ink.interiors), "a visible wall around its hole")
    return float(2 * np.sqrt(sum(Polygon(ring).area for ring in ink.interiors) / np.pi))


def _bulge(panel: Panel) -> float:
    (line,) = _marks(panel, lines=1)
    return max(_aside(line[[0, -1]], point) for point in line)


def _off_segment(panel: Panel) -> float:
    line, dot = _marks(panel, lines=1, dots=1)
    _need(0.15 < _share(line, dot) < 0.85, "a dot away from the ends")
    return _aside(line, dot)


def _off_extension(panel: Panel) -> float:
    line, dot = _marks(panel, lines=1, dots=1)
    _need(abs(_share(line, dot) - 0.5) > 0.7, "a dot beyond an end")
    return _aside(line, dot)


def _convergence(panel: Panel) -> float:
    a, b = _marks(panel, lines=2)
    _need(LineString(a).distance(LineString(b)) > 0.03, "segments that do not touch")
    return _slant(_along(a), _along(b))


def _cross_skew(panel: Panel) -> float:
    a, b = _marks(panel, lines=2)
    crossing = LineString(a).intersection(LineString(b))
    _need(crossing and all(abs(_share(x, np.array(crossing.coords[0])) - 0.5) < 0.1 for x in (a, b)), "a cross")
    return 90 - _slant(_along(a), _along(b))


def _branch_skew(panel: Panel) -> float:
    short, long = sorted(_marks(panel, lines=2), key=lambda line: LineString(line).length)
    _need(np.hypot(*(short - long.mean(axis=0)).T).min() < 1e-6, "a branch from the middle")
    return 90 - _slant(_along(short), _along(long))


def _clear_corners(panel: Panel) -> int:
    angles = _angles(_sides(_marks(panel, fills=1)[0]))
    _need(angles.max() < 140, "no flat corner")
    return len(angles)


def _opposite_slants(panel: Panel) -> list[float]:
    sides = _sides(_marks(panel, fills=1)[0], count=4)
    return sorted((_slant(sides[0], sides[2]), _slant(sides[1], sides[3])))


def _off_trapezoid(panel: Panel) -> float:
    least, most = _opposite_slants(panel)
    _need(most > 20, "a pair of sides that converge")
    return least


def _off_parallelogram(panel: Panel) -> float:
    least, most = _opposite_slants(panel)
    _need(least < 1e-6 and _angles(_sides(panel.fills[0])).max() > 100, "parallel sides, and no rectangle")
    return most


def _off_rectangle(panel: Panel) -> float:
    _need(max(_opposite_slants(panel)) < 1e-6, "a parallelogram")
    sides = _sides(panel.fills[0])
    _need(_elongation(sides) > 0.25, "unequal sides")
    return float(_angles(sides).max() - 90)


def _off_square(panel: Panel) -> float:
    sides = _sides(_marks(panel, fills=1)[0], count=4)
    _need(np.allclose(_angles(sides), 90), "right angles")
    return _elongation(sides)


def _off_equilateral(panel: Panel) -> float:
    return _elongation(_sides(_marks(panel, fills=1)[0], count=3))


def _off_right_triangle(panel: Panel) -> float:
    (line,) = _marks(panel, lines=1)
    _need(LineString(line).is_ring, "a closed outline")
    return float(_angles(_sides(line[:-1], count=3)).max() - 90)


def _off_circle(panel: Panel) -> float:
    (outline,) = _marks(panel, fills=1)
    _need(_angles(_sides(outline)).min() > 170, "a smooth outline")
    return _elongation(outline - _centroid(outline))


def _bay_depth(panel: Panel) -> float:
    (outline,) = _marks(panel, fills=1)
    return float(Polygon(outline).convex_hull.exterior.hausdorff_distance(Polygon(outline).exterior))


def _asymmetry(low: float, high: float) -> Callable[[Panel], float]:
    """The mismatch with its own mirror image, about the best axis. That axis must slope from `low` to `high`."""

    def measure(panel: Panel) -> float:
        (outline,) = _marks(panel, fills=1)
        centre = _centroid(outline)
        # A mirror axis runs through the centroid and, in an outline of even count, through opposite corners.
        axes = (outline - np.roll(outline, len(outline) // 2, axis=0))[: len(outline) // 2]
        errors = [_mismatch(outline, _reflected(outline, centre, axis)) for axis in axes]
        best = int(np.argmin(errors))
        _need(errors[best] > 1e-6 or low <= _slant(axes[best], (1, 0)) <= high, "an axis at the stated slope")
        return errors[best]

    return measure


def _handedness(upright: bool) -> Callable[[Panel], float]:
    """How far the head lies to the right of the stem, looking from the foot to the head."""

    def measure(panel: Panel) -> float:
        stem = max(panel.lines, key=lambda line: LineString(line).length)
        head = np.vstack([mark for mark in (*panel.fills, *panel.lines) if mark is not stem]).mean(axis=0)
        head -= stem.mean(axis=0)
        up = _along(stem) / np.hypot(*_along(stem))
        _need(abs(head @ up) > 0.1, "a head near one end")
        up *= np.sign(head @ up)
        _need(not upright or _between(up, (0, 1)) < 1e-6, "an upright stem")
        return float(head[0] * up[1] - head[1] * up[0])

    return measure


def _gap_ratios(panel: Panel) -> Points:
    dots = np.array(_marks(panel, dots=4))
    dots = dots[dots[:, np.ptp(dots, axis=0).argmax()].argsort()]
    _need(all(_aside(dots[[0, -1]], dot) < 1e-6 for dot in dots[1:3]), "dots in a row")
    gaps = [np.hypot(*(b - a)) for a, b in pairwise(dots)]
    _need(len(get_parts(panel.ink().buffer(0.005))) == 4, "dots that stand apart")
    return np.diff(np.log2(gaps))


def _steady_growth(panel: Panel) -> float:
    """The lesser doubling from gap to gap. It is negative where the gaps grow and then shrink."""
    ratios = _gap_ratios(panel)
    return float(np.abs(ratios).min() * np.sign(ratios.prod()))


def _light_dot(panel: Panel) -> tuple[Points, Points]:
    (outline,) = _marks(panel, fills=1)
    _need(len(panel.light_dots) == 1, "one light dot")
    _need(Polygon(outline).buffer(-0.035).contains(Point(panel.light_dots[0])), "a dot clear of the edge")
    return outline, panel.light_dots[0]


def _off_centre(panel: Panel) -> float:
    outline, dot = _light_dot(panel)
    _need(_off_circle(panel) < 1e-6, "a disc")
    return float(np.hypot(*(dot - _centroid(outline))))


def _off_diagonals(panel: Panel) -> float:
    outline, dot = _light_dot(panel)
    _sides(outline, count=4)
    return float(LineString(outline[::2]).intersection(LineString(outline[1::2])).distance(Point(dot)))


def _off_middle(panel: Panel) -> float:
    _need(_off_segment(panel) < 1e-6, "a dot on the segment")
    return float(np.hypot(*(panel.dots[0] - panel.lines[0].mean(axis=0))))


def _proportion(panel: Panel) -> float:
    _need(_off_segment(panel) < 1e-6 and _slant(_along(panel.lines[0]), (1, 0)) < 1e-6, "a dot on a level segment")
    return _share(panel.lines[0], panel.dots[0])


def _similar_pair(panel: Panel, lines: int = 0, dots: int = 0) -> tuple[Points, Points, float]:
    """Two shapes that are alike but for size, the larger first, and their ratio."""
    a, b = sorted(_marks(panel, 2, lines, dots)[:2], key=lambda outline: -Polygon(outline).area)
    ratio = float(np.sqrt(Polygon(b).area / Polygon(a).area))
    first, second = (np.sort(np.hypot(*_sides(outline).T)) for outline in (a, b))
    _need(len(a) == len(b) and np.allclose(first * ratio, second), "similar shapes")
    _need(Polygon(a).distance(Polygon(b)) > 0.02, "shapes that stand apart")
    return a, b, ratio


def _congruent_pair(panel: Panel, lines: int = 0, dots: int = 0) -> tuple[Points, Points]:
    a, b, ratio = _similar_pair(panel, lines, dots)
    _need(np.isclose(ratio, 1), "shapes of one size")
    return a, b


def _off_homothecy(panel: Panel) -> float:
    a, b, ratio = _similar_pair(panel)
    return _mismatch((a - _centroid(a)) * ratio, b - _centroid(b))


def _off_translation(panel: Panel) -> float:
    _congruent_pair(panel)
    return _off_homothecy(panel)


def _off_smaller_copy(panel: Panel) -> float:
    _need(_similar_pair(panel)[2] < 0.8, "a smaller copy")
    return _off_homothecy(panel)


def _ratio(panel: Panel) -> float:
    _need(_off_homothecy(panel) < 1e-6, "a copy in the same orientation")
    return _similar_pair(panel)[2]


def _off_reflection(low: float, high: float) -> Callable[[Panel], float]:
    def measure(panel: Panel) -> float:
        (a, b), axis = _congruent_pair(panel, lines=1), panel.lines[0]
        _need(low <= _slant(_along(axis), (1, 0)) <= high, "an axis at the stated slope")
        _need(len(get_parts(panel.ink().buffer(0.005))) == 3, "shapes clear of the axis")
        return _mismatch(_reflected(a, axis[0], _along(axis)), b)

    return measure


def _off_point_symmetry(panel: Panel) -> float:
    a, b = _congruent_pair(panel, dots=1)
    _need(len(get_parts(panel.ink().buffer(0.003))) == 3, "shapes clear of the dot")
    return _mismatch(2 * panel.dots[0] - a, b)


def _off_rotation(panel: Panel) -> float:
    (a, b), pivot = _congruent_pair(panel, lines=2, dots=1), panel.dots[0]
    _need(all(np.allclose(ray[0], pivot) for ray in panel.lines), "rays from the pivot")
    angle = _between(*map(_along, panel.lines))
    _need(55 <= angle <= 60, "rays 55 to 60 degrees apart")
    images = (affinity.rotate(Polygon(a), turn, origin=tuple(pivot)) for turn in (angle, -angle))
    return float(min(image.hausdorff_distance(Polygon(b)) for image in images))


def _above(low: float) -> Range:
    return low, np.inf


def _exactly(value: float) -> Range:
    return value + EXACT[0], value + EXACT[1]


_SEEN, _ASKEW, _UNEVEN = _above(0.04), _above(20), _above(0.35)
_RIGHT, _LEFT = _above(0.05), (-np.inf, -0.05)
_OBLIQUE = (15, 75)

CHECKS = {
    "color": Check(_inked_share, (0, 0.25), _above(0.99)),
    "orientation": Check(_bar_tilt, EXACT, _above(60)),
    "inside": Check(_depth_inside, _above(0.04), (-np.inf, -0.04)),
    "closure": Check(_gap, EXACT, _above(0.08)),
    "connectedness": Check(_separation, EXACT, _above(0.025)),
    "holes": Check(_hole_width, EXACT, _above(0.06)),
    "straight_line": Check(_bulge, EXACT, _SEEN),
    "curve": Check(_bulge, _SEEN, EXACT),
    "point_on_line": Check(_off_segment, EXACT, _above(0.06)),
    "point_on_extension": Check(_off_extension, EXACT, _above(0.06)),
    "parallel_lines": Check(_convergence, EXACT, _above(30)),
    "secant_lines": Check(_convergence, _above(30), EXACT),
    "right_angle_cross": Check(_cross_skew, EXACT, _above(30)),
    "right_angle_t": Check(_branch_skew, EXACT, _above(30)),
    "quadrilateral": Check(_clear_corners, _exactly(4), _exactly(3)),
    "trapezoid": Check(_off_trapezoid, EXACT, _ASKEW),
    "parallelogram": Check(_off_parallelogram, EXACT, _ASKEW),
    "rectangle": Check(_off_rectangle, EXACT, _ASKEW),
    "square": Check(_off_square, EXACT, _UNEVEN),
    "equilateral_triangle": Check(_off_equilateral, EXACT, _UNEVEN),
    "right_triangle": Check(_off_right_triangle, EXACT, _ASKEW),
    "circle": Check(_off_circle, EXACT, _UNEVEN),
    "convex_shape": Check(_bay_depth, EXACT, _SEEN),
    "symmetric_vertical": Check(_asymmetry(*_exactly(90)), EXACT, _SEEN),
    "symmetric_horizontal": Check(_asymmetry(*EXACT), EXACT, _SEEN),
    "symmetric_oblique": Check(_asymmetry(*_OBLIQUE), EXACT, _SEEN),
    "chiral_vertical_disc": Check(_handedness(upright=True), _RIGHT, _LEFT),
    "chiral_vertical_flag": Check(_handedness(upright=True), _RIGHT, _LEFT),
    "chiral_oblique_disc": Check(_handedness(upright=False), _RIGHT, _LEFT),
    "chiral_oblique_flag": Check(_handedness(upright=False), _RIGHT, _LEFT),
    "distance": Check(_off_segment, _exactly(0.07), _above(0.2)),
    "equidistance": Check(lambda panel: np.abs(_gap_ratios(panel)).max(), EXACT, _above(0.9)),
    "increasing_distance": Check(_steady_growth, _above(0.9), (-np.inf, -0.9)),
    "center_of_circle": Check(_off_centre, EXACT, _above(0.06)),
    "center_of_quadrilateral": Check(_off_diagonals, EXACT, _above(0.09)),
    "middle_of_segment": Check(_off_middle, EXACT, _above(0.05)),
    "fixed_proportion": Check(_proportion, _exactly(1 / 3), (0, 0.2)),
    "translation": Check(_off_translation, EXACT, _SEEN),
    "homothecy_fixed_orientation": Check(_off_smaller_copy, EXACT, _above(0.03)),
    "homothecy_fixed_size": Check(_ratio, _exactly(0.5), (0.2, 0.3)),
    "reflection_horizontal": Check(_off_reflection(*EXACT), EXACT, _SEEN),
    "reflection_vertical": Check(_off_reflection(*_exactly(90)), EXACT, _SEEN),
    "reflection_oblique": Check(_off_reflection(*_OBLIQUE), EXACT, _SEEN),
    "point_symmetry": Check(_off_point_symmetry, EXACT, _SEEN),
    "rotation": Check(_off_rotation, EXACT, _SEEN),
}
