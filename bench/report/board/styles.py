"""This module checks whether a task's ranks and reliable differences hold in another style of its pictures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from bench.api.result import Result
from bench.report.board.ranking import Ranking
from bench.report.board.table import Column, Table
from bench.store import entries, scores
from bench.store.rows import Row

Restyled = Mapping[str, Mapping[str, Result]]
"""These are results in other styles, by the key of their original and then by their style."""
Fates = dict[str, dict[Row, list[Row]]]
"""Each fate of a difference in a style gives, for each model, those that it is reliably above in the original."""


@dataclass(frozen=True)
class StyleCheck:
    """This ranks the models that took a task in all of its stored styles, once in each style."""

    ranking: Ranking
    column: Column
    original: Table
    styles: dict[str, Table]

    @property
    def steady(self) -> list[Row]:
        """Return the models that have the same rank among these models in every style."""
        return [
            row
            for row, place in self.original.standing(self.column).places.items()
            if all(table.place(row, self.column).rank == place.rank for table in self.styles.values())
        ]

    @cached_property
    def fates(self) -> dict[str, Fates]:
        standing, fates = self.original.standing(self.column), {}
        before = standing.below()
        for style, table in self.styles.items():
            after = defaultdict(set, table.standing(self.column).below())
            fates[style] = by_fate = Fates({"hold": {}, "vanish": {}, "reverse": {}})
            for row, other in combinations(standing.rows, 2):
                if other in before[row]:
                    fate = "hold" if other in after[row] else "reverse" if row in after[other] else "vanish"
                    by_fate[fate].setdefault(row, []).append(other)
        return fates

    def change(self, row: Row, style: str) -> str:
        """Return whether a model's own score is reliably higher or lower in a style than in the original."""
        apart = scores.difference(self.styles[style].scored(row, self.column), self.original.scored(row, self.column))
        return {1: "reliably higher", -1: "reliably lower"}.get(scores.direction(apart) or 0, "")


def split_styles(results: Sequence[Result]) -> tuple[list[Result], Restyled]:
    """Return the results that get a table, and apart from them those that repeat one of them in another style."""
    styled = [result for result in results if result.protocol.style and not result.setup.asking]
    originals = {result.key for result in results if not result.protocol.style} if styled else set()
    restyled: dict[str, dict[str, Result]] = defaultdict(dict)
    for result in styled:
        key = result.model_copy(update={"protocol": result.protocol.model_copy(update={"style": None})}).key
        if key in originals:
            restyled[key][result.protocol.style or ""] = result
    moved = {id(result) for by_style in restyled.values() for result in by_style.values()}
    return [result for result in results if id(result) not in moved], dict(restyled)


def style_checks(ranking: Ranking, restyled: Restyled) -> Iterator[StyleCheck]:
    """Yield a check for each task that some of a ranking's models took in other styles."""
    for column in ranking.task_columns if restyled else ():
        task = column.task or ""
        by_row = {row: _in_styles(row.results[task], restyled) for row in ranking.rows if task in row.results}
        if names := sorted({style for by_style in by_row.values() for style in by_style}):
            rows = [row for row in ranking.contenders if len(by_row.get(row, ())) == len(names)]
            tables = {
                style: Table([column], rows, (), {row: {task: by[style]} for row, by in by_row.items() if style in by})
                for style in names
            }
            yield StyleCheck(ranking, column, Table([column], rows, ()), tables)


def _in_styles(result: Result, restyled: Restyled) -> Mapping[str, Result]:
    """Return a result in each style. A recipe has a style only if all of its runs do."""
    runs = [restyled.get(run.key, {}) for run in entries.runs_of(result)]
    if not runs:
        return restyled.get(result.key, {})
    shared = [style for style in runs[0] if all(style in run for run in runs)]
    series = result.subject.series
    return {style: entries.over_runs([run[style] for run in runs], result.model, series) for style in shared}
