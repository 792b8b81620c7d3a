"""White dots on grey are drawn to a given count, total area and convex hull."""

import numpy as np
import pandas as pd
import shapely
from PIL import Image

import bench
from bench.api.arrays import Flags, Floats
from bench.kit.geometry import hull_area
from bench_comparison.design import GROUND, HEIGHT, WIDTH
from bench_comparison.human import published

SPREAD = 1.8
"""The largest radius is so many times the smallest."""
GAP = 3
"""So many pixels lie between two dots, and at the edge."""
TOLERANCE = 0.005
_FRAME = np.array([WIDTH, HEIGHT])
_DARTS, _ATTEMPTS = 40, 200
_RIM = np.exp(2j * np.pi * np.arange(16) / 16)


def pool(settings: bench.Settings) -> bench.Stimuli:
    rows = [
        (f"{pair:03d}_{side}.png", pair, side, int(row[f"n{side}"]), int(row[f"area{side}"]), row[f"hull{side}"])
        for pair, row in published().iloc[:: 4 if settings.quick else 1].iterrows()
        for side in (1, 2)
    ]
    images = (draw(n, area, hull, rng=settings.rng("dots", pair, side)) for _, pair, side, n, area, hull in rows)
    table = pd.DataFrame(rows, columns=["file", "pair", "side", "count", "area", "hull"])
    return bench.Stimuli.from_images(table, images)


def draw(count: int, area: float, hull: float, *, rng: np.random.Generator) -> Image.Image:
    """Draw a display whose white pixels have that area and that hull."""
    for _ in range(_ATTEMPTS):
        radii = np.sort([1, SPREAD, *rng.uniform(1, SPREAD, count - 2)])[::-1]
        radii *= np.sqrt(area / np.pi / (radii**2).sum())
        if (centres := _scatter(radii, hull, rng)) is None:
            continue
        ink = _ink(centres, radii)
        if abs(ink.sum() / area - 1) <= TOLERANCE and abs(hull_area(ink) / hull - 1) <= TOLERANCE:
            return Image.fromarray(np.where(ink, 255, GROUND).astype(np.uint8))
    raise bench.BenchError(f"{count} dots with an area of {area:g} and a hull of {hull:g} could not be placed.")


def _scatter(radii: Floats, hull: float, rng: np.random.Generator) -> Floats | None:
    """Throw centres at random into a field of about the right size, which is then stretched to the hull."""
    # The hull of n random points leaves out about this much of a rectangle.
    filled = 1 - 2.3 * np.log(len(radii)) / len(radii)
    field = _FRAME * np.sqrt(hull / filled / _FRAME.prod()) - 2 * radii.mean()
    centres = np.empty((len(radii), 2))
    for place, radius in enumerate(radii):
        darts = rng.uniform(-0.5, 0.5, (_DARTS, 2)) * field
        room = np.linalg.norm(darts[:, None] - centres[:place], axis=2) - radii[:place] - radius
        if not len(free := np.flatnonzero((room > 1.5 * GAP).all(axis=1))):
            return None
        centres[place] = darts[free[0]]
    for _ in range(4):
        # Whole pixels reach a little beyond the circle.
        rims = ((centres @ [1, 1j])[:, None] + (radii[:, None] + 0.2) * _RIM).ravel()
        centres *= np.sqrt(hull / shapely.linestrings(rims.real, rims.imag).convex_hull.area)
    apart = np.linalg.norm(centres[:, None] - centres, axis=2) - radii[:, None] - radii
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    if apart[np.triu_indices(len(radii), 1)].min() < GAP or (high - low > _FRAME - 2 * GAP).any():
        return None
    placed: Floats = centres + (_FRAME - low - high) / 2
    return placed


def _ink(centres: Floats, radii: Floats) -> Flags:
    ink = np.zeros((HEIGHT, WIDTH), dtype=bool)
    for (x, y), radius in zip(centres, radii, strict=True):
        across, down = (np.arange(int(at - radius), int(at + radius) + 1) for at in (x, y))
        inside = (across + 0.5 - x) ** 2 + (down[:, None] + 0.5 - y) ** 2 <= radius**2
        ink[down[0] : down[-1] + 1, across[0] : across[-1] + 1] |= inside
    return ink
