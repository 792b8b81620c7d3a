"""A task declares the kinds of table that it takes as `--human`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from bench.api.tables.cells import Table
from bench.api.tables.rows import Layout

TRIALS = "trials"
KEPT = ("participant_kept", "trial_kept")
ABOUT_A_TRIAL = ("group", "participant", "age", "age_months", *KEPT)
"""Every table of trials may have these columns."""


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
