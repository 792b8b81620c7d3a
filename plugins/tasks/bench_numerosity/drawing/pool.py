"""This module says which images the default pool holds, and makes the table that describes them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

import bench
from bench.api.plots import tile
from bench_numerosity.cues import measure_ink
from bench_numerosity.design import BARS, COUNTS, IMAGES_PER_COUNT, LEVELS, SETS, SHAPES, StimulusSet
from bench_numerosity.drawing.bars import ASPECT_RATIOS, draw_bars, lay_out_bars
from bench_numerosity.drawing.clip_art import ICONS, STYLES, draw_icons
from bench_numerosity.drawing.shapes import draw_shapes, radius_for

FREE_AREAS = (115, 5184)
"""An item's area in set 5 lies in this range."""
QUICK_VARIANTS = (0, 1, 4, 5, 6, 8, 9, 10, 13, 14)
"""These are two shapes at every level. With fewer levels the measures shift by more than their intervals."""


@dataclass(frozen=True)
class Display:
    """A display is one image. A count's variants are five levels by three shapes or, for bars, the aspect ratios."""

    set: StimulusSet
    count: int
    variant: int

    @property
    def level(self) -> int:
        return self.variant // len(SHAPES)

    @property
    def shape(self) -> str:
        return self.set.shapes[self.variant % len(self.set.shapes)]

    def row(self) -> dict[str, Any]:
        level = str(self.level + 1) if self.set.controls else ""
        parts = (self.set.name, level, str(self.count), f"{self.count}_{self.variant + 1:02d}.png")
        return {
            "file": "/".join(part for part in parts if part),
            "set": self.set.name,
            "level": level,
            "shape": self.shape if self.set.controls else "",
            "count": self.count,
            "pairing": self.set.pairing,
            "headline": not self.set.clip_art and self.set != BARS,
            "varied_shape": self.set == BARS,
        }

    def draw(self, settings: bench.Settings) -> Image.Image:
        # A stream for each image, so that a subset of the pool has the same pixels.
        rng = settings.rng("display", self.set.name, self.count, self.variant)
        if self.set == BARS:
            return draw_bars(lay_out_bars(self.count, ASPECT_RATIOS[self.variant], rng))
        if self.set.clip_art:
            return draw_icons(str(rng.choice(ICONS)), STYLES[self.variant % len(STYLES)], self.count, rng=rng)
        if self.set.controls:
            total = LEVELS[settings.options["levels"]][self.set.controls][self.level]
            radius = radius_for(self.shape, self.set.controls, total / self.count)
            return draw_shapes([self.shape] * self.count, [radius] * self.count, rng)
        shapes = rng.choice(self.set.shapes, self.count).tolist()
        low, high = np.log(FREE_AREAS)
        areas = np.exp(rng.uniform(low, high, self.count))
        return draw_shapes(shapes, [radius_for(s, "area", area) for s, area in zip(shapes, areas, strict=True)], rng)


def displays(quick: bool = False) -> list[Display]:
    return [
        Display(stimulus_set, count, variant)
        for stimulus_set in (*SETS, BARS)
        for count in COUNTS.tolist()
        for variant in range(stimulus_set.images_per_count)
        if not quick or variant % IMAGES_PER_COUNT in QUICK_VARIANTS
    ]


def draw_pool(settings: bench.Settings) -> bench.Stimuli:
    planned = displays(settings.quick)
    cues = []

    def images() -> Iterator[Image.Image]:
        for display in planned:
            image = display.draw(settings)
            ink = measure_ink(image)
            assert ink is not None
            cues.append(ink.cues(display.count))
            yield image

    pool = bench.Stimuli.from_images([display.row() for display in planned], images())
    return replace(pool, table=pool.table.join(pd.DataFrame(cues)))


def example() -> Image.Image:
    settings = bench.Settings("numerosity", options={"levels": "guide"})
    chosen = [Display(stimulus_set, count, 12) for stimulus_set, count in zip(SETS[1:], (7, 5, 2, 9, 4), strict=True)]
    return tile([display.draw(settings) for display in (*chosen, Display(BARS, 3, 22))], 3, size=224)
