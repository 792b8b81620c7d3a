"""This module prints tables and sentences in the terminal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bench.report.text import one_line

if TYPE_CHECKING:
    from bench.report.board.contents import Board
    from bench.report.comparison import Comparison


def stdout() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    return console


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], bold: Sequence[int] = ()) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in header:
        table.add_column(Text(one_line(name)), overflow="fold")
    for place, row in enumerate(rows):
        table.add_row(*(Text(one_line(cell)) for cell in row), style="bold" if place in bold else None)
    stdout().print(table)


def print_comparisons(comparisons: Sequence[Comparison], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps([asdict(one) | {"sentence": one.sentence} for one in comparisons], indent=1))
    else:
        print("\n\n".join(one_line(one.sentence) for one in comparisons))


def print_board(board: Board) -> None:
    from bench.report.board import wording
    from bench.report.board.table import DAGGER, MOST_LISTED

    apart = [row.name for ranking in board.asked for row in ranking.rows]
    if main := board.main:
        rows = [
            [
                main.place(row, main.columns[0]).rank,
                row.name,
                *(main.cell(row, column).brief for column in main.columns),
            ]
            for row in main.order()[:MOST_LISTED]
        ]
        print_table(["rank", "model", *(column.key for column in main.columns)], rows)
        print(f"{DAGGER} No higher than the best baseline. The web page gives intervals, ties and the best layers.")
        if against := wording.against(main.columns):
            print(one_line(against))
        apart += [row.name for row in main.trained + main.variants][:MOST_LISTED]
        apart += [f"{len(main.layers)} inner layers"] if main.layers else []
    apart += ["results in other styles"] if board.styles else []
    apart += [f"results under {other.conditions}" for other in board.rankings[1:]]
    if apart:
        print(one_line(f"Listed apart: {'; '.join(apart)}."))
