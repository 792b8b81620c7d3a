"""People's choices: the published counts, or a lab's own trials."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api import people
from bench.api.tables import read_any
from bench_comparison.design import DATA, ORDERS, RATIOS


@cache
def published() -> pd.DataFrame:
    """A row for each pair, numbered from 1, with how many people saw it and how many were right."""
    pairs = pd.read_csv(DATA / "comparison_pairs.csv")
    pairs.index += 1
    counts = pairs[["n1", "n2"]]
    return pairs.assign(
        ratio=(counts.max(axis=1) / counts.min(axis=1)).round(3),
        correct=np.where(pairs["n2"] > pairs["n1"], pairs["chose_second"], pairs["trials"] - pairs["chose_second"]),
    )


def published_counts() -> pd.DataFrame:
    """As a subject's responses are counted."""
    return published().assign(pair=published().index, order=ORDERS[0])[["ratio", "pair", "order", "trials", "correct"]]


def read(path: Path) -> pd.DataFrame:
    """Trials on this task's own pairs, or else by ratio alone, which gives no weights."""
    table = read_any(path, (["pair", "order", "correct"], people.COLUMNS), (["ratio", "correct"], people.COLUMNS))
    if "pair" not in table:
        return people.read_trials(table, {"ratio": RATIOS})
    trials = people.read_trials(table, {"pair": published().index.tolist(), "order": ORDERS})
    return trials.assign(ratio=published().loc[trials["pair"], "ratio"].to_numpy())
