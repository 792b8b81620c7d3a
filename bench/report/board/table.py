"""A table ranks rows on some columns, and gives their scores, ranks, ties and daggers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from bench.api.measures import Measure, MeasureInfo
from bench.api.result import Result
from bench.report.text import DASH, interval, value_text
from bench.store import entries, scores
from bench.store.rows import Row

MOST_LISTED = 50
"""A table that cannot be sorted or filtered lists so many models."""
DAGGER = "\N{DAGGER}"


@dataclass(frozen=True, eq=False)
class Column:
    """A column is a task's headline, the match with one group of people, or with no task the overall score."""

    task: str | None
    info: MeasureInfo
    title: str = "Overall"
    reference: str | None = None
    """A headline is measured against these people."""
    group: str | None = None

    @property
    def key(self) -> str:
        """Return the name by which an address sorts."""
        return f"{self.task}.{self.group}" if self.group else self.task or entries.OVERALL


@dataclass(frozen=True)
class Cell:
    measure: Measure | None
    marked: bool = False
    """It is no higher than the best baseline."""
    runs: Sequence[float] = ()
    layer: str | None = None
    """This is the layer that scored highest, if one was chosen."""
    note: str = ""

    @property
    def value(self) -> float | None:
        return self.measure.value if self.measure else None

    @property
    def brief(self) -> str:
        return value_text(self.measure) + (DAGGER if self.marked else "")

    @property
    def interval(self) -> str:
        return interval(self.measure)


@dataclass(frozen=True)
class Place:
    """A place is a row's rank in one column, with the ranks that it ties with."""

    rank: str = DASH
    ties: str = ""
    """This is `none`, `unknown`, or ranks such as 2-4, 7."""


def spans(ranks: Sequence[int]) -> str:
    """Return ranks in short, as in 1-3, 5."""
    unique = np.unique(ranks)
    firsts, lasts = unique[np.diff(unique, prepend=-1) > 1], unique[np.diff(unique, append=np.inf) > 1]
    ends = zip(firsts.tolist(), lasts.tolist(), strict=True)
    return ", ".join(str(first) if first == last else f"{first}{DASH}{last}" for first, last in ends)


class Standing:
    """A standing holds the rows that have a score in one column, from the highest down."""

    def __init__(self, scored: Mapping[Row, scores.Scored | None]) -> None:
        valued = {row: score for row, score in scored.items() if score and score.measure.value is not None}
        self.rows = sorted(valued, key=lambda row: (-(valued[row].measure.value or 0), row.name))
        pairs = scores.Pairs([valued[row] for row in self.rows])
        self.ties = pairs.ties()
        ranks = 1 + np.searchsorted(-pairs.values, -pairs.values)
        self.places = {}
        for row, rank, verdicts in zip(self.rows, ranks, self.ties, strict=True):
            unknown = len(self.rows) > 1 and np.isnan(verdicts).all()
            self.places[row] = Place(str(rank), spans(ranks[verdicts == 1]) or ("unknown" if unknown else "none"))

    def below(self) -> dict[Row, set[Row]]:
        """Return for each row those that are reliably lower."""
        apart = np.triu(self.ties == 0)
        return {row: set(compress(self.rows, line)) for row, line in zip(self.rows, apart, strict=True)}


class Table:
    """A table ranks its contenders, and can give the cells of any other row."""

    def __init__(
        self,
        columns: Sequence[Column],
        contenders: Sequence[Row],
        suite: Sequence[str],
        instead: Mapping[Row, Mapping[str, Result]] | None = None,
    ) -> None:
        """`instead` replaces the rows' results, with those at their best layers or in another style."""
        self.columns, self.contenders, self.suite, self.instead = columns, contenders, suite, instead
        self.scored, self.standing = cache(self._scored), cache(self._standing)
        self.baseline_rows = [row for row in contenders if row.info.baseline]
        # A baseline with nothing to stand instead, such as one with no layers, counts with its only score.
        self._floors = {
            column: [self._score({**row.results, **self.results(row)}, column) for row in self.baseline_rows]
            for column in columns
        }

    def results(self, row: Row) -> Mapping[str, Result]:
        return row.results if self.instead is None else self.instead.get(row, {})

    def _scored(self, row: Row, column: Column) -> scores.Scored | None:
        return self._score(self.results(row), column) if column.task or not row.info.trained_on else None

    def _score(self, results: Mapping[str, Result], column: Column) -> scores.Scored | None:
        if column.task is None:
            return entries.overall(results, self.suite)
        if (result := results.get(column.task)) is None:
            return None
        return entries.match_with(result, column.group) if column.group else entries.headline(result)

    def best_baseline(self, column: Column) -> float | None:
        values = (floor.measure.value for floor in self._floors[column] if floor)
        return max((value for value in values if value is not None), default=None)

    def cell(self, row: Row, column: Column) -> Cell:
        if (score := self.scored(row, column)) is None:
            return Cell(None)
        value, floor = score.measure.value, self.best_baseline(column)
        is_low = value is not None and floor is not None and value <= floor
        layer = entries.chosen_layer(self.results(row).get(column.task or ""))
        count = max(len(score.runs), 1)
        note = f"{count} of {len(row.runs)} runs" if count < len(row.runs) else ""
        return Cell(score.measure, is_low and not row.info.baseline, runs=score.runs.tolist(), layer=layer, note=note)

    def _standing(self, column: Column) -> Standing:
        return Standing({row: self.scored(row, column) for row in self.contenders})

    def place(self, row: Row, column: Column) -> Place:
        return self.standing(column).places.get(row, Place())

    def order(self, column: Column | None = None) -> list[Row]:
        """Return the contenders from best to worst, and then those that have no score."""
        return list(dict.fromkeys([*self.standing(column or self.columns[0]).rows, *self.contenders]))
