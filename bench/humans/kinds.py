"""The usual table of people has a row for each trial, with its conditions."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from bench.api.errors import BenchError
from bench.api.tables import Table
from bench.api.tables.kind import TRIALS, TableKind

_ROUNDING = 5e-4
"""A number may differ by this share from a level that was rounded, as 4/3 differs from 1.333."""


def trials_of(conditions: Mapping[str, Sequence[str | float]], optional: Sequence[str] = ()) -> TableKind:
    """Return the usual table: a row for each trial, with its conditions and `correct`. Some may be `optional`."""
    required = [name for name in conditions if name not in optional]
    read = partial(read_conditions, conditions=conditions)
    return TableKind(TRIALS, [*required, "correct"], [*optional, "trials"], read, answers=["correct"])


def read_conditions(table: Table, conditions: Mapping[str, Sequence[str | float]]) -> pd.DataFrame:
    """Return each row's level of each condition that the table has. One error names the faults of all columns."""
    columns: dict[str, Sequence[str | float]] = {}
    faults = []
    for name, levels in conditions.items():
        try:
            columns |= {name: _levels(table, name, levels)} if name in table else {}
        except BenchError as error:
            faults.append(str(error))
    if faults:
        raise BenchError("\n".join(faults))
    return pd.DataFrame(columns, range(len(table)))


def _levels(table: Table, name: str, levels: Sequence[str | float]) -> Sequence[str | float]:
    if all(isinstance(level, str) for level in levels):
        return table.names(name, map(str, levels))
    codes, given = pd.factorize(table.numbers(name))
    known = np.array(levels, dtype=np.float64)
    closest = np.abs(given[:, None] - known).argmin(axis=1)
    is_far = np.abs(given - known[closest]) > np.where(known % 1, _ROUNDING * np.abs(known), 1e-9)[closest]
    strays = ", ".join(f"{value:g}" for value in given[is_far])
    table.refuse(is_far[codes], f"{name} is {strays}, not one of {', '.join(map(str, levels))}.")
    return [levels[place] for place in closest[codes]]
