"""Euclidean geometry has lines, points on lines, parallels and right angles."""

from bench_gt.drawing.panel import Panel, Rng, recipe
from bench_gt.drawing.shapes import arc, points, polar, segment

_LONG = (0.42, 0.84)


@recipe(size=_LONG)
def straight_line(rng: Rng, odd: bool) -> Panel:
    return Panel(lines=(arc(rng.uniform(50, 70)) if odd else segment(),)).spun(rng)


@recipe(size=_LONG)
def curve(rng: Rng, odd: bool) -> Panel:
    return Panel(lines=(segment() if odd else arc(rng.uniform(50, 80)),)).spun(rng)


@recipe(size=_LONG)
def point_on_line(rng: Rng, odd: bool) -> Panel:
    dot = points(rng.uniform(-0.3, 0.3), rng.uniform(0.18, 0.24) if odd else 0)
    return Panel(lines=(segment(),), dots=(dot,)).spun(rng)


@recipe(size=(0.5, 0.84))
def point_on_extension(rng: Rng, odd: bool) -> Panel:
    dot = points(0.5, 0) + polar(rng.uniform(0.35, 0.5), rng.uniform(40, 50) if odd else 0)
    return Panel(lines=(segment(),), dots=(dot,)).spun(rng)


def _two_segments(rng: Rng, angle: float) -> Panel:
    """Return segments side by side that converge by `angle` and never touch."""
    upper, lower = segment(1, angle / 2), segment(rng.uniform(0.9, 1), -angle / 2)
    gap = rng.uniform(0.14, 0.25) if angle else rng.uniform(0.45, 1)
    return Panel(lines=(upper, lower + points(rng.uniform(-0.08, 0.08), upper[0, 1] - lower[0, 1] - gap))).spun(rng)


@recipe()
def parallel_lines(rng: Rng, odd: bool) -> Panel:
    return _two_segments(rng, rng.uniform(32, 45) if odd else 0)


@recipe()
def secant_lines(rng: Rng, odd: bool) -> Panel:
    return _two_segments(rng, 0 if odd else rng.uniform(35, 60))


@recipe()
def right_angle_cross(rng: Rng, odd: bool) -> Panel:
    long = segment() + points(rng.uniform(-0.06, 0.06), 0)
    return Panel(lines=(long, segment(rng.uniform(0.7, 0.95), rng.uniform(42, 55) if odd else 90))).spun(rng)


@recipe()
def right_angle_t(rng: Rng, odd: bool) -> Panel:
    branch = polar([0, rng.uniform(0.33, 0.5)], rng.uniform(33, 45) if odd else 90)
    return Panel(lines=(segment(), branch)).spun(rng)
