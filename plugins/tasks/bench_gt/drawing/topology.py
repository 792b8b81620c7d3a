"""Topology is what stays true when a figure is stretched."""

import numpy as np
import shapely

from bench_gt.drawing.panel import Panel, Rng, recipe
from bench_gt.drawing.shapes import around, blob, closed, polar, rounded


@recipe(size=(0.66, 0.84))
def inside(rng: Rng, odd: bool) -> Panel:
    while True:
        outline = blob(rng, int(rng.integers(4, 7)), waist=(0.1, 0.4))
        region = shapely.polygons(outline)
        # Inside or out, the dot is as near the contour, and within the figure's convex hull.
        dots = polar(rng.uniform(0.55, 0.95, 24), rng.uniform(0, 360, 24))
        clearance = shapely.distance(region.exterior, shapely.points(dots))
        fits = (shapely.contains_xy(region, dots) != odd) & (clearance > 0.19) & (clearance < 0.26)
        fits &= shapely.contains_xy(region.convex_hull, dots)
        if fits.any():
            return Panel(lines=(closed(outline),), dots=(dots[fits.argmax()],))


@recipe(size=(0.42, 0.82))
def closure(rng: Rng, odd: bool) -> Panel:
    count = int(rng.integers(6, 10))
    radii = rng.uniform(0.8, 1.15, count)
    radii[rng.choice(count // 2, rng.integers(3), replace=False) * 2] = rng.uniform(0.15, 0.45)
    outline = rounded(polar(radii, around(rng, count)))
    if not odd:
        return Panel(lines=(closed(outline),)).spun(rng)
    outline = np.roll(outline, rng.integers(len(outline)), axis=0)
    gap = int((np.hypot(*(outline - outline[0]).T) > rng.uniform(0.55, 0.7)).argmax())
    return Panel(lines=(closed(outline)[gap:],)).spun(rng)


@recipe(size=(0.55, 0.84))
def connectedness(rng: Rng, odd: bool) -> Panel:
    """Return two lumps, which a neck joins in a good panel."""
    left, right = (blob(rng, int(rng.integers(3, 5)), (0.3, 0.6)) * (0.8, 1.1) * rng.uniform(0.8, 1.1) for _ in "lr")
    far = np.array([left[:, 0].max() - right[:, 0].min() + 0.25, rng.uniform(-0.4, 0.4)])
    if odd:
        return Panel(fills=(left, right + far)).spun(rng)
    far *= rng.uniform(0.8, 1.1)
    neck = shapely.linestrings([(0, 0), far]).buffer(rng.uniform(0.18, 0.28), quad_segs=2)
    joined = shapely.union_all([shapely.polygons(left), neck, shapely.polygons(right + far)])
    smooth = joined.buffer(0.1, quad_segs=4).buffer(-0.1, quad_segs=4)
    return Panel(fills=(shapely.get_coordinates(smooth.exterior)[:-1],)).spun(rng)


@recipe()
def holes(rng: Rng, odd: bool) -> Panel:
    while True:
        outline = blob(rng, int(rng.integers(3, 6)), waist=(0.1, 0.75))
        region = shapely.polygons(outline)
        hole = rounded(polar(rng.uniform(0.22, 0.3, 5), around(rng, 5))) + rng.uniform(-0.3, 0.3, 2)
        # A good figure has room for a hole too, or only the odd ones would be fat.
        if region.exterior.distance(shapely.polygons(hole)) > 0.12 and region.contains(shapely.points(hole[0])):
            return Panel(fills=(outline,), holes=(hole,) if odd else ())
