"""People's choices are the published counts, or a lab's own trials."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from bench import TableKind
from bench.api.arrays import Floats
from bench.api.tables import Table
from bench.humans.kinds import trials_of
from bench_comparison.design import DATA, ORDERS, RATIOS


@cache
def published() -> pd.DataFrame:
    """Return a row for each pair, numbered from 1, with how many people saw it and how many were right."""
    pairs = pd.read_csv(DATA / "comparison_pairs.csv")
    pairs.index += 1
    counts = pairs[["n1", "n2"]]
    return pairs.assign(
        ratio=(counts.max(axis=1) / counts.min(axis=1)).round(3),
        correct=np.where(pairs["n2"] > pairs["n1"], pairs["chose_second"], pairs["trials"] - pairs["chose_second"]),
    )


def published_counts() -> pd.DataFrame:
    """Return the published counts in the columns in which a subject's responses are counted."""
    return published().assign(pair=published().index, order=ORDERS[0])[["ratio", "pair", "order", "trials", "correct"]]


def published_accuracy(table: pd.DataFrame) -> Floats:
    """Return how often the study's people were right on each row's pair."""
    pairs = published().loc[table["pair"]]
    return np.asarray(pairs["correct"] / pairs["trials"])


def table_kinds() -> list[TableKind]:
    """Return the tables of trials on this task's own pairs, and by ratio alone, which gives no weights."""
    pairs = trials_of({"pair": published().index.tolist(), "order": ORDERS})

    def with_ratios(table: Table) -> pd.DataFrame:
        return pairs.read(table).join(published()["ratio"], on="pair")

    return [replace(pairs, read=with_ratios), trials_of({"ratio": RATIOS})]
