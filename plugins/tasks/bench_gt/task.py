"""This module describes the task, and hands each of its jobs to the module that does it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from PIL import Image

import bench
from bench.api.abilities import ChecksReference, HasTrainingTrials, PublishesFigures, ReadsStimuli
from bench.api.arrays import Flags, Floats
from bench.api.measures import CORRELATION, SHARE, Range
from bench.api.people import Group
from bench_gt.concepts import CHANCE, CONCEPTS, TRAINING
from bench_gt.drawing.pool import example, generate
from bench_gt.figures import figures
from bench_gt.human import (
    accuracy_by_class,
    age_curves,
    concept_name,
    published_people,
    reference_obstacle,
    table_kinds,
)
from bench_gt.measures import measure, of_counts
from bench_gt.own_stimuli import read
from bench_gt.taught import with_taught_accuracy
from bench_gt.trials import deal, training_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_ADULTS, _GROUPS = 0.851, {"Mundurucu": 0.6534, "children of 3 to 6": 0.3772}
_TERMS = {
    "Mundurucu": "an Indigenous people of the Amazon, whose adults and children took the original test",
    "children of 3 to 6": "Western children of that age, on the original test",
}
_BREAKDOWNS = {"accuracy_by_class": "Accuracy by class of concept", "accuracy_by_concept": "Accuracy by concept"}
_CONDITIONS = {"concept": CONCEPTS}
_MEASURES = {
    "adult_level": bench.MeasureInfo(
        "Accuracy on a scale from chance (0) to Western adults (1), capped at 1.",
        chance=0,
        people=1,
        references={group: round((value - CHANCE) / (_ADULTS - CHANCE), 4) for group, value in _GROUPS.items()},
    ),
    "accuracy": bench.MeasureInfo(
        "How often the odd panel is noticed, with no teaching. Each concept counts the same.",
        chance=CHANCE,
        people=_ADULTS,
        references=_GROUPS,
    ),
    "taught_accuracy": bench.MeasureInfo(
        "How often a linear readout of the features picks the odd panel, once it was taught that concept on other "
        "panels. It shows what the features hold, and not what the model notices. People were not taught.",
        chance=CHANCE,
        trained_readout=True,
    ),
    "concepts_above_chance": bench.MeasureInfo(
        "How many concepts have an interval above chance. Published counts rest on another test.", is_count=True
    ),
    "class_r": bench.MeasureInfo(
        "Correlation, over five classes of concept, with the accuracy of the Mundurucu, an Amazonian people. "
        "Their figures are second-hand, from a web summary of the 2006 study whose label for one class is ambiguous.",
        chance=0,
    ),
}
_RANGES: dict[str, Range] = {
    "adult_level": (None, 1),
    "taught_accuracy": SHARE,
    "concepts_above_chance": (0, None),
    "class_r": CORRELATION,
}


class GeometryTask(bench.ChoiceTask, ChecksReference, HasTrainingTrials, PublishesFigures, ReadsStimuli):
    name = "gt"
    version = "1"
    title = "Geometric odd one out"
    summary = (
        "Five of six panels share a geometric or topological concept, such as parallel lines or symmetry; "
        "pick the one that does not. Of 43 concepts, Western adults get 85% right, and children of 3 to 6 get 38%."
    )
    caveat = (
        "The human figures come from the original slides, one for each concept, and not from these generated panels. "
        "The headline is a level of performance, not a match of error patterns. The Mundurucu's figures by class "
        "are second-hand, from a web summary of the study."
    )
    resampled = "the panels"
    gist = "Which picture breaks the geometric rule?"
    terms = _TERMS
    breakdowns = _BREAKDOWNS
    sources = (
        "S. Dehaene, V. Izard, P. Pica & E. Spelke (2006). Core knowledge of geometry in an Amazonian indigene group. "
        "Science 311, 381-384",
        "Véronique Izard & Elizabeth S. Spelke (2009). Development of sensitivity to geometry in visual forms. "
        "Human Evolution 23(3), 213-248",
        "Zekun Wang & Sashank Varma (2025). Computer vision modeling of the development of geometric and numerical "
        "concepts in humans. arXiv:2511.15029",
    )
    headline = "adult_level"
    measures = _MEASURES
    ranges = _RANGES
    reference = "Western adults"
    beyond_people = ("taught_accuracy",)
    paradigm = "odd_one_out"
    dot_products_suffice = True
    self_contained = True
    conditions = _CONDITIONS
    pool_by = ("class", "concept", "odd_panel")
    default_budget = 450  # Each odd panel once.
    trials_a_person = 90
    curves = ("accuracy", "accuracy_by_class", "taught_accuracy", "taught_accuracy_by_class", "condition_r_by_group")
    sheet_by = "concept"

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        return generate(settings)

    def read_stimuli(self, folder: Path, settings: bench.Settings) -> bench.Stimuli:
        return read(folder, settings)

    def deal(self, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Trials:
        return deal(stimuli, settings)

    def measure(self, responses: bench.Responses, settings: bench.Settings) -> bench.Score:
        return measure(responses, settings)

    def measure_embeddings(
        self, score: bench.Score, subject: bench.Subject, stimuli: bench.Stimuli, *, settings: bench.Settings
    ) -> bench.Score:
        return with_taught_accuracy(score, subject, stimuli, settings=settings)

    def human_tables(self) -> Sequence[bench.TableKind]:
        return table_kinds()

    def reference_obstacle(self, rows: pd.DataFrame) -> str | None:
        return reference_obstacle(rows)

    def people_accuracy(self, table: pd.DataFrame, settings: bench.Settings) -> Mapping[str, Floats]:
        spelt = table.assign(concept=table["concept"].astype(str).map(cache(concept_name)))
        return super().people_accuracy(spelt, settings) if settings.reference else accuracy_by_class(table, settings)

    def published_people(self) -> bench.HumanData:
        return published_people()

    def age_curves(self, human: pd.DataFrame | None) -> Sequence[bench.AgeCurve]:
        return age_curves(human)

    def example(self) -> Image.Image:
        return example()

    def figures(self, results: Sequence[bench.Result]) -> Mapping[str, Figure]:
        return figures(results)

    def balanced_over(self) -> Sequence[str]:
        return ("concept", "odd_panel")

    def easy_trials(
        self, like: bench.Trials, stimuli: bench.Stimuli, count: int, *, rng: np.random.Generator
    ) -> tuple[bench.Trials, bench.Stimuli]:
        practice = training_trials(stimuli.table, count, rng)
        return (practice, stimuli) if practice else super().easy_trials(like, stimuli, count, rng=rng)

    def scored(self, table: pd.DataFrame) -> Flags:
        return np.asarray(table["class"] != TRAINING)

    def match(self, responses: bench.Responses, group: Group, settings: bench.Settings) -> bench.Score:
        counts = responses.counts(["concept"])
        spelt = counts.assign(concept=[concept_name(str(concept)) for concept in counts["concept"]])
        return super().match(bench.Responses.from_counts(spelt, CHANCE), group, settings)

    def recompute(self, stored: bench.StoredResult, settings: bench.Settings) -> bench.Score:
        responses = bench.Responses.from_frame(stored.responses)
        if not responses.is_pooled:
            return measure(responses, settings)
        if stored.result.protocol.task_version != self.version:
            raise bench.BenchError("Its accuracies are another version's, and its trials were pooled. Run it again.")
        return of_counts(responses, stored.result, settings)

    def people_by_part(self, result: bench.Result) -> dict[str, dict[str, dict[str, float]]]:
        people = result.details.get("people")
        return {"accuracy_by_class": {people["who"].capitalize(): people["by_class"]}} if people else {}
