"""A model's view shows its measures beside people's, its curves, and its differences from other models."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bench.api import compliance
from bench.api.measures import Measure, MeasureInfo
from bench.api.result import Result
from bench.api.task import Task
from bench.report import readouts
from bench.report.board.ranking import Ranking
from bench.report.board.table import Column, Table
from bench.report.text import DASH, difference_text, number, spelt, with_interval
from bench.store import scores
from bench.store.rows import Row, grouped

MOST_PAIRED = 40
"""Every model is set against this many, so that the views grow with the models and not with their square."""
Marks = Mapping[str, float | None]
"""Marks are values that stand beside a model's on each part of a breakdown."""


def differences(ranking: Ranking) -> dict[Row, dict[str, list[list[Any]]]]:
    """Return each row's paired differences from the baselines and the leading rows, by their links.

    A line holds the column's title, both scores, the difference, and 1, -1 or 0 for higher, lower or a tie.
    """
    order = list(dict.fromkeys([*ranking.order(), *ranking.rows]))
    order = list(dict.fromkeys([*[row for row in order if row.info.baseline][:5], *order]))
    links = {row: ranking.link(row) for row in order[:MOST_PAIRED]}
    lines: dict[Row, dict[str, list[list[Any]]]] = {
        row: {link: [] for other, link in links.items() if other is not row} for row in order
    }
    for table in filter(None, (ranking, ranking.best)):
        for column in table.columns:
            title = column.title + ("" if table is ranking else ", at the best layers")
            for row, other, line in _paired(table, column, order, links):
                lines[row][links[other]].append([title, *line])
    return lines


def _paired(
    table: Table, column: Column, order: Sequence[Row], leading: Mapping[Row, str]
) -> Iterator[tuple[Row, Row, list[Any]]]:
    scored = {row: score for row in order if (score := table.scored(row, column)) and score.measure.value is not None}
    # Chat models share a table whatever their budgets, but only the same trials can be paired.
    for rows in grouped(scored, lambda row: column.task and table.results(row)[column.task].protocol.budget).values():
        pairs = scores.Pairs([scored[row] for row in rows])
        texts, count = [number(value) for value in pairs.values.tolist()], sum(row in leading for row in rows)
        for at, row in enumerate(rows):
            for to, ends in enumerate(np.transpose(pairs.less(at, slice(count))).tolist()):
                apart = Measure(*ends)
                if to != at:
                    yield row, rows[to], [texts[at], texts[to], difference_text(apart), scores.direction(apart)]


def measures(ranking: Ranking, result: Result) -> Iterator[dict[str, str]]:
    """Yield each of a result's measures, with people's values and what must be said beside it."""
    for name, info in (compliance.MEASURES | ranking.measures_of(result.task)).items():
        if measure := result.measures.get(name):
            notes = [measure.reason]
            if info.trained_readout and measure.value is not None:
                notes.append(readouts.beside(readouts.baseline_values(result, name, ranking.baselines)))
            yield {
                "name": name,
                "meaning": info.meaning,
                "value": with_interval(measure, info.is_count),
                "notes": "; ".join(filter(None, notes)),
                "people": beside(ranking, info) or DASH,
            }


def beside(ranking: Ranking, info: MeasureInfo) -> str:
    return "; ".join(f"{name}: {values[0]}" for name, values in ranking.references([info]).items())


def breakdowns(ranking: Ranking, result: Result, task: Task | None) -> Iterator[dict[str, Any]]:
    """Yield each breakdown with people's values, on a scale that holds them all, and then the match with each group."""
    people = task.people_by_part(result) if task else {}
    for name, title in _titles(result, task).items():
        if parts := result.breakdowns.get(name):
            groups = {spelt(group): values for group, values in people.get(name, {}).items() if values}
            taught, legend = _readouts(ranking, result, name)
            yield _scaled(title, parts, {**taught, **groups}) | {"legend": legend}
    if result.people and result.people.matches:
        yield _scaled(result.people.meaning, result.people.matches, {}) | {"legend": ""}


def _titles(result: Result, task: Task | None) -> dict[str, str]:
    of_people = result.people.breakdowns() if result.people else {}
    every = {name: name.replace("_", " ") for name in result.breakdowns if name not in of_people}
    return {"choices_by_position": "The share of its choices at each position", **((task and task.breakdowns) or every)}


def _readouts(ranking: Ranking, result: Result, breakdown: str) -> tuple[dict[str, Marks], str]:
    """Return what trained readouts get on the same parts, for the model and the best baseline, and what that means."""
    (plain, _, kind), infos = breakdown.partition("_by_"), ranking.measures_of(result.task)
    marks: dict[str, Marks] = {}
    meanings = []
    for name, baseline in readouts.on_the_same_parts(result, kind, ranking.baselines).items():
        if name != plain:
            for label, one in {spelt(name): result, f"that of the baseline {baseline.model}": baseline}.items():
                marks[label] = {part: measure.value for part, measure in one.breakdowns[f"{name}_by_{kind}"].items()}
            meanings.append(f"{spelt(name).capitalize()}: {infos.get(name, result.about.measures[name]).meaning}")
    said = [f"The dot: {infos[plain].meaning}"] if meanings and plain in infos else []
    return marks, " ".join([*said, *meanings])


def _scaled(title: str, parts: Mapping[str, Measure], groups: Mapping[str, Marks]) -> dict[str, Any]:
    ends = [end for m in parts.values() for end in (m.value, m.low, m.high) if end is not None]
    ends += [value for values in groups.values() for value in values.values() if value is not None]
    scale = min([-1, *ends]) if min(ends, default=0) < 0 else 0, max([1, *ends])
    return {"title": title, "parts": parts, "groups": groups, "scale": scale}


def how(row: Row) -> dict[str, str]:
    """Return what a reader needs to run the model again."""
    result = row.first
    setup = result.setup
    weights = ", ".join(run.info.weights[:16] for run in row.runs or [row])
    facts = {
        "name in commands": row.name,
        "spec": row.info.spec or "",
        "hash of its server, name and served model" if setup.asking else "hash of the weights": weights,
        # Which copy of a checkpoint's weights was read matters only where it is not the usual one.
        **{name: said for name, said in row.info.details.items() if said != "plain"},
        **{name: value for name, value in setup.asking.items() if name not in ("instruction", "served model")},
        **{f"instruction in {task}": r.setup.asking.get("instruction", "") for task, r in row.results.items()},
        "input": f"{setup.size} px; {setup.resize}" if setup.size else "",
        "normalisation": f"mean {list(setup.mean)}, std {list(setup.std)}" if setup.mean and setup.std else "",
        "precision": setup.precision if setup.size else "",
        "chooses by": ", ".join(dict.fromkeys(r.setup.decision for r in row.results.values())) if setup.size else "",
        "libraries": ", ".join(f"{name} {version}" for name, version in result.provenance.libraries.items()),
    }
    return {name: fact for name, fact in facts.items() if fact}
