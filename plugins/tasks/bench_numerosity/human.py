"""People's figures: those that ship with the task, or a lab's own."""

from importlib.resources import as_file, files
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api import tables
from bench.api.errors import BenchError
from bench_numerosity.design import COUNTS

NEURAL = ("n1", "n2", "neural_correlation")
BY_AGE = ("age_years", "weber_fraction")
FEWEST_PAIRS = 4
COARSEST = 3
"""A Weber fraction past this is taken for a percentage without its sign."""


def neural_similarity(own: pd.DataFrame | None) -> pd.DataFrame:
    return own if own is not None and "neural_correlation" in own else _shipped("numerosity_neural_similarity.csv")


def weber_by_age(own: pd.DataFrame | None) -> pd.DataFrame:
    return own if own is not None and "weber_fraction" in own else _shipped("numerosity_weber_by_age.csv")


def _shipped(name: str) -> pd.DataFrame:
    with as_file(files("bench_numerosity") / "data" / name) as path:
        return read_human(path)


def read_human(path: Path) -> pd.DataFrame:
    """Either kind of table, in an order that does not depend on the file's."""
    table = tables.read_any(path, (NEURAL, ()), (BY_AGE, ("source", "group")))
    return _neural(table) if "neural_correlation" in table else _by_age(table)


def _neural(table: tables.Table) -> pd.DataFrame:
    numbers = [table.numbers(column, COUNTS[0], COUNTS[-1]) for column in ("n1", "n2")]
    found: dict[tuple[int, int], float] = {}
    for row, (a, b, value) in enumerate(zip(*numbers, table.numbers("neural_correlation", -1, 1), strict=True)):
        if a % 1 or b % 1:
            raise table.error(row, f"n1 and n2 must be whole numbers, not {a:g} and {b:g}.")
        # A whole matrix in long form has a diagonal, and each pair twice.
        pair = int(min(a, b)), int(max(a, b))
        if a != b and found.setdefault(pair, value) != value:
            raise table.error(row, f"the pair {pair[0]} and {pair[1]} already has another neural_correlation.")
    if len(found) < FEWEST_PAIRS:
        raise BenchError(f"{table.path} has {len(found)} pairs of different numbers; it needs {FEWEST_PAIRS} or more.")
    return pd.DataFrame([(*pair, value) for pair, value in sorted(found.items())], columns=NEURAL)


def _by_age(table: tables.Table) -> pd.DataFrame:
    percent = any(cell.endswith("%") for cell in table.text("weber_fraction"))
    fractions = table.proportions("weber_fraction") if percent else table.numbers("weber_fraction", low=0)
    if (fractions > COARSEST).any():
        row = int(np.argmax(fractions > COARSEST))
        raise table.error(row, f"weber_fraction is {fractions[row]:g}. If these are percentages, put % after each.")
    frame = pd.DataFrame(
        {
            "age_years": table.numbers("age_years", 0, 120),
            "weber_fraction": fractions,
            "source": table.labels("source" if "source" in table else "group", "own data", blank=True),
        }
    )
    if (again := frame.duplicated(["source", "age_years"]).to_numpy()).any():
        raise table.error(int(again.argmax()), "this source already has this age. Give one summary for each age.")
    return frame.sort_values(["source", "age_years"], ignore_index=True)
