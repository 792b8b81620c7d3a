"""This module gives results as a table, for pandas and R."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from bench.api.result import Result
from bench.engine.registry import registry
from bench.store.results import gather_results

if TYPE_CHECKING:
    import pandas as pd


class Results(list[Result]):
    """This list of results converts to a DataFrame."""

    def to_dataframe(self, breakdowns: bool = False) -> pd.DataFrame:
        """Return a row for each measure of each result and, on request, for each part of its breakdowns.

        A model that has all of the suite's tasks also gets a row whose task is `overall`.
        """
        from bench.report.frames import measures_frame

        return measures_frame(self, registry().suite().tasks, breakdowns=breakdowns)

    def _headlines(self) -> pd.DataFrame:
        from bench.report.frames import headlines_frame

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
    return Results(gather_results(folders).results)
