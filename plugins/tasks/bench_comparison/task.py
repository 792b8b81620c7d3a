"""This module describes the task, and hands each of its jobs to the module that does it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from PIL import Image

import bench
from bench import MeasureInfo
from bench.api.abilities import ChecksReference, PublishesFigures
from bench.api.arrays import Floats
from bench.api.measures import SHARE
from bench.api.people import Group
from bench_comparison.design import CHANCE, ORDERS, PEOPLE, RATIOS, WEIGHTS
from bench_comparison.drawing import pool
from bench_comparison.figures import PUBLISHED, example, figures
from bench_comparison.human import published, published_accuracy, published_counts, table_kinds
from bench_comparison.measures import match_group, measure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


CONDITIONS = {"ratio": RATIOS}
MEASURES = {
    "acuity_match": MeasureInfo(
        "how near the weight on number is to people's: the smaller over the larger. Guessing, counting and "
        "following another cue all give 0",
        0,
        1,
    ),
    "number_weight": MeasureInfo("how strongly the choice follows the ratio of the counts", 0, WEIGHTS["number"]),
    "area_weight": MeasureInfo(
        "how strongly the choice follows the ratio of the dots' total areas", 0, WEIGHTS["area"]
    ),
    "hull_weight": MeasureInfo("how strongly the choice follows how far the dots are spread", 0, WEIGHTS["hull"]),
    "accuracy": MeasureInfo("how often the display with more dots is picked", CHANCE, PEOPLE),
}
TERMS = {"weight": "how much a doubling of a cue moves the choice, in a probit regression on number, area and spread"}
MATCH = "The headline, acuity_match, measured against each group"
RANGES = {"acuity_match": SHARE}
BREAKDOWNS = {"accuracy_by_ratio": "Accuracy by the ratio of the two counts"}


class Comparison(bench.ChoiceTask, ChecksReference, PublishesFigures):
    name = "comparison"
    version = "1"
    title = "Which has more dots?"
    summary = (
        "Two displays hold 20 to 51 dots each. People cannot count them at a glance, but the larger the ratio of the "
        "counts, the more often they are right. A subject is human-like if it is as sharp as they are, and no sharper."
    )
    caveat = (
        "People's choices are from Emily Sanford's study of tiny numerical differences. They saw other displays with "
        "the same counts, areas and hulls, one after the other, while a chat model sees both at once."
    )
    resampled = "the pairs and of people's choices"
    gist = "Which of two displays has more dots?"
    terms = TERMS
    breakdowns = BREAKDOWNS
    sources = (
        "Emily Sanford's data on tiny numerical differences, in the repository emilysanford1994/TinyDifferences",
    )
    headline = "acuity_match"
    self_contained = True
    measures = MEASURES
    ranges = RANGES
    reference = "people"
    paradigm = "which_has_more"
    conditions = CONDITIONS
    default_budget = 640  # All the trials.
    trials_a_person = 160

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        return pool(settings)

    def measure(self, responses: bench.Responses, settings: bench.Settings) -> bench.Score:
        return measure(responses, settings)

    def people_accuracy(self, table: pd.DataFrame, settings: bench.Settings) -> Mapping[str, Floats]:
        if settings.reference:
            return super().people_accuracy(table, settings)
        return {self.reference: published_accuracy(table)}

    def human_tables(self) -> Sequence[bench.TableKind]:
        return table_kinds()

    def example(self) -> Image.Image:
        return example()

    def figures(self, results: Sequence[bench.Result]) -> Mapping[str, Figure]:
        return figures(results)

    def deal(self, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Trials:
        """Return each pair of displays in both orders."""
        rows = np.arange(len(stimuli)).reshape(-1, 2)
        options = np.concatenate([rows, rows[:, ::-1]])
        pairs, counts = (stimuli.table[column].to_numpy()[options] for column in ("pair", "count"))
        ratios = published().loc[pairs[:, 0], "ratio"]
        conditions = {"ratio": ratios, "pair": pairs[:, 0], "order": np.repeat(ORDERS, len(rows))}
        return bench.Trials(self.paradigm, "Which picture has more dots?", options, counts.argmax(axis=1), conditions)

    def balanced_over(self) -> Sequence[str]:
        return ("ratio", "pair")

    def match(self, responses: bench.Responses, group: Group, settings: bench.Settings) -> bench.Score:
        by_ratio = super().match(responses, group, settings)
        if "pair" not in group.trials:
            return by_ratio
        acuity = match_group(responses, group, settings)
        return replace(acuity, measures={**acuity.measures, **by_ratio.measures}, meaning=MATCH)

    def published_people(self) -> bench.HumanData:
        return bench.HumanData(published_counts().assign(group=self.reference), self.reference, "Emily Sanford's study")

    def reference_obstacle(self, rows: pd.DataFrame) -> str | None:
        return None if "pair" in rows else "a weight on number takes the columns pair and order"

    def people_by_part(self, result: bench.Result) -> dict[str, dict[str, dict[str, float]]]:
        whose = result.details.get("whose_by_ratio", PUBLISHED)
        return {"accuracy_by_ratio": {whose: result.details.get("people_by_ratio", {})}}
