"""This module describes the task, and names the functions that do its work."""

import bench
from bench import MeasureInfo
from bench.kit.lazy import lazy_method
from bench_dmts.design import CHANCE, DISTRACTORS, PEOPLE, SHAPES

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
        "correlation of how crowded a shape is in the model's features with people's time to memorise it",
        0,
        1,
        ceiling=0.99,
    ),
    "mdl_r": MeasureInfo(
        "correlation of how crowded a shape is in the model's features with the length of its program", 0, 0.47
    ),
}
TERMS = {
    "distractor": "one of the five wrong shapes in a trial",
    "grey level": "how much ink a shape has, which alone affects people's times",
    "program length": "the length of the shortest list of drawing commands that makes the shape",
}
MATCH = {"human_match": "The headline, human_match, measured against each group's own times"}
BREAKDOWNS = {"accuracy_by_delay": "Accuracy by the number of blank steps after the sample"}


class MatchToSample(bench.ChoiceTask):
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
    )
    headline = "human_match"
    measures = MEASURES
    reference = "adults"
    match_meanings = MATCH
    paradigm = "match_to_sample"
    dot_products_suffice = True
    self_contained = True
    conditions = CONDITIONS
    pool_by = ("kind", "delay", "target")
    default_budget = 1632  # 24 a shape.
    trials_a_person = 68
    curves = ("margin_r", "confusion_match", "accuracy", "choice_time_r")

    stimuli = lazy_method("bench_dmts.drawing:pool")
    deal = lazy_method("bench_dmts.trials:deal")
    measure = lazy_method("bench_dmts.measures:measure")
    measure_embeddings = lazy_method("bench_dmts.embeddings:measure_embeddings")
    match = lazy_method("bench_dmts.measures:match_group")
    ceiling = lazy_method("bench_dmts.measures:ceiling_of")
    stored_subject = lazy_method("bench_dmts.embeddings:stored_subject")
    recompute = lazy_method("bench_dmts.measures:recompute")
    people_accuracy = lazy_method("bench_dmts.human:people_accuracy")
    human_tables = lazy_method("bench_dmts.human:table_kinds")
    trial_columns = lazy_method("bench_dmts.human:trial_columns")
    example = lazy_method("bench_dmts.figures:example")
    figures = lazy_method("bench_dmts.figures:figures")
