"""This module describes the task, and hands each of its jobs to the module that does it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from PIL import Image

import bench
from bench import MeasureInfo
from bench.api.measures import CORRELATION, SHARE
from bench.api.people import Group
from bench_oddball.design import ADULTS, BABOONS, CHANCE, CONDITIONS, OWN_TRIALS
from bench_oddball.drawing import pool
from bench_oddball.figures import example, figures
from bench_oddball.human import published, table_kinds
from bench_oddball.measures import WITHOUT_EASIEST, match_group, measure, measure_embeddings
from bench_oddball.trials import deal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = {
    "human_match": MeasureInfo(
        "whether the model errs where adults do: the correlation over 88 conditions, scaled down as its accuracy falls "
        "from adults' to chance",
        0,
        1,
        ceiling=0.97,
    ),
    "condition_r": MeasureInfo(
        "correlation with adults' error rates over the 88 conditions of shape, display and deviant", 0, 1, ceiling=0.97
    ),
    "accuracy": MeasureInfo("how often the odd shape is picked", CHANCE, ADULTS, references={"baboons": BABOONS}),
    "human_r": MeasureInfo(
        "correlation with adults' error rates over the 11 shapes",
        0,
        1,
        ceiling=0.98,
        references={"baboons": 0.48, "symbolic model": 0.90},
    ),
    "baboon_r": MeasureInfo(
        "correlation with baboons' error rates over the 11 shapes",
        0,
        0.48,
        ceiling=0.97,
        references={"baboons": 1, "symbolic model": 0.63},
    ),
    "human_partial_r": MeasureInfo(
        "correlation with adults' error rates over the 11 shapes, beyond what baboons' errors explain", 0, 1
    ),
    "regularity_r": MeasureInfo("correlation between accuracy and how regular the shape is", 0, 0.88),
    "search_rsa_r": MeasureInfo(
        "correlation with how unlike people find two shapes in visual search", 0, 1, ceiling=0.99
    ),
}
TERMS = {
    "deviant": "the shape with one corner moved, in one of four ways",
    "display": "either one deviant among five intact shapes, or the other way round",
    "Himba adults": "herders of northern Namibia, with little or no schooling",
    "adults, first graders, preschoolers": "French groups of the same study",
    "symbolic model": "a rule that counts right angles, parallel sides, and equal sides and angles",
}
BREAKDOWNS = {"error_by_shape": "Error rate by shape, in the conditions that the reference group met"}
_CORRELATIONS = [name for name in (*MEASURES, "shared_r", WITHOUT_EASIEST.measure) if name.endswith("_r")]
RANGES = dict.fromkeys(_CORRELATIONS, CORRELATION) | {"error": SHARE}


class Oddball(bench.ChoiceTask):
    name = "oddball"
    version = "2"
    title = "Quadrilateral oddball"
    summary = (
        "Six quadrilaterals are shown, and one has a corner moved. People find it far more easily among regular "
        "shapes, such as squares, than among irregular ones. Baboons do not."
    )
    caveat = (
        "The headline's interval holds the study's 11 shapes fixed, so it says nothing of other shapes. Raw pixels "
        "already err like baboons over those shapes, so a high correlation with baboons needs no object recognition. "
        "The errors of adults, children and baboons are from Sablé-Meyer et al. (2021)."
    )
    resampled = "the deviants and of people's errors"
    gist = "Which of six shapes has a corner moved?"
    terms = TERMS
    breakdowns = BREAKDOWNS
    sources = (
        "Mathias Sablé-Meyer, Joël Fagot, Serge Caparos, Timo van Kerkoerle, Marie Amalric & Stanislas Dehaene (2021). "
        "Sensitivity to geometric shape regularity in humans and baboons: A putative signature of human singularity. "
        "PNAS 118(16), e2023123118",
        "Mathias Sablé-Meyer, Lucas Benjamin, Cassandra Potier Watkins, Chenxi He, Maxence Pajot, Théo Morfoisse, "
        "Fosca Al Roumi & Stanislas Dehaene (2025). A geometric shape regularity effect in the human brain. "
        "eLife, reviewed preprint 106464",
        "Declan Campbell, Sreejan Kumar, Tyler Giallanza, Jonathan D. Cohen & Thomas L. Griffiths (2023). Relational "
        "constraints on neural networks reproduce human biases towards abstract geometric regularity. arXiv:2309.17363",
    )
    headline = "human_match"
    measures = MEASURES
    ranges = RANGES
    reference = "adults"
    beyond_people = ("search_rsa_r",)
    paradigm = "odd_one_out"
    dot_products_suffice = True
    self_contained = True
    conditions = CONDITIONS
    pool_by = tuple(CONDITIONS)
    default_budget = 4400  # 50 a condition.
    trials_a_person = 176
    curves = ("condition_r", "human_r", "baboon_r", "accuracy")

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
        return match_group(responses, group, settings)

    def humans(self) -> bench.HumanData:
        return published()

    def human_tables(self) -> Sequence[bench.TableKind]:
        return table_kinds()

    def example(self) -> Image.Image:
        return example()

    def figures(self, results: Sequence[bench.Result]) -> Mapping[str, Figure]:
        return figures(results)

    def trajectory_figures(self, results: Sequence[bench.Result]) -> Mapping[str, Figure]:
        return figures(results)

    def people_by_part(self, result: bench.Result) -> dict[str, dict[str, dict[str, float]]]:
        groups = zip(result.details.get("shape_errors", {}).items(), ("", OWN_TRIALS), strict=False)
        return {"error_by_shape": {name + note: errors for (name, errors), note in groups}}
