"""The oddball's description, and the way into its parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import bench
from bench import MeasureInfo

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from PIL import Image

CHANCE, ADULTS, BABOONS = 1 / 6, 0.77, 0.47


class Oddball(bench.Task):
    name = "oddball"
    title = "Quadrilateral oddball"
    summary = (
        "Six quadrilaterals are shown, and one has a corner moved. People find it far more easily among regular "
        "shapes, such as squares, than among irregular ones. Baboons do not."
    )
    caveat = (
        "There are only 11 shapes, so intervals are wide and most models tie. Raw pixels already err like baboons, "
        "so a high baboon_r needs no object recognition. Figures: Sablé-Meyer et al. (2021)."
    )
    headline = "human_match"
    paradigm = "odd_one_out"
    curves = ("human_r", "baboon_r", "accuracy")

    def __init__(self) -> None:
        self.measures = {
            "human_match": MeasureInfo("human_r, scaled down as accuracy falls from adults' to chance", 0, 1),
            "human_r": MeasureInfo(
                "r with adults' error rates over the shapes", 0, 1, 0.98, {"baboons": 0.48, "symbolic model": 0.90}
            ),
            "baboon_r": MeasureInfo(
                "r with baboons' error rates", 0, 0.48, 0.97, {"baboons": 1, "symbolic model": 0.63}
            ),
            "human_partial_r": MeasureInfo("human_r with the baboons' errors partialled out", 0, 1),
            "regularity_r": MeasureInfo("r between accuracy and how regular the shape is", 0, 0.88),
            "search_rsa_r": MeasureInfo("r with how unlike people find two shapes in visual search", 0, 1, 0.99),
            "accuracy": MeasureInfo("how often the odd shape is picked", CHANCE, ADULTS, None, {"baboons": BABOONS}),
        }

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        from bench_oddball.drawing import pool

        return pool(settings.quick)

    def score(self, subject: bench.Subject, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Score:
        import pandas as pd

        from bench_oddball.measures import measure
        from bench_oddball.trials import count_errors, single_trials

        table = stimuli.table
        shapes = table[table["variant"] == "reference"].groupby("shape", sort=False).groups
        means = [subject.features[rows].mean(axis=0, dtype=float) for rows in shapes.values()]
        score = measure(count_errors(subject, table, settings), pd.DataFrame(means, list(shapes)), settings)
        return replace(score, trials=lambda: single_trials(subject, table, settings))

    def read_human(self, path: Path) -> pd.DataFrame:
        from bench_oddball.human import read_errors

        return read_errors(path)

    def example(self) -> Image.Image:
        from bench_oddball.figures import example

        return example()

    def figures(self, results: Sequence[bench.Result]) -> dict[str, Figure]:
        from bench_oddball.figures import errors_by_shape

        return {"Errors by shape, from the most regular to the least": errors_by_shape(results)}

    def trajectory_figures(self, results: Sequence[bench.Result]) -> dict[str, Figure]:
        return self.figures(results)
