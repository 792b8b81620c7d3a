"""Results in the terminal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bench.api.progress import say
from bench.api.result import Result
from bench.report.text import DASH, interval, number, one_line, with_interval
from bench.store.results import Failure, Outcome, result_path

if TYPE_CHECKING:
    from bench.report.board.ranking import Board

IN_FULL = 3
"""Up to this many models get every measure; a longer sweep gets its headlines."""


def _console() -> Console:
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
    _console().print(table)


def print_results(outcomes: Sequence[Outcome], folder: Path) -> None:
    by_model: dict[tuple[str, str], list[Result]] = {}
    for outcome in outcomes:
        if isinstance(outcome, Result):
            by_model.setdefault((outcome.model, outcome.subject.weights), []).append(outcome)
    if not by_model:
        return
    if len(by_model) <= IN_FULL:
        for results in by_model.values():
            _print_model(results)
    else:
        _print_headlines(list(by_model.values()))
    print("* The task's headline: 1 is human-like, 0 is unrelated or chance. `bench list tasks` explains each measure.")
    print(f"Saved in {folder}. `bench leaderboard` sets these beside other models and the baselines.")


def _print_model(results: Sequence[Result]) -> None:
    console, setup = _console(), results[0].setup
    how = [f"{setup.size} px", setup.precision, *([f"layer {setup.layer}"] if setup.layer else [])]
    how += ["quick subset"] * results[0].protocol.quick
    console.print(f"\n{one_line(results[0].model)} ({', '.join(how)})", style="bold")
    rows: list[Sequence[str]] = []
    bold, notes = [], []
    for result in results:
        headline = result.about.headline
        for name in sorted(result.measures, key=lambda name: name != headline):
            measure, info = result.measures[name], result.about.measures[name]
            if name == headline:
                bold.append(len(rows))
            value = "undefined" if measure.value is None else number(measure.value)
            label = (result.task, f"{name} *") if name == headline else ("", name + " (lower)" * info.lower_is_better)
            rows.append((*label, value, interval(measure), number(info.people), number(info.chance)))
            if measure.reason:
                notes.append(f"{result.task} {name}: {measure.reason}")
    print_table(("task", "measure", "value", "95% interval", "people", "chance"), rows, bold)
    if any(info.lower_is_better for result in results for info in result.about.measures.values()):
        notes.append("(lower): a lower value is more human-like.")
    if results[0].protocol.human:
        notes.append("The column 'people' holds the published figures, not those of your table.")
    for note in notes:
        console.print(one_line(note), style="dim")
    console.print()


def _print_headlines(models: Sequence[Sequence[Result]]) -> None:
    tasks = {result.task: result.about for results in models for result in results}
    rows = []
    for results in models:
        cells = {result.task: with_interval(result.headline) for result in results}
        rows.append([results[0].model, *(cells.get(task, DASH) for task in tasks)])
    infos = [about.measures[about.headline] for about in tasks.values()]
    rows += [["people", *(number(i.people) for i in infos)], ["chance", *(number(i.chance) for i in infos)]]
    print_table(["model", *(f"{task} *" for task in tasks)], rows)


def print_failures(outcomes: Sequence[Outcome]) -> None:
    tasks: dict[tuple[str, str], list[str]] = {}
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            tasks.setdefault((outcome.model, outcome.error), []).append(outcome.task)
    for (model, error), names in tasks.items():
        say(f"failed: {model} on {', '.join(names)}: {error}", "red")


def print_json(outcomes: Sequence[Outcome], folder: Path) -> None:
    objects: list[dict[str, object]] = [
        asdict(outcome) | {"measures": {}}
        if isinstance(outcome, Failure)
        else outcome.model_dump(mode="json", exclude={"replicates", "details", "about", "units"})
        | {
            "headline": outcome.about.headline,
            "file": str(result_path(folder, outcome.model, outcome.task, outcome.key)),
        }
        for outcome in outcomes
    ]
    print(json.dumps(objects, indent=1))


def print_board(board: Board) -> None:
    ranking = board.rankings[0]
    rows = []
    for place in ranking.places(ranking.headlines[0]):
        cells = [ranking.cell(place.entrant, column) for column in ranking.headlines]
        rows.append([place.rank, place.entrant.name, *(cell.brief for cell in cells)])
    print_table(["rank", "model", *(column.label for column in ranking.headlines)], rows)
    print("\N{DAGGER} No higher than the best baseline. The board's pages give intervals and ties.")
    apart = [each.name for each in ranking.trained + ranking.variants]
    apart += [f"results under {other.conditions}" for other in board.rankings[1:]]
    if apart:
        print(one_line(f"Listed apart: {'; '.join(apart)}."))
