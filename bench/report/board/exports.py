"""This module writes the board for spreadsheets and for papers."""

import gzip
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bench.api.result import Result
from bench.api.tables import to_csv
from bench.report.board.contents import Board
from bench.report.board.ranking import Ranking
from bench.report.board.table import DAGGER, Cell, Table
from bench.report.board.wording import with_runs
from bench.report.frames import measure_rows, overall_rows
from bench.report.text import DASH, latex, spelt
from bench.store.columns import facts_of
from bench.store.entries import OVERALL, Entry, chosen_layer, complete_runs, runs_of
from bench.store.protocols import by_protocol
from bench.store.recipes import recipe_names
from bench.store.rows import Row, model_rows

MEASURES, MORE_MEASURES = "measures.csv", "more-measures.csv.gz"
_WHOLE = dict.fromkeys(("n", "epoch", "size", "budget", "parameters", "rank", "runs"), "Int64")
_ADDED = dict.fromkeys(("rank", "ties_with", "people", "ceiling", "chance", "runs", "best_layer", "optimism"))
_ROWS_AT_ONCE = 50
Ranks = dict[str, dict[str, Any]]
"""These are a row's rank and ties, by task."""


def measures_files(board: Board) -> dict[str, str | bytes]:
    """Return every measure, breakdown and overall score, with the conditions that it was run under.

    The plain file has what the page shows: all of each listed model, and the headlines of its runs, epochs, layers and
    styles. Their other measures are many, and go into the compressed file.
    """
    names, rows = recipe_names(board.results), sorted(_rows(board), key=lambda item: item[0].first.model)
    listed = {id(result) for ranking in board.every_ranking for row in ranking.rows for result in row.results.values()}
    header, shown, rest = "", list[str](), list[str]()
    # In parts, so that memory does not grow with the models.
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        lines, is_shown = [], []
        for row, ranks in rows[start : start + _ROWS_AT_ONCE]:
            for line in _lines(board, row, ranks, names):
                result = row.results.get(line["task"])
                lines.append(line)
                is_shown.append(not result or id(result) in listed or _is_headline(line, result))
        table = pd.DataFrame(lines).astype(_WHOLE)
        for parts, some in ((shown, table[is_shown]), (rest, table[np.logical_not(is_shown)])):
            header, _, body = to_csv(some, digits=6).partition("\n")
            parts.append(body)
    more = gzip.compress("".join([header, "\n", *rest]).encode(), mtime=0)
    return {MEASURES: "".join([header, "\n", *shown]), MORE_MEASURES: more}


def _is_headline(line: dict[str, Any], result: Result) -> bool:
    return not line["part"] and line["measure"] == result.about.headline


def _rows(board: Board) -> Iterator[tuple[Row, Ranks]]:
    """Yield a row for each subject under each protocol, for each recipe's mean, and for each best layer."""
    tabled: set[int] = set()
    for ranking in board.rankings:
        ranks = {id(row.first): _ranks(ranking, row) for row in ranking.contenders}
        yield from ((row, ranks.get(id(row.first), {})) for row in ranking.unfolded)
        tabled |= {id(result) for row in ranking.unfolded for result in row.results.values()}
        if best := ranking.best:
            for row in filter(best.results, ranking.rows):
                yield replace(row, results=dict(best.results(row))), _ranks(best, row)
    for _, alike in by_protocol([result for result in board.results if id(result) not in tabled]):
        yield from ((row, {}) for row in model_rows(alike, board.facts))
    for table in (table for check in board.styles for table in check.styles.values()):
        yield from ((replace(row, results=dict(table.results(row))), {}) for row in table.instead or () if row.runs)


def _ranks(table: Table, row: Row) -> Ranks:
    places = {column.key: table.place(row, column) for column in table.columns}
    return {
        key: {"rank": int(place.rank), "ties_with": place.ties.replace(DASH, " to ")}
        for key, place in places.items()
        if place.rank != DASH
    }


def _lines(board: Board, row: Row, ranks: Ranks, names: set[str]) -> Iterator[dict[str, Any]]:
    added = facts_of(row.first, board.facts) | {"name": row.title} | _ADDED | ({"run": "mean"} if row.runs else {})
    if chosen_layer(row.first):
        added |= {"layer": "best", "features": ""}
    for line in overall_rows(row, board.suite, names, breakdowns=True):
        runs = len(complete_runs([row.results[task] for task in board.suite])) or None
        yield line | added | {"chance": 0, "runs": runs} | ranks.get(OVERALL, {})
    for task, result in row.results.items():
        headline, is_best = dict(ranks.get(task, {})), False
        if isinstance(result, Entry) and result.best_layer:
            headline, is_best = headline | {"best_layer": result.best_layer, "optimism": result.optimism}, True
        for line in measure_rows(result, names, breakdowns=True):
            line.update(added | {"runs": len(runs_of(result)) or None})
            is_headline = _is_headline(line, result)
            if not line["part"] and (info := result.about.measures.get(line["measure"])):
                published = {} if result.protocol.human else {"people": info.people, "ceiling": info.ceiling}
                line.update(published | {"chance": info.chance} | (headline if is_headline else {}))
            # The optimism is taken off the headline alone, so a best layer's other measures would mislead.
            if is_headline or not is_best:
                yield line


def _maths(text: str) -> str:
    return "$-$".join(map(latex, text.split("-"))).replace(DAGGER, r"$^\dagger$")


def _cell(cell: Cell) -> str:
    return _maths(cell.brief) + (rf" {{\scriptsize {_maths(cell.interval)}}}" if cell.interval else "")


def main_table_latex(ranking: Ranking) -> str:
    columns = ranking.columns
    blocks = [[["Rank", "Model", *(latex(column.title) for column in columns)]]]
    if any(column.reference for column in columns):
        against = (rf"{{\scriptsize against {latex(spelt(c.reference))}}}" if c.reference else "" for c in columns)
        blocks[0].append(["", "", *against])
    for rows, is_ranked in ((ranking.order(), True), (ranking.trained, False), (ranking.variants, False)):
        blocks.append([])
        for row in rows:
            rank = ranking.place(row, columns[0]).rank if is_ranked else ""
            cells = [_cell(ranking.cell(row, column)) for column in columns]
            blocks[-1].append([latex(rank), latex(with_runs(row)), *cells])
    blocks.append([["", rf"\emph{{{latex(name)}}}", *map(_maths, values)] for name, values in ranking.footer.items()])
    body = "\\midrule\n".join("".join(" & ".join(row) + " \\\\\n" for row in block) for block in blocks if block)
    return (
        "% Needs \\usepackage{booktabs}. Brackets hold 95% intervals. Only a mean of runs has one over seeds.\n"
        "% Scores are those of each model's output. A dagger marks a score no higher than the best baseline.\n"
        "% A model has no rank if it was trained on a task's stimuli, or scored under another set-up.\n"
        + (f"% Overall: {latex(columns[0].info.meaning)}.\n" if columns[0].task is None else "")
        + (f"% Protocol: {latex(ranking.conditions)}.\n" if ranking.conditions else "")
        + f"\\begin{{tabular}}{{r{'l' * (len(columns) + 1)}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"
    )
