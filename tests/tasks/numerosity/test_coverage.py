"""Do the 95% intervals hold the value that a fresh pool of the same size gives on average?

`NUMEROSITY_POOLS=100 pytest -s` on this file prints the coverage tables of the manual.
"""

import os

import numpy as np
import pandas as pd
import pytest

import bench
from bench.api import stats
from bench_numerosity import comparison
from bench_numerosity.design import BARS, SETS
from bench_numerosity.headline import headline
from bench_numerosity.intervals import resample

POOLS = int(os.environ.get("NUMEROSITY_POOLS", "0"))


def simulate(score, undrawn, mixed, number, pools, sets):
    rng, rows = np.random.default_rng(0), []
    for seed in range(pools):
        pool = undrawn(rng, sets)
        found = score(mixed(pool.table, rng, number), pool, stats.REPLICATES if POOLS else 200, seed=seed)
        rows += [(name, "", m.value, m.low, m.high) for name, m in found.measures.items()]
        for name, by_set in found.breakdowns.items():
            rows += [(name, part, m.value, m.low, m.high) for part, m in by_set.items()]
    table = pd.DataFrame(rows, columns=["measure", "set", "value", "low", "high"]).dropna()
    expected = table.groupby(["measure", "set"])["value"].transform("mean")
    table["covered"] = (table["low"] <= expected) & (expected <= table["high"])
    table["width"] = (table["high"] - table["low"]) / table.groupby(["measure", "set"])["value"].transform("std")
    return table.groupby("measure").agg(
        n=("value", "size"), mean=("value", "mean"), covered=("covered", "mean"), width=("width", "mean")
    )


@pytest.mark.parametrize("number", [1, 0.3, 0] if POOLS else [0.5])
def test_intervals_cover(score, undrawn, mixed, monkeypatch, number):
    if not POOLS:
        monkeypatch.setattr(comparison, "ROUNDS", 2)
    found = simulate(score, undrawn, mixed, number, POOLS or 40, SETS if POOLS else SETS[:1])
    print(f"\nnumber signal {number}\n{found.round(3)}")
    # Without a number signal, the few Weber fractions that are defined are false alarms.
    found = found.drop(index=[] if number else ["weber_fraction", "weber_fraction_by_set"], errors="ignore")
    assert found["covered"].min() >= 0.82
    assert found["covered"].mean() >= 0.92
    # A normal 95% interval is 3.92 standard deviations wide: coverage must not be bought with width.
    assert found["width"].median() < 5


@pytest.mark.parametrize("among_bars", [0, 0.5, 1, 2] if POOLS else [1])
def test_the_headlines_interval_covers_whichever_part_is_smallest(task, undrawn, mixed, monkeypatch, among_bars):
    """At 1 the parts are about equal, which is the hardest case for the interval of a minimum."""
    if not POOLS:
        monkeypatch.setattr(stats, "REPLICATES", 200)
    rng, rows = np.random.default_rng(0), []
    for seed in range(3 * POOLS or 60):
        table, settings = undrawn(rng, (SETS[0], SETS[4], BARS)).table, task.settings(seed=seed)
        features = mixed(table, rng, np.where(table["varied_shape"], 0.5 * among_bars, 0.5))
        estimates, _ = headline(bench.Subject(features), table, resample(table, settings), settings=settings)
        rows += [{"measure": name, **vars(estimate.measure())} for name, estimate in estimates.items()]
    table = pd.DataFrame(rows)
    expected = table.groupby("measure")["value"].transform("mean")
    table["covered"] = (table["low"] <= expected) & (expected <= table["high"])
    summary = table.groupby("measure")[["value", "covered"]].mean()
    print(f"\nnumber signal among bars x {among_bars}\n{summary.round(3)}")
    assert summary.loc["number_sense", "covered"] >= 0.9
    assert summary.loc["varied_shape_r", "covered"] >= 0.9
