"""People's data are one value, whether they ship with a task or come from a lab."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from bench.api.files import digest
from bench.api.tables import with_numbers_spelt

EVERYONE = "people"
"""A table that names no group has this one."""


def has_ratings(rows: pd.DataFrame) -> bool:
    """Return whether the rows are ratings. A lab's condition may have that name too, but holds text."""
    return "rating" in rows and pd.api.types.is_numeric_dtype(rows["rating"])


def _as_text(table: pd.DataFrame) -> str:
    return str(with_numbers_spelt(table, 12).to_csv(index=False, float_format="%.12g", lineterminator="\n"))


@dataclass(frozen=True)
class Reported:
    """This holds what a study reports of a group whose single trials are not at hand."""

    participants: int
    accuracy: float
    ceiling: float


@dataclass(frozen=True, eq=False)
class Group:
    """A group holds its own rows of `HumanData.trials`."""

    name: str
    trials: pd.DataFrame
    reported: Reported | None = None

    @cached_property
    def participants(self) -> int | None:
        """Return the number of participants, if the data tell them apart."""
        ids = self.trials.get("participant", pd.Series(dtype=int))
        return self.reported.participants if self.reported else ids[ids > 0].nunique() or None

    @property
    def count(self) -> int | None:
        """Return the number of trials, or None for mean accuracies, each of which stands in as a single trial."""
        is_means = (self.trials["trials"] == 1).all() and (self.trials["correct"].fillna(0) % 1).any()
        return None if is_means else round(self.trials["trials"].sum())

    @cached_property
    def accuracy(self) -> float | None:
        """Return the share of right answers, if the data say which were right."""
        if self.reported:
            return self.reported.accuracy
        marked = self.trials.dropna(subset="correct")
        return float(marked["correct"].sum() / marked["trials"].sum()) if len(marked) else None


@dataclass(frozen=True, eq=False)
class HumanData:
    """These are the people that a subject is set against."""

    trials: pd.DataFrame
    """The columns are the task's conditions, `group`, and the counts `trials` and `correct`. A row may pool many.

    A lab's data also have `age` in years and `participant`, a number from 1, or 0 where the lab gives no id. They may
    have any other column of `Responses`. A row with 0 trials was shown to someone, and counts in no measure of people.
    """
    reference: str | None
    """The headline is measured against this group. None leaves that to the published people."""
    source: str
    """The data come from this study or file."""
    reported: Mapping[str, Reported] = field(default_factory=dict)
    """A group may have what its study reports."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """These summaries are no trials, and have the names that their task gives them."""
    stimuli: str | None = None
    """If the people took the task's own trials, this is the pool's hash, and `trials` says which pictures they saw."""
    took_chosen_trials: bool = False
    """Someone chose their trials, as with `--only`. A subject's score on other trials then says nothing of theirs."""
    chosen: str = ""
    """If these are some of the people that ship with a task, this says what `--reference` and `--keep` chose."""

    @cached_property
    def groups(self) -> dict[str, Group]:
        if self.trials.empty:
            return {}
        counted = self.trials[self.trials["trials"] > 0].groupby("group", sort=False)
        return {name: Group(name, rows, self.reported.get(name)) for name, rows in counted}

    @cached_property
    def digest(self) -> str:
        """Return a hash of all that a result depends on, whichever file the data came from."""
        tables = map(_as_text, (self.trials, *self.tables.values()))
        return digest(*tables, self.reference, self.stimuli, *["only"] * self.took_chosen_trials)

    @property
    def names(self) -> list[str]:
        """Return the names of all groups, those of the summaries too."""
        summarised = (name for table in self.tables.values() if "group" in table for name in table["group"])
        return [*self.groups, *dict.fromkeys(map(str, filter(None, summarised)))]

    @property
    def table(self) -> pd.DataFrame:
        """Return the one table that a lab gave, which is its summary or else its trials."""
        return next(iter(self.tables.values()), self.trials)
