"""This module describes the task, and hands each of its jobs to the module that does it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from PIL import Image

import bench
from bench.api.abilities import ReadsStimuli
from bench.api.measures import CORRELATION, SHARE
from bench_numerosity.design import LEVELS
from bench_numerosity.drawing.pool import draw_pool, example
from bench_numerosity.figures import figures, trajectory_figures
from bench_numerosity.human import age_curves, table_kinds
from bench_numerosity.measures import recompute, score
from bench_numerosity.own_stimuli import read_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = {
    "number_sense": bench.MeasureInfo(
        "Whether the model's similarities follow the ratio of two counts, also beyond size, spread and shape: 1 for "
        "a logarithmic number line, 0 for a model that sees only such a cue",
        chance=0,
    ),
    "weber_r": bench.MeasureInfo("How well similarity follows the ratio of two counts (Weber's law)", chance=0),
    "beyond_cues_r": bench.MeasureInfo(
        "How well similarity follows the counts' ratio once area, perimeter, spread and item size are controlled",
        chance=0,
    ),
    "varied_shape_r": bench.MeasureInfo(
        "How well similarity follows the counts' ratio among bars of very different shapes, once area, perimeter, "
        "spread, item size and perimeter² / area are controlled",
        chance=0,
    ),
    "distance_r": bench.MeasureInfo(
        "Distance effect: correlation of similarity with the difference between two counts; human-like is negative",
        chance=0,
        lower_is_better=True,
    ),
    "size_r": bench.MeasureInfo(
        "Size effect: correlation of similarity with the mean of two counts; human-like is positive", chance=0
    ),
    "ratio_r2": bench.MeasureInfo("Ratio effect: how well (R²) similarity falls exponentially with larger / smaller"),
    "neural_r": bench.MeasureInfo(
        "Correlation with how alike two counts are to single neurons in the human brain", chance=0
    ),
    "weber_fraction": bench.MeasureInfo(
        "Acuity of a readout that is trained to judge which image has more; smaller is sharper. The readout may use "
        "any cue, so this shows no likeness to people: read it against the baselines",
        lower_is_better=True,
        trained_readout=True,
    ),
    "line_linear_r2": bench.MeasureInfo("How well (R²) the model's number line fits evenly spaced numbers"),
    "line_log_r2": bench.MeasureInfo("How well (R²) the model's number line fits logarithmically spaced numbers"),
    "line_order_r": bench.MeasureInfo("Rank correlation of the model's number line with 1 to 9; 1 is all in order"),
}
TERMS = {
    "similarity": "the cosine between a model's features for two pictures",
    "number line": "the counts 1 to 9, placed on a line so that those which the model finds alike lie close",
    "convex hull": "the smallest outline around all the items, a measure of their spread",
    "Weber fraction": "roughly, the smallest relative difference between two counts that can be told apart",
    "set": "a kind of picture, which holds one cue constant or lets several vary",
}
BREAKDOWNS = {
    "distance_r_by_set": "The distance effect in each set of pictures",
    "size_r_by_set": "The size effect in each set",
    "ratio_r2_by_set": "The ratio effect in each set",
}
RANGES = (
    dict.fromkeys(MEASURES, CORRELATION)
    | dict.fromkeys(("ratio_r2", "line_linear_r2", "line_log_r2"), SHARE)
    | {"weber_fraction": (0, None)}
)


class Numerosity(bench.Task, ReadsStimuli):
    name = "numerosity"
    version = "2"
    title = "The mental number line"
    summary = (
        "The model sees displays of 1 to 9 items. People tell two counts apart by their ratio (Weber's law), whatever "
        "the items' size, spread or shape. The headline asks whether the model's similarities follow that law, and "
        "whether they still do once those cues are controlled, among simple shapes and among bars of varied length."
    )
    caveat = (
        "The headline is fit to an ideal logarithmic number line, not to people's responses to these images. The "
        "other measures can be had without number: convex hull alone gives the distance, size and ratio effects, and "
        "the Weber fraction's read-out is trained on labelled images and may use any cue. Children's Weber fractions "
        "come from other displays, and are from Binz & Endres (2019) and Barner et al. (2016)."
    )
    resampled = "the pictures"
    gist = "Are counts told apart by their ratio?"
    terms = TERMS
    breakdowns = BREAKDOWNS
    sources = (
        "Zekun Wang & Sashank Varma (2025). Computer vision modeling of the development of geometric and numerical "
        "concepts in humans. arXiv:2511.15029",
        "Esther F. Kutter, Gert Dehnen, Valeri Borger, Rainer Surges, Florian Mormann & Andreas Nieder (2023). "
        "Distinct neuronal representation of small and large numbers in the human medial temporal lobe. "
        "Nature Human Behaviour 7, 1998",
        "Marcel Binz & Dominik Endres (2019). Emulating human developmental stages with Bayesian neural networks. "
        "arXiv:1902.07579",
        "D. Barner, G. Alvarez, J. Sullivan, N. Brooks, M. Srinivasan & M. C. Frank (2016). Learning mathematics in a "
        "visuospatial format: A randomized, controlled trial of mental abacus instruction. "
        "Child Development 87(4), 1146-1158",
    )
    headline = "number_sense"
    measures = MEASURES
    ranges = RANGES
    beyond_people = ("weber_r", "beyond_cues_r", "varied_shape_r")
    options: Mapping[str, tuple[str, ...]] = {"levels": tuple(LEVELS)}
    curves = (
        "varied_shape_r",
        "distance_r_by_set",
        "size_r_by_set",
        "ratio_r2_by_set",
        "distance_r",
        "size_r",
        "ratio_r2",
        "weber_fraction",
        "line_order_r",
        "line_log_r2",
        "line_linear_r2",
    )
    sheet_by = "set"
    dot_products_suffice = True
    self_contained = True

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        return draw_pool(settings)

    def score(self, subject: bench.Subject, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Score:
        return score(subject, stimuli, settings)

    def recompute(self, stored: bench.StoredResult, settings: bench.Settings) -> bench.Score:
        return recompute(stored, settings)

    def read_stimuli(self, folder: Path, settings: bench.Settings) -> bench.Stimuli:
        return read_folder(folder, settings)

    def human_tables(self) -> Sequence[bench.TableKind]:
        return table_kinds()

    def age_curves(self, human: pd.DataFrame | None) -> Sequence[bench.AgeCurve]:
        return age_curves(human)

    def example(self) -> Image.Image:
        return example()

    def figures(self, results: Sequence[bench.Result]) -> Mapping[str, Figure]:
        return figures(results)

    def trajectory_figures(self, results: Sequence[bench.Result]) -> Mapping[str, Figure]:
        return trajectory_figures(results)
