"""The `gt` task: geometric and topological odd one out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import bench
from bench_gt.concepts import CHANCE

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from PIL import Image

_ADULTS, _GROUPS = 0.851, {"Mundurucu": 0.6534, "children of 3 to 6": 0.3772}
_MEASURES = {
    "adult_level": bench.MeasureInfo(
        "Accuracy on a scale from chance (0) to Western adults (1), capped at 1.",
        chance=0,
        people=1,
        references={group: round((value - CHANCE) / (_ADULTS - CHANCE), 4) for group, value in _GROUPS.items()},
    ),
    "accuracy": bench.MeasureInfo(
        "How often the odd panel is picked, as the mean over the concepts.",
        chance=CHANCE,
        people=_ADULTS,
        references=_GROUPS,
    ),
    "concepts_above_chance": bench.MeasureInfo(
        "How many concepts have an interval above chance. Published counts rest on another test."
    ),
    "class_r": bench.MeasureInfo(
        "Correlation with the Mundurucu's accuracy by class. Only five classes have a figure.", chance=0
    ),
}


class GeometryTask(bench.Task):
    name = "gt"
    version = "1"
    title = "Geometric odd one out"
    summary = (
        "Five of six panels share a geometric or topological concept, such as parallel lines or symmetry; "
        "pick the one that does not. Of 43 concepts, Western adults get 85% right, and children of 3 to 6 get 38%."
    )
    caveat = (
        "The human figures come from the original slides, one for each concept, and not from these generated panels. "
        "The headline is a level of performance, not a match of error patterns."
    )
    headline = "adult_level"
    measures = _MEASURES
    paradigm = "odd_one_out"
    curves = ("accuracy", "accuracy_by_class")
    sheet_by = "concept"

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        from bench_gt import pool

        return pool.generate(settings)

    def score(self, subject: bench.Subject, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Score:
        from bench_gt import measures

        return measures.score(subject, stimuli, settings)

    def read_stimuli(self, folder: Path, settings: bench.Settings) -> bench.Stimuli:
        from bench_gt import folders

        return folders.read(folder, settings)

    def read_human(self, path: Path) -> pd.DataFrame:
        from bench_gt import people

        return people.read(path)

    def age_curves(self, human: pd.DataFrame | None) -> Sequence[bench.AgeCurve]:
        from bench_gt import people

        return () if human is None else people.age_curves(human)

    def example(self) -> Image.Image:
        from bench_gt import pool

        return pool.example(self.settings())

    def figures(self, results: Sequence[bench.Result]) -> Mapping[str, Figure]:
        from bench_gt import figures

        return {
            "Accuracy by class, beside people's": figures.by_class(results),
            "Accuracy by concept": figures.by_concept(results),
        }


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    return [GeometryTask()]
