"""A task declares the kinds of table that it takes as `--human`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from bench.api.errors import BenchError
from bench.api.tables import Layout, Table

TRIALS = "trials"
KEPT = ("participant_kept", "trial_kept")
ABOUT_A_TRIAL = ("group", "participant", "age", "age_months", *KEPT)
"""Every table of trials may have these columns."""
_ROUNDING = 5e-4
"""A number may differ by this share from a level that was rounded, as 4/3 differs from 1.333."""


@dataclass(frozen=True)
class TableKind:
    """A kind of table has a layout of columns, and a function that reads a table in it."""

    name: str
    """The name is `trials`, or the one under which `HumanData.tables` holds the summary."""
    required: Sequence[str]
    optional: Sequence[str]
    read: Callable[[Table], pd.DataFrame]
    answers: Sequence[str] = ()
    """In rows of trials, these columns hold the answer. `read` then gives what was shown, indexed by
    row, and may leave rows out. The core reads who answered and, unless `read` does, whether they were right."""
    shown: Sequence[str] = ()
    """A row in which all these columns are empty is no trial, but a screen such as an instruction."""
    missing: Sequence[str] = ()
    """In the columns of answers, these cells mean that there was none."""
    left_out: str = "are no trials of this task"
    """This says why `read` leaves rows out, to complete "12 row(s)"."""

    @property
    def layout(self) -> Layout:
        return self.required, [*self.optional, *(ABOUT_A_TRIAL if self.answers else ())]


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
