"""People's trials and times: the summaries that ship, or a table of single trials."""

from pathlib import Path

import numpy as np
import pandas as pd

import bench
from bench.api.tables import read_table
from bench_dmts.drawing import DATA, programs

CHOICES = [f"choice{place}" for place in range(1, 7)]
TIMES = ["encoding_ms", "choice_ms"]
_KEPT = ["participant_kept", "trial_kept"]
FEWEST_TARGETS = 8


def shipped_shapes() -> pd.DataFrame:
    return pd.read_csv(DATA / "dmts_shapes.csv", index_col="shape")


def distractor_counts() -> pd.DataFrame:
    """How often each distractor (columns) met each target (rows)."""
    return pd.read_csv(DATA / "dmts_distractor_counts.csv", index_col="target")


def read_trials(path: Path) -> pd.DataFrame:
    """One row a trial, with NaN for the times of a trial that was not kept."""
    table = read_table(path, ["target", *CHOICES, "choice_ms"], ["encoding_ms", *_KEPT])
    trials = pd.DataFrame({column: table.names(column, programs()) for column in ["target", *CHOICES]})
    options = trials[CHOICES].to_numpy()
    shown = (options == trials[["target"]].to_numpy()).sum(axis=1)
    if (shown != 1).any():
        row = int((shown != 1).argmax())
        raise table.error(row, f"the target must be among the six choices once, not {shown[row]} times.")
    kept = np.all([np.ones(len(table), dtype=bool), *(table.flags(name) for name in _KEPT if name in table)], axis=0)
    for column in TIMES:
        trials[column] = np.where(kept, table.numbers(column, low=0, blank=True), np.nan) if column in table else np.nan
    if (timed := trials.dropna(subset="choice_ms")["target"].nunique()) < FEWEST_TARGETS:
        raise bench.BenchError(
            f"{path} has kept choice times for {timed} targets. {FEWEST_TARGETS} or more are needed."
        )
    return trials.sort_values(list(trials), ignore_index=True)


def shapes_from(trials: pd.DataFrame | None) -> pd.DataFrame:
    """Each shape's grey level, MDL and mean times."""
    shapes = shipped_shapes()
    if trials is not None:
        shapes[TIMES] = trials.groupby("target")[TIMES].mean()
    return shapes
