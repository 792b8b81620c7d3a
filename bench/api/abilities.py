"""Only some tasks can do these things. A task has an ability if it has the method, and may also inherit from it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    import pandas as pd

    from bench.api.arrays import Flags
    from bench.api.people import HumanData
    from bench.api.responses import Responses
    from bench.api.stimuli import Stimuli
    from bench.api.subject import Subject
    from bench.api.task import Settings, StoredResult


@runtime_checkable
class ReadsStimuli(Protocol):
    """The task takes `--stimuli`."""

    def read_stimuli(self, folder: Path, settings: Settings) -> Stimuli:
        """Return the pool in a lab's own folder. `Stimuli.from_files` makes one."""


@runtime_checkable
class ReadsHuman(Protocol):
    """The task reads a lab's `--human` file itself, in place of its `human_tables`.

    `--column`, `--keep` and `--ignore` are then refused.
    """

    def read_human(self, path: Path) -> pd.DataFrame:
        """Return the table for `settings.human`. A `group` column names its people."""


@runtime_checkable
class PublishesFigures(Protocol):
    """The task ships a summary of people in place of their trials, and `--reference` and `--keep` choose from it."""

    def published_people(self) -> HumanData:
        """Return that summary as if a lab had given it."""


@runtime_checkable
class ChecksReference(Protocol):
    """The task's headline cannot be measured against just any group."""

    def reference_obstacle(self, rows: pd.DataFrame) -> str | None:
        """Return why a group with these rows cannot be the reference, if it cannot."""


@runtime_checkable
class HasTrainingTrials(Protocol):
    """Some of the task's trials count in no measure."""

    def scored(self, table: pd.DataFrame) -> Flags:
        """Return which rows of a table of responses count."""


@runtime_checkable
class NamesItsTrials(Protocol):
    """A lab's table for the task needs more than the conditions and `correct`."""

    def trial_columns(self, responses: Responses, stimuli: Stimuli) -> pd.DataFrame:
        """Return those further columns, for `bench participants`."""


@runtime_checkable
class RebuildsSubject(Protocol):
    """The task stores enough similarities to answer new trials without the model."""

    def stored_subject(self, stored: StoredResult) -> Subject | None:
        """Return a subject that answers any trials as the model would, if this result has those similarities."""
