"""The nets learn from these drawings, which are the same for every seed and every encoder."""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter

import bench
from bench.api.arrays import Vectors
from bench.api.files import digest
from bench.api.progress import say
from bench.kit.archives import cached_pool
from bench_dmts.drawing import EXTENT, SAMPLE_SCALE, STROKE, centred, draw, programs, strokes
from bench_dmts.language import parse
from bench_relational.dmts.programs import random_programs

VERSION = 1
"""Raise this, and the nets' version, whenever the drawings change."""
GRID = 24
LIKE_A_TEST_SHAPE, LIKE_ANOTHER = 0.85, 0.95
"""From these cosines between looks on, a drawing is left out of the corpus."""
_FRAME, _BLUR = 144, 3


def look(program: str) -> Vectors:
    """Return a drawing's ink as a unit vector, blurred so that a stroke a little out of place still matches.

    It comes from a quick sketch, since most programs are turned down. A mere dot gives zeros.
    """
    lines, extent = centred(strokes(parse(program)))
    if extent < 1e-6:
        return np.zeros(GRID**2, dtype=np.float32)
    sketch = Image.new("L", (_FRAME, _FRAME))
    for line in lines:
        path = line * EXTENT / extent + complex(_FRAME, _FRAME) / 2
        ImageDraw.Draw(sketch).line(path.view(np.float64).round(3).tolist(), fill=255, width=round(STROKE))
    ink = np.asarray(sketch.filter(ImageFilter.GaussianBlur(_BLUR)).reduce(_FRAME // GRID), dtype=np.float32).ravel()
    unit: Vectors = ink / np.linalg.norm(ink)
    return unit


@cache
def _test_looks() -> Vectors:
    """Return the looks of the 68 test shapes, also mirrored and turned by right angles."""
    grids = np.array([look(program) for program in programs().values()]).reshape(-1, GRID, GRID)
    turned = [np.rot90(side, quarters, axes=(1, 2)) for side in (grids, grids[:, ::-1]) for quarters in range(4)]
    return np.concatenate(turned).reshape(-1, GRID**2)


def distinct(texts: Iterable[str], count: int) -> list[str]:
    """Return the first `count` programs that look like no test shape and like no earlier one.

    Many programs draw the same thing, so their texts cannot tell.
    """
    kept: list[str] = []
    known = np.zeros((count, GRID**2), dtype=np.float32)
    for text in texts:
        seen = look(text)
        repeated = (known[: len(kept)] @ seen).max(initial=0) >= LIKE_ANOTHER
        if seen.any() and not repeated and (_test_looks() @ seen).max() < LIKE_A_TEST_SHAPE:
            known[len(kept)] = seen
            kept.append(text)
            if len(kept) == count:
                break
    return kept


def corpus(count: int) -> bench.Stimuli:
    """Return `count` drawings. Image 2i is drawing i as an option, and image 2i + 1 is the same as a sample."""
    return cached_pool(digest("relational corpus", VERSION, count), partial(_draw, count))


def _draw(count: int) -> bench.Stimuli:
    say(f"Drawing {count:,} shapes to learn from.")
    writing, sizing = np.random.default_rng(VERSION).spawn(2)
    # Simple drawings come up early, so the order is shuffled before the last ones are set aside for validation.
    texts = sizing.permutation(distinct(random_programs(writing), count)).tolist()
    places = [
        place
        for text, scale in zip(texts, sizing.uniform(1, SAMPLE_SCALE, count).round(3), strict=True)
        for place in ((text, "option", 1.0), (text, "sample", scale))
    ]
    table = pd.DataFrame(places, columns=["program", "role", "scale"])
    return bench.Stimuli.from_images(table, (draw(text, scale) for text, _, scale in places))
