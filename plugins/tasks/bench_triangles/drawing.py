"""This module gives the study's triangles, and the properties of their shapes."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from PIL import Image

import bench
from bench.api.arrays import Floats
from bench.api.plots import tile
from bench.kit.geometry import coverage

DATA = Path(__file__).parent / "data"
SIDE, LINE, DISC = 500, 2, 8


@cache
def vertices() -> Floats:
    corners: Floats = pd.read_csv(DATA / "triangles_vertices.csv", index_col="triangle").to_numpy(np.float64)
    return corners.reshape(-1, 3, 2)


def draw(corners: Floats) -> Image.Image:
    """Return a black outline on white, with a disc on the first vertex."""
    ink = shapely.LinearRing(corners).buffer(LINE / 2) | shapely.Point(corners[0]).buffer(DISC)
    rings = [np.array(ring.coords)[:-1] for ring in shapely.get_rings(shapely.normalize(ink))]
    return Image.fromarray(np.rint(255 * (1 - coverage(rings, SIDE))).astype(np.uint8))


def properties() -> pd.DataFrame:
    outlines = shapely.polygons(vertices())
    area, perimeter = shapely.area(outlines), shapely.length(outlines)
    return pd.DataFrame({"area": area, "perimeter": perimeter, "thinness": area / perimeter**2})


def pool(settings: bench.Settings) -> bench.Stimuli:
    numbers = np.arange(1, len(vertices()) + 1)
    rows = pd.DataFrame({"file": [f"{number:02d}.png" for number in numbers], "triangle": numbers}).join(properties())
    return bench.Stimuli.from_images(rows, map(draw, vertices()))


def example() -> Image.Image:
    return tile([draw(corners) for corners in vertices()[[0, 2]]], 2, size=300)
