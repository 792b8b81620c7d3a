"""The task as the core sees it. Its parts are imported on use, so that listing tasks stays quick."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import bench
from bench import MeasureInfo
from bench_dmts.design import CHANCE, DISTRACTORS, PEOPLE, SHAPES

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from PIL import Image

CONDITIONS = {"target": SHAPES}
MEASURES = {
    "human_match": MeasureInfo("margin_r, scaled down as accuracy falls from people's to chance", 0, 1, ceiling=0.98),
    "margin_r": MeasureInfo(
        "r between how narrowly the subject chooses and people's choice time, beyond grey level", 0, 1, ceiling=0.98
    ),
    "confusion_match": MeasureInfo(
        "on people's wrong trials, how often their pick is the distractor that the subject scores highest",
        1 / DISTRACTORS,
    ),
    "accuracy": MeasureInfo("how often the sample is picked", CHANCE, PEOPLE),
    "choice_time_r": MeasureInfo(
        "r between how close a shape's embedding lies to its distractors' and people's choice time, beyond grey level",
        0,
        1,
        ceiling=0.98,
        references={"program length": 0.47},
    ),
    "encoding_time_r": MeasureInfo("r between that closeness and people's time to memorise", 0, 1, ceiling=0.99),
    "mdl_r": MeasureInfo("r between that closeness and the length of the shape's program", 0, 0.47),
}


class MatchToSample(bench.ChoiceTask):
    name = "dmts"
    version = "2"
    title = "Delayed match to sample"
    summary = (
        "A shape is shown, taken away, and must then be picked among six. People are nearly always right, but are "
        "slower on some shapes. A model is human-like if it is right too, and those are its closest calls."
    )
    caveat = (
        "People's times and errors: Sablé-Meyer et al. (2022). The link from embeddings to times, in choice_time_r, "
        "is Pajot et al.'s; a model can score on it without doing the task."
    )
    headline = "human_match"
    measures = MEASURES
    paradigm = "match_to_sample"
    dot_products_suffice = True
    conditions = CONDITIONS
    pool_by = ("kind", "delay", "target")
    default_budget = 1632  # 24 a shape.
    trials_a_person = 68
    curves = ("margin_r", "confusion_match", "accuracy", "choice_time_r")

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        from bench_dmts.drawing import pool

        return pool(settings.quick)

    def deal(self, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Trials:
        from bench_dmts.trials import deal

        return deal(stimuli.table, settings)

    def measure(self, responses: bench.Responses, settings: bench.Settings) -> bench.Score:
        from bench_dmts.measures import measure

        return measure(responses, settings)

    def measure_embeddings(
        self, score: bench.Score, subject: bench.Subject, stimuli: bench.Stimuli, *, settings: bench.Settings
    ) -> bench.Score:
        from bench_dmts.embeddings import with_links

        return with_links(score, subject, settings)

    def rescore(self, stored: bench.StoredResult, settings: bench.Settings) -> bench.Score:
        from bench_dmts.embeddings import StoredCosines, with_links
        from bench_dmts.rescoring import without_answers

        encoder = None if stored.similarities is None else StoredCosines(stored.similarities)
        if encoder and stored.stimuli and stored.result.setup.decision == "cosine":
            return self.score(encoder, stored.stimuli(), settings)
        if not (stored.same_trials and "option_1" in stored.responses):
            return without_answers(stored, settings)
        if not stored.same_human:
            # Two tables may hold the same trials, and yet give them to other groups with other answers.
            stored = replace(stored, responses=self._relabelled(stored, settings))
        score = super().rescore(stored, settings)
        return with_links(score, encoder, settings) if encoder else score

    def _relabelled(self, stored: bench.StoredResult, settings: bench.Settings) -> pd.DataFrame:
        assert stored.stimuli is not None
        conditions = self.deal(stored.stimuli(), settings).conditions
        return stored.responses.assign(**conditions.iloc[stored.responses["trial"]].reset_index(drop=True))

    def read_human(self, path: Path) -> pd.DataFrame:
        from bench_dmts.human import read_trials

        return read_trials(path)

    def trial_columns(self, responses: bench.Responses, stimuli: bench.Stimuli) -> pd.DataFrame:
        from bench_dmts.human import as_trials

        return as_trials(responses, stimuli.table)

    def example(self) -> Image.Image:
        from bench_dmts.figures import example

        return example()

    def figures(self, results: Sequence[bench.Result]) -> dict[str, Figure]:
        from bench_dmts.figures import times

        return {"People's choice time against how hard the model finds the shape, one dot a shape": times(results)}
