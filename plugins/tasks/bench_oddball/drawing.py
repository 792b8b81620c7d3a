"""This module draws filled quadrilaterals, white on black."""

from itertools import product
from typing import Any

import numpy as np
from PIL import Image

import bench
from bench.kit.geometry import coverage
from bench_oddball.design import ROTATIONS, SCALES, VARIANTS
from bench_oddball.shapes import Vertices, references, turn, variants

SIDE = 224
UNIT = 0.27
"""One unit is this share of the side. At the originals' third, some deviants would leave the frame."""


def draw(
    vertices: Vertices, scale: float = 1, rotation: float = 0, *, side: int = SIDE, unit: float = UNIT
) -> Image.Image:
    """Draw a polygon centred on the mean of its vertices. Each pixel's grey is the exact share that is covered."""
    points = turn(vertices - vertices.mean(axis=0), np.radians(rotation)) * scale * unit * side + side / 2
    return Image.fromarray(np.rint(coverage([points], side) * 255).astype(np.uint8))


def rows(quick: bool = False) -> list[dict[str, Any]]:
    """Return every shape, variant, scale and rotation. The quick pool has every other rotation at each scale."""
    views = [(s, r) for s, r in product(range(6), repeat=2) if not quick or (s + r) % 2 == 0]
    return [
        {
            "file": f"{shape}/{variant}_{s + 1}_{r + 1}.png",
            "shape": shape,
            "variant": variant,
            "scale": SCALES[s],
            "rotation": ROTATIONS[r],
        }
        for shape, variant, (s, r) in product(references(), VARIANTS, views)
    ]


def pool(settings: bench.Settings) -> bench.Stimuli:
    table = rows(settings.quick)
    shapes = {name: dict(zip(VARIANTS, variants(reference), strict=True)) for name, reference in references().items()}
    images = (draw(shapes[row["shape"]][row["variant"]], row["scale"], row["rotation"]) for row in table)
    return bench.Stimuli.from_images(table, images)
