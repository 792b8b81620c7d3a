"""Filled quadrilaterals, white on black."""

from itertools import product

import numpy as np
from PIL import Image

import bench
from bench_oddball.shapes import ROTATIONS, SCALES, VARIANTS, Vertices, references, turn, variants

SIDE = 224
UNIT = 0.27
"""One unit as a share of the side. At the originals' third, some deviants would leave the frame."""


def draw(
    vertices: Vertices, scale: float = 1, rotation: float = 0, side: int = SIDE, unit: float = UNIT
) -> Image.Image:
    """A polygon centred on the mean of its vertices. Each pixel's grey is the exact share of it that is covered."""
    points = turn(vertices - vertices.mean(axis=0), np.radians(rotation)) * scale * unit * side + side / 2
    return Image.fromarray(np.rint(coverage(points, side) * 255).astype(np.uint8))


def coverage(points: Vertices, side: int) -> Vertices:
    """The area of each pixel that lies inside a simple polygon.

    Each edge is cut at the pixel grid. A piece covers part of its own pixel and all of those to its right,
    with the sign of its direction, so a running sum along each row gives the area.
    """
    steps = np.zeros((side, side + 2))
    grid = np.arange(side + 1)
    for start, end in zip(points, np.roll(points, -1, axis=0), strict=True):
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings = ((grid[:, None] - start) / (end - start)).ravel()
        cuts = np.sort(np.concatenate([[0, 1], crossings[(crossings > 0) & (crossings < 1)]]))
        x, y = (start + (cuts[:-1] + cuts[1:])[:, None] / 2 * (end - start)).T
        height = np.diff(cuts) * (end[1] - start[1]) * ((y >= 0) & (y < side))
        x = np.clip(x, 0, side)
        row, column = np.clip(y, 0, side - 1).astype(int), x.astype(int)
        np.add.at(steps, (row, column), height * (1 - (x - column)))
        np.add.at(steps, (row, column + 1), height * (x - column))
    covered: Vertices = np.minimum(np.abs(steps.cumsum(axis=1)[:, :side]), 1)
    return covered


def pool(quick: bool = False) -> bench.Stimuli:
    """Every shape, variant, scale and rotation. The quick pool pairs each scale with one rotation."""
    views = [(s, r) for s, r in product(range(6), repeat=2) if not quick or r == (2 * s + s // 3) % 6]
    shapes = {name: variants(reference) for name, reference in references().items()}
    places = list(product(shapes, range(len(VARIANTS)), views))
    rows = [
        {
            "file": f"{shape}/{VARIANTS[v]}_{s + 1}_{r + 1}.png",
            "shape": shape,
            "variant": VARIANTS[v],
            "scale": SCALES[s],
            "rotation": ROTATIONS[r],
        }
        for shape, v, (s, r) in places
    ]
    return bench.Stimuli.from_images(
        rows, (draw(shapes[shape][v], SCALES[s], ROTATIONS[r]) for shape, v, (s, r) in places)
    )
