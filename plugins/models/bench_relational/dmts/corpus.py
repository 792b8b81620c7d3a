"""The drawings that the nets learn from. They are the same for every seed and every encoder."""

import zipfile
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO

import numpy as np
import pandas as pd

import bench
from bench.api.files import atomic, cache_dir
from bench.api.progress import say
from bench_dmts.drawing import SAMPLE_SCALE, draw
from bench_relational.dmts import looks
from bench_relational.dmts.programs import programs

VERSION = 1
"""Raise this, and the nets' version, whenever the drawings change."""


def distinct(texts: Iterable[str], count: int) -> list[str]:
    """The first `count` programs that look like no test shape and like no earlier one."""
    kept: list[str] = []
    known = np.zeros((count, looks.GRID**2), dtype=np.float32)
    for text in texts:
        seen = looks.look(text)
        repeated = (known[: len(kept)] @ seen).max(initial=0) >= looks.LIKE_ANOTHER
        if seen.any() and not repeated and not looks.is_held_out(seen):
            known[len(kept)] = seen
            kept.append(text)
            if len(kept) == count:
                break
    return kept


def corpus(count: int) -> bench.Stimuli:
    """`count` drawings. Image 2i is drawing i as an option, and image 2i + 1 is the same as a sample."""
    path = cache_dir("stimuli") / f"relational-corpus-v{VERSION}-{count}.zip"
    with suppress(OSError, KeyError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        table = pd.read_csv(BytesIO(archive.read("manifest.csv")))
        return bench.Stimuli(table, list(table.pop("digest")), [archive.read(file) for file in table["file"]])
    say(f"Drawing {count:,} shapes to learn from.")
    drawn = _draw(count)
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr("manifest.csv", drawn.table.assign(digest=drawn.digests).to_csv(index=False))
        for file, png in zip(drawn.table["file"], drawn.sources, strict=True):
            assert isinstance(png, bytes)
            archive.writestr(file, png)
    return drawn


def _draw(count: int) -> bench.Stimuli:
    writing, sizing = np.random.default_rng(VERSION).spawn(2)
    # Simple drawings come up early, so the order is shuffled before the last ones are set aside for validation.
    texts = sizing.permutation(distinct(programs(writing), count)).tolist()
    places = [
        place
        for text, scale in zip(texts, sizing.uniform(1, SAMPLE_SCALE, count).round(3), strict=True)
        for place in ((text, "option", 1.0), (text, "sample", scale))
    ]
    table = pd.DataFrame(places, columns=["program", "role", "scale"])
    return bench.Stimuli.from_images(table, (draw(text, scale) for text, _, scale in places))
