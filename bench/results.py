"""This module gives results as a table, for pandas and R."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from bench.api.errors import BenchError
from bench.api.result import Result
from bench.engine.registry import registry
from bench.engine.trial_table import Origins, trial_tables
from bench.report.frames import headlines_frame, measures_frame
from bench.store import model_facts
from bench.store.results import Failure, Outcome, gather_results


class Results(list[Result]):
    """This list of results converts to two tables: its scores, and its trials."""

    def __init__(self, results: Iterable[Result] = (), origins: Origins | None = None) -> None:
        super().__init__(results)
        self._origins = origins or Origins()

    def to_dataframe(self, breakdowns: bool = False) -> pd.DataFrame:
        """Return a row for each measure of each result and, on request, for each part of its breakdowns.

        A model with a headline on each of the suite's tasks, under one protocol, also gets a row whose task is
        `overall`, unless it was trained on a task's kind of stimuli. The columns `architecture`, `objective` and
        `dataset` are from `models.toml`: the published one, and that in your folder.
        """
        suite = registry().suite()
        facts = model_facts.read(filter(None, [suite.published, self._origins.folder]))
        return measures_frame(self, suite.tasks, facts, breakdowns=breakdowns)

    def trials(self) -> pd.DataFrame:
        """Return a row for each model and trial of the choice tasks, as `bench trials` does.

        A network's full run on `gt`, `oddball` or `dmts` gives only the trials of the default short form, unless it was
        made with `trials=True`. A result whose trials cannot be told, such as one of a folder that is not at hand, is
        named and left out.
        """
        return pd.concat(trial_tables(self, self._origins, leave_out=True), ignore_index=True)

    def _headlines(self) -> pd.DataFrame:
        return headlines_frame(self)

    def __repr__(self) -> str:
        return self._headlines().to_string(index=False, max_rows=40) if self else "No results."

    def _repr_pretty_(self, printer: object, cycle: bool) -> None:
        printer.text(repr(self))  # type: ignore[attr-defined]  # IPython would otherwise print it as any list.

    def _repr_html_(self) -> str:
        return str(self._headlines().to_html(index=False, max_rows=40))


def load_results(folder: str | Path | None = None, *, published: bool = False) -> Results:
    """Return every result below a folder, by default `results`, and on request the published ones too.

    A damaged file is named in a warning and left out.
    """
    folders = registry().result_folders(folder or (None if published else "results"), published=published)
    gathered = gather_results(folders)
    return Results(gathered.results, Origins(folder=folders[-1], paths=gathered.paths))


class PairingsFailed(BenchError):
    """Some pairings failed. The others are in this error's attribute `results`, and were saved if `out` was given."""

    def __init__(self, outcomes: Sequence[Outcome], results: Results) -> None:
        self.outcomes, self.results = outcomes, results
        self.failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
        super().__init__("\n".join(f"{failure.model} on {failure.task}: {failure.error}" for failure in self.failures))


def results_of(outcomes: Sequence[Outcome], origins: Origins) -> Results:
    """Return the results of a run or a rescoring, unless some of it failed."""
    results = Results((outcome for outcome in outcomes if isinstance(outcome, Result)), origins)
    if len(results) < len(outcomes):
        raise PairingsFailed(outcomes, results)
    return results
