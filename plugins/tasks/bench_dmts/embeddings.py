"""This module measures how crowded a shape is among its distractors, and sets that against people's times."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import bench
from bench.api import stats
from bench.api.arrays import Floats
from bench_dmts import human
from bench_dmts.design import DISTRACTORS, SHAPES
from bench_dmts.trials import meetings, of_group

SAME = 1e-7
"""Unit embeddings that are closer than this differ by float32 rounding only."""
LINKS = {"choice_time_r": "choice_ms", "encoding_time_r": "encoding_ms", "mdl_r": "mdl"}


class StoredCosines(bench.Subject):
    """This subject has only a model's stored cosines, which decide all its choices under the cosine rule."""

    def __init__(self, upper: Floats, distance: str) -> None:
        count = int(np.sqrt(2 * len(upper)))
        super().__init__(np.zeros((count, 1)), distance=distance)
        self.cosines = np.zeros((count, count))
        rows, columns = np.triu_indices(count)
        self.cosines[rows, columns] = self.cosines[columns, rows] = upper

    def similarity(self, rows: ArrayLike, columns: ArrayLike | None = None) -> Floats:
        chosen: Floats = self.cosines[np.ix_(np.asarray(rows), np.asarray(rows if columns is None else columns))]
        return chosen


def stored_subject(stored: bench.StoredResult) -> bench.Subject | None:
    setup = stored.result.setup
    cosines = stored.similarities if setup.decision == setup.distance else None
    return None if cosines is None else StoredCosines(cosines, setup.distance)


def measure_embeddings(
    score: bench.Score, subject: bench.Subject, stimuli: bench.Stimuli, *, settings: bench.Settings
) -> bench.Score:
    cosines = subject.similarity(range(len(subject.features)))
    measures = {**score.measures, **links(subject, settings)}
    return replace(score, measures=measures, similarities=cosines[np.triu_indices(len(cosines))])


def links(subject: bench.Subject, settings: bench.Settings) -> dict[str, bench.Measure]:
    """Return the correlations of the shapes' crowding with people's times, and with the programs' lengths."""
    cosines = subject.similarity(range(len(subject.features)))[: len(SHAPES), : len(SHAPES)]
    if subject.distance == "euclidean":  # As the cosines of unit vectors that lie as far apart.
        cosines = 1 - (1 - cosines) ** 2 / 2
    met = human.distractor_counts().to_numpy(np.float64)
    if settings.humans and settings.reference:
        met = meetings(settings.humans.trials[of_group(settings.humans.trials, settings.reference)])
    shapes = human.shapes_of(settings.reference).assign(difficulty=difficulty(cosines, met))
    return {name: link(shapes, column) for name, column in LINKS.items()}


def difficulty(cosines: Floats, met: Floats) -> Floats:
    """Return for each target the mean over its trials of the sum of 1 / distance to the distractors.

    It is NaN for a shape that is never a target, and infinite where a distractor has the target's embedding.
    """
    distances = np.sqrt(np.maximum(cosines.diagonal()[:, None] + cosines.diagonal() - 2 * cosines, 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        crowding = np.where(met > 0, met / np.where(distances < SAME, 0, distances), 0)
        hard: Floats = crowding.sum(axis=1) / (met.sum(axis=1) / DISTRACTORS)
    return hard


def link(shapes: pd.DataFrame, column: str) -> bench.Measure:
    """Return r between difficulty and a column, with the grey level partialled out of both."""
    known = shapes.dropna(subset=["difficulty", column])
    if len(known) < human.FEWEST_TARGETS:
        return bench.Measure.undefined(f"the human table has {column} for too few shapes")
    if np.isinf(known["difficulty"]).any():
        return bench.Measure.undefined("a target and a distractor have the same embedding")
    relative = known["difficulty"] / known["difficulty"].mean()
    return stats.correlation(relative, known[column], controls=human.grey_terms(known))
