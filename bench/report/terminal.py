"""Tables and sentences in the terminal."""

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
        print(json.dumps([asdict(each) | {"sentence": each.sentence} for each in comparisons], indent=1))
    else:
        print("\n\n".join(one_line(each.sentence) for each in comparisons))


def print_board(board: Board) -> None:
    from bench.report.board.ranking import MOST_LISTED

    apart = [each.name for ranking in board.asked for each in ranking.rows]
    if ranking := board.main:
        rows = []
        for place in ranking.places(ranking.headlines[0])[:MOST_LISTED]:
            cells = [ranking.cell(place.row, column) for column in ranking.headlines]
            rows.append([place.rank, place.row.name, *(cell.brief for cell in cells)])
        print_table(["rank", "model", *(column.label for column in ranking.headlines)], rows)
        print("\N{DAGGER} No higher than the best baseline. The board's pages give intervals and ties.")
        apart += [each.name for each in ranking.trained + ranking.variants][:MOST_LISTED]
        apart += [f"{len(ranking.layers)} inner layers"] * bool(ranking.layers)
    apart += [f"results under {other.conditions}" for other in board.rankings[1:]]
    if apart:
        print(one_line(f"Listed apart: {'; '.join(apart)}."))
