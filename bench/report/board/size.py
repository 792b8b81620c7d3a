"""This figure sets each ranked model's score against its size, marked by its objective."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

from bench.api import plots
from bench.report.board.ranking import Ranking
from bench.report.board.table import Column
from bench.report.drawing import grid
from bench.report.text import top_of_the_scale
from bench.store.rows import Row, grouped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAPTION = "Each ranked network's score against its number of weights, with 95% intervals"
BASELINE, UNKNOWN = "baseline", "objective not given"
MOST_PANELS = 6


def objective_of(row: Row) -> str:
    return BASELINE if row.info.baseline else row.facts.objective if row.facts else ""


def sized(ranking: Ranking) -> list[Row]:
    """Return the ranked networks whose number of weights is known."""
    return [row for row in ranking.order() if row.info.parameters and not row.info.baseline]


def size_figure(ranking: Ranking) -> Figure:
    networks = sized(ranking)
    columns = [column for column in ranking.columns if any(ranking.cell(row, column).measure for row in networks)]
    columns = columns[:MOST_PANELS]
    by_objective = grouped(networks, lambda row: objective_of(row) or UNKNOWN)
    titles = [plots.wrapped(column.title, 24) for column in columns]
    figure, axes = grid(titles, "millions of weights", share_y=True, keys=len(by_objective))
    for ax, column in zip(axes, columns, strict=True):
        for (objective, rows), colour, marker in zip(
            sorted(by_objective.items()), cycle(plots.COLOURS), cycle("os^DvP")
        ):
            _points(ax, ranking, column, rows, colour, marker=marker, label=plots.plain(objective))
        if (floor := ranking.best_baseline(column)) is not None:
            ax.axhline(floor, color=plots.REFERENCE, linestyle="--", linewidth=1, label="the best baseline")
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.tick_params(which="minor", labelbottom=False)
        if ax.get_subplotspec().is_first_col():
            ax.set_ylabel(f"score (1 is {top_of_the_scale(ranking.tasks.values())})", fontsize=8.5)
    plots.legend(figure, columns=4)
    return figure


def _points(ax: Any, ranking: Ranking, column: Column, rows: Sequence[Row], colour: str, **look: str) -> None:
    scored = {row: measure for row in rows if (measure := ranking.cell(row, column).measure)}
    millions = [(row.info.parameters or 0) / 1e6 for row in scored]
    plots.dots(ax, millions, list(scored.values()), colour, sideways=False, **look)
