"""The chiral figures are a P and an F, whose odd panel is the mirror image."""

from bench_gt.drawing.panel import Panel, Rng, recipe
from bench_gt.drawing.shapes import ellipse, points, segment

_STEM = segment(0.5, 90)
_DISC = Panel(lines=(_STEM,), fills=(0.11 * ellipse() + points(0.11, 0.14),))
_FLAG = Panel(lines=(_STEM, points((0, 0.25), (0.17, 0.25)), points((0, 0.12), (0.17, 0.12))))


@recipe(size=None, wander=0.09)
def chiral_vertical_disc(rng: Rng, odd: bool) -> Panel:
    return _DISC.mirrored() if odd else _DISC


@recipe(size=None, wander=0.09)
def chiral_vertical_flag(rng: Rng, odd: bool) -> Panel:
    return _FLAG.mirrored() if odd else _FLAG


@recipe(size=None)
def chiral_oblique_disc(rng: Rng, odd: bool) -> Panel:
    return chiral_vertical_disc.figure(rng, odd).turned(rng.uniform(0, 360))


@recipe(size=None)
def chiral_oblique_flag(rng: Rng, odd: bool) -> Panel:
    return chiral_vertical_flag.figure(rng, odd).turned(rng.uniform(0, 360))
