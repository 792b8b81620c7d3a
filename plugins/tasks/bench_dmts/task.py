"""This module describes the task, and hands each of its jobs to the module that does it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd
from PIL import Image

import bench
from bench import MeasureInfo
from bench.api.abilities import NamesItsTrials, RebuildsSubject
from bench.api.arrays import Floats
from bench.api.measures import CORRELATION, SHARE
from bench.api.people import Group
from bench_dmts.design import CHANCE, DISTRACTORS, PEOPLE, SHAPES
from bench_dmts.drawing import pool
from bench_dmts.embeddings import measure_embeddings, stored_subject
from bench_dmts.figures import example, figures
from bench_dmts.human import published_accuracy, table_kinds, trial_columns
from bench_dmts.measures import ceiling_of, match_group, measure, recompute
from bench_dmts.trials import deal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CONDITIONS = {"target": SHAPES}
MEASURES = {
    "human_match": MeasureInfo(
        "whether the model's closest calls are the shapes on which people are slow: that correlation, "
        "scaled down as its accuracy falls from people's to chance",
        0,
        1,
        ceiling=0.98,
    ),
    "margin_r": MeasureInfo(
        "correlation of how narrowly the model chooses with people's time to choose, beyond the shapes' grey level",
        0,
        1,
        ceiling=0.98,
    ),
    "confusion_match": MeasureInfo(
        "on people's wrong trials, how often their pick is the distractor that the subject scores highest",
        1 / DISTRACTORS,
    ),
    "accuracy": MeasureInfo("how often the sample is picked", CHANCE, PEOPLE),
    "choice_time_r": MeasureInfo(
        "correlation of how crowded a shape is in the model's features with people's time to choose, beyond grey level",
        0,
        1,
        ceiling=0.98,
        references={"program length": 0.47},
    ),
    "encoding_time_r": MeasureInfo(
        "correlation of how crowded a shape is in the model's features with people's time to memorise it, "
        "beyond grey level",
        0,
        1,
        ceiling=0.99,
    ),
    "mdl_r": MeasureInfo(
        "correlation of how crowded a shape is in the model's features with the length of its program, "
        "beyond grey level",
        0,
        0.47,
    ),
}
TERMS = {
    "distractor": "one of the five wrong shapes in a trial",
    "grey level": "how much ink a shape has, which alone affects people's times",
    "program length": "the length of the shortest list of drawing commands that makes the shape",
}
MATCH = "The headline, human_match, measured against each group's own times"
RANGES = {name: CORRELATION for name in MEASURES if name.endswith("_r")} | {"confusion_match": SHARE}
BREAKDOWNS = {"accuracy_by_delay": "Accuracy by the number of blank steps after the sample"}


class MatchToSample(bench.ChoiceTask, NamesItsTrials, RebuildsSubject):
    name = "dmts"
    version = "2"
    title = "Delayed match to sample"
    summary = (
        "A shape is shown, taken away, and must then be picked among six. People are nearly always right, but are "
        "slower on some shapes. A model is human-like if it is right too, and those are its closest calls."
    )
    caveat = (
        "People's times and errors: Sablé-Meyer et al. (2022). Linking people's times to how crowded a shape is "
        "in a model's features is Pajot et al.'s method; a model can score on it without doing the task."
    )
    resampled = "the shapes"
    gist = "Which of six shapes was just shown?"
    terms = TERMS
    breakdowns = BREAKDOWNS
    sources = (
        "Mathias Sablé-Meyer, Kevin Ellis, Josh Tenenbaum & Stanislas Dehaene (2022). A language of thought for the "
        "mental representation of geometric shapes. Cognitive Psychology 139, 101527",
        "Declan Campbell, Sreejan Kumar, Tyler Giallanza, Jonathan D. Cohen & Thomas L. Griffiths (2023). Relational "
        "constraints on neural networks reproduce human biases towards abstract geometric regularity. arXiv:2309.17363",
        "Maxence Pajot & others (n.d.). Can neural networks model the human perception of geometric shapes? "
        "Preprint, doi:10.31234/osf.io/sfb8e_v1",
    )
    headline = "human_match"
    measures = MEASURES
    ranges = RANGES
    reference = "adults"
    paradigm = "match_to_sample"
    dot_products_suffice = True
    self_contained = True
    conditions = CONDITIONS
    pool_by = ("kind", "delay", "target")
    default_budget = 1632  # 24 a shape.
    trials_a_person = 68
    curves = ("margin_r", "confusion_match", "accuracy", "choice_time_r")

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        return pool(settings)

    def deal(self, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Trials:
        return deal(stimuli, settings)

    def measure(self, responses: bench.Responses, settings: bench.Settings) -> bench.Score:
        return measure(responses, settings)

    def measure_embeddings(
        self, score: bench.Score, subject: bench.Subject, stimuli: bench.Stimuli, *, settings: bench.Settings
    ) -> bench.Score:
        return measure_embeddings(score, subject, stimuli, settings=settings)

    def match(self, responses: bench.Responses, group: Group, settings: bench.Settings) -> bench.Score:
        return replace(match_group(responses, group, settings), meaning=MATCH)

    def ceiling(self, group: Group) -> bench.Measure:
        return ceiling_of(group)

    def stored_subject(self, stored: bench.StoredResult) -> bench.Subject | None:
        return stored_subject(stored)

    def recompute(self, stored: bench.StoredResult, settings: bench.Settings) -> bench.Score:
        return recompute(stored, settings)

    def people_accuracy(self, table: pd.DataFrame, settings: bench.Settings) -> Mapping[str, Floats]:
        if settings.reference:
            return super().people_accuracy(table, settings)
        return {self.reference: published_accuracy(table)}

    def human_tables(self) -> Sequence[bench.TableKind]:
        return table_kinds()

    def trial_columns(self, responses: bench.Responses, stimuli: bench.Stimuli) -> pd.DataFrame:
        return trial_columns(responses, stimuli)

    def example(self) -> Image.Image:
        return example()

    def figures(self, results: Sequence[bench.Result]) -> Mapping[str, Figure]:
        return figures(results)
