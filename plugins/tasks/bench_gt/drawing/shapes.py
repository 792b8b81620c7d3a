"""The generators share this vocabulary of shapes."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from bench_gt.drawing.panel import Points, Rng, turn


def points(*coordinates: ArrayLike) -> Points:
    return np.array(coordinates, dtype=np.float64)


def polar(radius: ArrayLike, angle: ArrayLike) -> Points:
    radians = np.radians(np.asarray(angle, dtype=np.float64))
    directions: Points = np.stack([np.cos(radians), np.sin(radians)], axis=-1)
    return np.asarray(radius, dtype=np.float64)[..., None] * directions


def oblique(rng: Rng) -> float:
    """Return a direction at least 20 degrees from the horizontal and the vertical."""
    return float(rng.uniform(20, 70) + 90 * rng.integers(4))


def segment(length: float = 1, angle: float = 0) -> Points:
    """Return a segment with its middle at the origin."""
    return polar([-length / 2, length / 2], angle)


def arc(bend: float) -> Points:
    """Return an arc of a circle that turns by `bend` degrees."""
    return polar(1, np.linspace(0, bend, 25))


def ellipse(aspect: float = 1) -> Points:
    return polar(1, np.arange(0, 360, 4)) * (1, 1 / aspect)


def parallelogram(side: float, angle: float = 90) -> Points:
    """Return a parallelogram on a base of length 1."""
    corner = polar(side, angle)
    return points((0, 0), (1, 0), np.add(corner, (1, 0)), corner)


def triangle(side: float, angle: float) -> Points:
    """Return a triangle with `angle` between a side of length 1 and another of length `side`."""
    return points((0, 0), (1, 0), polar(side, angle))


def closed(outline: Points) -> Points:
    return np.vstack([outline, outline[:1]])


def corners(outline: Points) -> Points:
    """Return a convex polygon's angles."""
    sides = np.diff(closed(outline), axis=0)
    heading = np.degrees(np.arctan2(sides[:, 1], sides[:, 0]))
    bends: Points = (heading - np.roll(heading, 1) + 180) % 360 - 180
    return 180 - bends if bends.sum() > 0 else 180 + bends


def centred(outline: Points) -> Points:
    """Return a shape with its centroid at the origin and its farthest point at distance 1."""
    about = outline - shapely.get_coordinates(shapely.polygons(outline).centroid)[0]
    return np.asarray(about / np.hypot(*about.T).max())


def product_moment(outline: Points) -> float:
    """Return the covariance of x and y over a filled shape with its centroid at 0. It is 0 for a level shape."""
    (x, y), (u, v) = outline.T, np.roll(outline, -1, axis=0).T
    cross = x * v - u * y
    return float((cross * (x * v + 2 * x * y + 2 * u * v + u * y)).sum() / (12 * cross.sum()))


def rounded(outline: Points, rounds: int = 3) -> Points:
    """Return a polygon with its corners cut again and again (Chaikin), which keeps a convex one convex."""
    for _ in range(rounds):
        step = np.diff(closed(outline), axis=0)
        outline = np.stack([outline + step / 4, outline + 3 * step / 4], axis=1).reshape(-1, 2)
    return outline


def around(rng: Rng, count: int, slack: float = 0.25) -> Points:
    """Return directions spread unevenly over the full circle."""
    return (np.arange(count) + rng.uniform(-slack, slack, count)) * 360 / count


def blob(rng: Rng, lobes: int, waist: tuple[float, float]) -> Points:
    """Return an irregular outline with rounded lobes. The bays between them reach in to about `waist`."""
    tips = around(rng, lobes, 0.15)
    widths = np.diff(tips, append=tips[0] + 360)
    reach = rng.uniform(0.8, 1.25, lobes)
    angles = np.column_stack([tips - 0.2 * np.roll(widths, 1), tips + 0.2 * widths, tips + widths / 2])
    radii = np.column_stack([reach, reach * rng.uniform(0.9, 1.1, lobes), rng.uniform(*waist, lobes)])
    return rounded(turn(polar(radii.ravel(), angles.ravel()), rng.uniform(0, 360)))


def scalene(rng: Rng) -> Points:
    """Return a centred triangle with one sharp tip, at any orientation and of either hand."""
    shape = triangle(rng.uniform(0.6, 0.8), rng.uniform(32, 48)) * (1, rng.choice((-1, 1)))
    return turn(centred(shape), rng.uniform(0, 360))
