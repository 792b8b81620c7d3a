"""In set 7, the bars vary so much in shape that an image's perimeter² / area says little about its count."""

import numpy as np
import shapely
from PIL import Image

from bench.api.arrays import Floats
from bench.api.errors import BenchError
from bench_numerosity.design import BARS, SIDE
from bench_numerosity.drawing.shapes import GAP, MARGIN

ASPECT_RATIOS = np.geomspace(1, 24, BARS.images_per_count)
"""An aspect ratio is length over width. Every count has one image of each."""
AREAS = (300, 1200)
"""An image's typical item area lies in this range, in pixels."""
AREA_FACTOR = 1.35
"""An item may be so many times larger or smaller than that area."""

_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
_TRIES = 1000


def lay_out_bars(count: int, aspect_ratio: float, rng: np.random.Generator) -> list[shapely.Polygon]:
    """Return `count` bars at random places and angles, clear of the edge and of each other."""
    typical_area = np.exp(rng.uniform(*np.log(AREAS)))
    bars: list[shapely.Polygon] = []
    for area in typical_area * AREA_FACTOR ** rng.uniform(-1, 1, count):
        width, angle = np.sqrt(area / aspect_ratio), rng.uniform(0, np.pi)
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        bars.append(_placed(_CORNERS * [aspect_ratio * width, width] @ rotation, bars, rng))
    return bars


def _placed(corners: Floats, others: list[shapely.Polygon], rng: np.random.Generator) -> shapely.Polygon:
    # The true outlines are kept apart. Nine discs around the longest bars would fit only as a near grid.
    reach = MARGIN + corners.max(axis=0)
    for _ in range(_TRIES):
        bar = shapely.Polygon(corners + rng.uniform(reach, SIDE - reach))
        if all(bar.distance(other) >= GAP for other in others):
            return bar
    raise BenchError(f"{len(others) + 1} bars do not fit on the page.")


def draw_bars(bars: list[shapely.Polygon]) -> Image.Image:
    """Draw the bars black on white, with each pixel as dark as it is covered."""
    page = np.full((SIDE, SIDE), 255, dtype=np.uint8)
    for bar in bars:
        corners = np.array(bar.exterior.coords)[:4]
        (left, top), (right, bottom) = corners.min(axis=0).astype(int) - 1, corners.max(axis=0).astype(int) + 2
        y, x = np.mgrid[top:bottom, left:right] + 0.5
        offsets = np.stack([x, y], axis=-1) - corners.mean(axis=0)
        ink = np.ones(x.shape)
        for edge in (corners[1] - corners[0], corners[2] - corners[1]):
            length = np.hypot(*edge)
            ink *= np.clip(0.5 + length / 2 - np.abs(offsets @ edge) / length, 0, 1)
        patch = page[top:bottom, left:right]
        np.minimum(patch, np.rint(255 * (1 - ink)).astype(np.uint8), out=patch)
    return Image.fromarray(page)
