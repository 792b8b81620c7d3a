"""Accuracy, and how well a model's confusability predicts people's times. Every interval takes shapes as the sample."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bench
from bench.api import stats
from bench_dmts import human
from bench_dmts.trials import DISTRACTORS, Trials, from_counts, from_table, respond

Floats = NDArray[np.float64]
DELAY, LONGER_DELAYS = 3, (5, 10, 15, 20)
SAME = 1e-7
"""Unit embeddings that are closer than this differ by float32 rounding only."""
_LINKS = {"choice_time_r": "choice_ms", "encoding_time_r": "encoding_ms", "mdl_r": "mdl"}


def difficulty(unit: Floats, trials: Trials) -> Floats:
    """For each target, the mean over its trials of the sum of 1 / distance to the distractors.

    It is NaN for a shape that is never a target, and infinite where a distractor has the target's embedding.
    """
    distances = np.array([np.linalg.norm(unit - row, axis=1) for row in unit])
    meetings = trials.meetings()
    with np.errstate(divide="ignore", invalid="ignore"):
        crowding = np.where(meetings > 0, meetings / np.where(distances < SAME, 0, distances), 0)
        hard: Floats = crowding.sum(axis=1) / (meetings.sum(axis=1) / DISTRACTORS)
    return hard


def link(shapes: pd.DataFrame, column: str, settings: bench.Settings) -> tuple[bench.Measure, Floats]:
    """r between difficulty and a column, with grey and its square partialled out of both, and its replicates."""
    known = shapes.dropna(subset=["difficulty", column])
    if len(known) < human.FEWEST_TARGETS:
        return bench.Measure.undefined(f"the human table has {column} for too few shapes"), np.array([])
    if np.isinf(known["difficulty"]).any():
        return bench.Measure.undefined("a target and a distractor have the same embedding"), np.array([])
    x, y = (known["difficulty"] / known["difficulty"].mean()).to_numpy(), known[column].to_numpy()
    grey = np.column_stack([known["grey"], known["grey"] ** 2])
    replicates = stats.pearson(x, y, stats.resample_counts(settings.rng("resamples"), len(known)), grey)
    return stats.correlation(x, y, controls=grey), replicates


def measure(subject: bench.Subject, table: pd.DataFrame, settings: bench.Settings) -> bench.Score:
    trials = from_counts(settings) if settings.human is None else from_table(settings.human)
    delays = (DELAY, *LONGER_DELAYS) if subject.has_memory else (DELAY,)
    answers = pd.concat([respond(subject, table, trials, delay) for delay in delays], ignore_index=True)
    counts = answers.groupby(["delay", "target"])["correct"].agg(trials="size", correct="sum").reset_index()
    accuracy = {int(delay): _accuracy(rows) for delay, rows in counts.groupby("delay")}
    shapes = human.shapes_from(settings.human)
    shapes["difficulty"] = difficulty(subject.unit[table.index[table["role"] == "option"]], trials)
    links = {name: link(shapes, column, settings) for name, column in _LINKS.items()}
    drawn = shapes[["difficulty", "choice_ms", "grey"]].replace(np.inf, np.nan).dropna()
    return bench.Score(
        measures={name: found for name, (found, _) in links.items()} | {"accuracy": accuracy[DELAY]},
        responses=counts.join(shapes["difficulty"], on="target"),
        replicates=links["choice_time_r"][1],
        units=len(drawn),
        breakdowns={"accuracy_by_delay": {str(d): m for d, m in accuracy.items()}} if subject.has_memory else {},
        details={column: [float(f"{value:.6g}") for value in drawn[column]] for column in drawn},
        trials=lambda: answers,
    )


def _accuracy(counts: pd.DataFrame) -> bench.Measure:
    """The mean over trials, with targets as the sample: a lab's table may show some more often than others."""
    mean = counts["correct"].sum() / counts["trials"].sum()
    return stats.mean_interval(mean + (counts["correct"] - mean * counts["trials"]) / counts["trials"].mean())
