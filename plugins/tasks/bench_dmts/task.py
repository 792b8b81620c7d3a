"""The task's description, and the way into its parts."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import bench
from bench import MeasureInfo

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from PIL import Image


class MatchToSample(bench.Task):
    name = "dmts"
    title = "Delayed match to sample"
    summary = (
        "A shape is shown, taken away, and must then be picked among six. People are nearly always right, but are "
        "slower on some shapes. A model is human-like if those are the shapes that it finds easiest to confuse."
    )
    caveat = "People's times: Sablé-Meyer et al. (2022). The link from embeddings to times is Pajot et al.'s."
    headline = "choice_time_r"
    paradigm = "match_to_sample"
    curves = ("accuracy",)

    def __init__(self) -> None:
        self.measures = {
            "choice_time_r": MeasureInfo(
                "r between the model's difficulty and people's choice time, beyond grey level",
                0,
                1,
                0.98,
                {"program length": 0.47},
            ),
            "encoding_time_r": MeasureInfo("the same with the time that people take to memorise", 0, 1, 0.99),
            "mdl_r": MeasureInfo("the same with the length of the shape's program", 0, 0.47),
            "accuracy": MeasureInfo("how often the sample is picked", 1 / 6, 0.982),
        }

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        from bench_dmts.drawing import pool

        return pool(settings.quick)

    def score(self, subject: bench.Subject, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Score:
        from bench_dmts.measures import measure

        return measure(subject, stimuli.table, settings)

    def read_human(self, path: Path) -> pd.DataFrame:
        from bench_dmts.human import read_trials

        return read_trials(path)

    def example(self) -> Image.Image:
        from bench_dmts.figures import example

        return example()

    def figures(self, results: Sequence[bench.Result]) -> dict[str, Figure]:
        from bench_dmts.figures import times

        return {"People's choice time against the model's difficulty, one dot a shape": times(results)}
