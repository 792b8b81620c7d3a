"""People's figures are those that ship with the task, or a lab's own."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bench import AgeCurve, Settings, TableKind
from bench.api import tables
from bench.api.errors import BenchError
from bench_numerosity.design import COUNTS, people_called

NEURAL = ("n1", "n2", "neural_correlation")
BY_AGE = ("age_years", "weber_fraction")
FEWEST_PAIRS = 4
COARSEST = 3
"""A Weber fraction past this is taken for a percentage without its sign."""


def table_kinds() -> list[TableKind]:
    return [
        TableKind("neural similarity", NEURAL, (), _neural),
        TableKind("Weber fractions", BY_AGE, ("source", "group"), _by_age),
    ]


def neural_similarity(settings: Settings) -> pd.DataFrame:
    lab = settings.table("neural similarity")
    return _shipped("numerosity_neural_similarity.csv") if lab is None else lab


def weber_by_age(lab: pd.DataFrame | None) -> pd.DataFrame:
    if lab is not None and "weber_fraction" in lab:
        return lab
    return _shipped("numerosity_weber_by_age.csv").sort_values(["source", "age_years"])


def age_curves(human: pd.DataFrame | None) -> list[AgeCurve]:
    return [
        AgeCurve(people_called(source), "weber_fraction", rows["age_years"].tolist(), rows["weber_fraction"].tolist())
        for source, rows in weber_by_age(human).groupby("source")
    ]


@cache
def _shipped(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "data" / name)


def _neural(table: tables.Table) -> pd.DataFrame:
    numbers = [table.numbers(column, COUNTS[0], COUNTS[-1]) for column in ("n1", "n2")]
    by_pair: dict[tuple[int, int], float] = {}
    for row, (a, b, value) in enumerate(zip(*numbers, table.numbers("neural_correlation", -1, 1), strict=True)):
        if a % 1 or b % 1:
            raise table.error(row, f"n1 and n2 must be whole numbers, not {a:g} and {b:g}.")
        # A whole matrix in long form has a diagonal, and each pair twice.
        pair = int(min(a, b)), int(max(a, b))
        if a != b and by_pair.setdefault(pair, value) != value:
            raise table.error(row, f"the pair {pair[0]} and {pair[1]} already has another neural_correlation.")
    if len(by_pair) < FEWEST_PAIRS:
        raise BenchError(
            f"{table.path} has {len(by_pair)} pairs of different numbers; it needs {FEWEST_PAIRS} or more."
        )
    return pd.DataFrame([(*pair, value) for pair, value in sorted(by_pair.items())], columns=NEURAL)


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
    table.refuse(
        frame.duplicated(["source", "age_years"]), "this source already has this age. Give one summary for each."
    )
    return frame.sort_values(["source", "age_years"], ignore_index=True)
