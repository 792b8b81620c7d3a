"""Whether two drawings look alike. Many programs draw the same thing, so their texts cannot tell."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from bench.api.arrays import Vectors
from bench_dmts.drawing import EXTENT, STROKE, programs, strokes
from bench_dmts.language import parse

Looks = Vectors

GRID = 24
LIKE_A_TEST_SHAPE, LIKE_ANOTHER = 0.85, 0.95
"""The cosines between looks from which a drawing is left out of the corpus."""
_FRAME, _BLUR = 144, 3


def look(program: str) -> Looks:
    """A drawing's ink as a unit vector, blurred so that a stroke that is a little out of place still matches.

    It comes from a quick sketch, since most programs are turned down. A mere dot gives zeros.
    """
    lines = strokes(parse(program))
    points = np.concatenate(lines)
    low, high = (complex(bound(points.real), bound(points.imag)) for bound in (np.min, np.max))
    if (extent := max((high - low).real, (high - low).imag)) < 1e-6:
        return np.zeros(GRID**2, dtype=np.float32)
    sketch = Image.new("L", (_FRAME, _FRAME))
    for line in lines:
        path = (line - (low + high) / 2) * EXTENT / extent + complex(_FRAME, _FRAME) / 2
        ImageDraw.Draw(sketch).line(path.view(np.float64).round(3).tolist(), fill=255, width=round(STROKE))
    ink = np.asarray(sketch.filter(ImageFilter.GaussianBlur(_BLUR)).reduce(_FRAME // GRID), dtype=np.float32).ravel()
    unit: Looks = ink / np.linalg.norm(ink)
    return unit


@cache
def _test_looks() -> Looks:
    grids = np.array([look(program) for program in programs().values()]).reshape(-1, GRID, GRID)
    turned = [np.rot90(side, quarters, axes=(1, 2)) for side in (grids, grids[:, ::-1]) for quarters in range(4)]
    return np.concatenate(turned).reshape(-1, GRID**2)


def is_held_out(seen: Looks) -> bool:
    """Whether it looks like one of the 68 test shapes, even mirrored or turned by right angles."""
    return bool((_test_looks() @ seen).max() >= LIKE_A_TEST_SHAPE)
