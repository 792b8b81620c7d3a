"""This module describes the task, and hands each of its jobs to the module that does it."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
from PIL import Image

import bench
from bench_triangles.drawing import example, pool
from bench_triangles.human import pairs, published, table_kinds

MEASURES = {
    "human_match": bench.MeasureInfo(
        "whether the model finds the same triangles alike as people do, beyond their size: the rank correlation, "
        "with the ratios of area and of perimeter partialled out",
        0,
        1,
        ceiling=0.87,
        references={"thinness": 0.55},
    ),
    "rating_r": bench.MeasureInfo(
        "plain rank correlation of the model's dissimilarities with people's ratings",
        0,
        1,
        references={"thinness": 0.72},
    ),
}
TERMS = {"thinness": "a rule that knows only each triangle's area / perimeter², which is what people mostly go by"}


class Triangles(bench.RatingsTask):
    name = "triangles"
    title = "Likeness of triangles"
    summary = (
        "People rated how alike pairs of 48 triangles are. They ignore position and orientation, and go by size and "
        "by how thin a triangle is. A model is human-like if it finds the same pairs alike, beyond their size."
    )
    caveat = (
        "The ratings are those of 91 people, from Carr et al. (2017). The rule for thinness is no model of vision: it "
        "is given each triangle's geometry. This test is no part of the overall score."
    )
    gist = "How alike are these two triangles?"
    terms = TERMS
    sources = (
        "Jon W. Carr, Kenny Smith, Hannah Cornish & Simon Kirby (2017). The cultural evolution of structured languages "
        "in an open-ended, continuous world. Cognitive Science 41(4), 892-923",
    )
    measures = MEASURES
    reference = "people"
    resampled = "the triangles and of the raters"
    self_contained = True
    scale_each_rater = True

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        return pool(settings)

    def pairs(self) -> pd.DataFrame:
        return pairs()

    def humans(self) -> bench.HumanData:
        return published()

    def human_tables(self) -> Sequence[bench.TableKind]:
        return table_kinds()

    def example(self) -> Image.Image:
        return example()
