"""This module words the board's sentences."""

from collections.abc import Iterator, Sequence

import numpy as np

from bench.api import compliance
from bench.api.result import Result
from bench.api.task import Task
from bench.report.board.citing import address
from bench.report.board.contents import Board
from bench.report.board.ranking import Likeness, Ranking
from bench.report.board.styles import Fates, StyleCheck
from bench.report.board.table import DAGGER, Column, Place, Table, spans
from bench.report.text import listed, number, spelt, top_of_the_scale
from bench.store.rows import Row, grouped
from bench.tasks.choice import ChoiceTask

TIES = "Too close to call with"
CEILING = "is the most that the noise in the human data lets a model reach."
ASKED = (
    "Chat models",
    "These are shown each trial and asked in words. They answer only a budget of trials, so they are not ranked. "
    "Three checks show whether one does the task at all: the share of replies with no readable answer, how far its "
    "choices crowd on some positions (0 is not at all, 1 is always the same), and its score on very easy trials.",
)
OTHER_PROTOCOLS = (
    "These results have other stimuli, human data, budgets, seeds or versions, and cannot be compared with those above."
)


def introduction(board: Board) -> str:
    top = top_of_the_scale(about for ranking in board.every_ranking for about in ranking.tasks.values())
    return f"How human-like is a vision model's sense of geometry and number? 1 is {top}, and 0 is chance."


def apart(ranking: Ranking) -> Iterator[tuple[str, str, Sequence[Row], Sequence[Column]]]:
    """Yield the title, the reason, the rows and the columns of each table that is listed apart."""
    if ranking.trained:
        reason = "These nets learnt from the kind of stimuli that they are tested on, so they have no overall score"
        yield "Trained on a test's own stimuli", f"{reason} and no rank.", ranking.trained, ranking.task_columns
    if ranking.variants:
        reason = "Only a model's default set-up is ranked, so that nobody wins by trying many."
        yield "At another layer, size, precision or distance", reason, ranking.variants, ranking.columns


def legend(board: Board, ranking: Ranking) -> dict[str, str]:
    """Return what each sign and word of the main table means."""
    terms = {
        "Brackets": "hold 95% intervals, which cover the sampling of a test's stimuli. For one set of weights, they "
        "say nothing of other training seeds."
    }
    if any(row.runs for row in ranking.rows):
        terms["A mean of runs"] = "is one way of training, run with several seeds. Its interval covers the seeds too."
    terms[DAGGER] = "marks a score no higher than the best baseline, a formula or a network that has learnt nothing."
    terms[TIES] = "lists the ranks that the data cannot tell from this one: the interval of their difference holds 0."
    if ranking.columns[0].task is None:
        terms["Overall"] = f"is t{ranking.columns[0].info.meaning[1:]}. It is a convenience for sorting, not a finding."
    terms |= {"Ceiling": CEILING} if "ceiling" in ranking.footer else {}
    for task in ranking.tasks:
        terms |= {f"{name}:": f"{text}." for name, text in board.terms(task).items() if name in ranking.footer}
    return terms


def subtitle(column: Column, table: Table) -> str:
    """Return what stands below a column's title: its reference people, or what the overall score is made of."""
    if column.task is None:
        return f"mean of the next {len(table.suite)} tests"
    return f"against {spelt(column.reference)}" if column.reference else ""


def against(columns: Sequence[Column]) -> str:
    """Return the columns' reference people in one sentence, for where there is no header to name them."""
    by_people = grouped(columns, lambda column: column.reference)
    people = [f"{spelt(name)} ({', '.join(c.title for c in alike)})" for name, alike in by_people.items() if name]
    return f"Measured against {listed(people)}." if people else ""


def joining() -> list[tuple[str, str]]:
    """Return the steps that put a model on the published board, each with its code. CONTRIBUTING.md has the same."""
    clone = f"git clone {address()} mathsense-bench && cd mathsense-bench\n" if address() else ""
    return [
        (
            "Install the benchmark in a clone of its repository, with Python 3.11 or newer.",
            f"{clone}python3 -m venv .venv && source .venv/bin/activate && pip install .",
        ),
        (
            "Score your model. Others must be able to run it, so name it by a public spec, such as resnet34.tv_in1k or "
            "transformers:facebook/dinov2-small, or by a plugin. Leave out --layer if it has no inner layers.",
            "bench run --model resnet34.tv_in1k --task all --layer all --layer default --out new",
        ),
        ("Check the results.", "bench verify new"),
        (
            "Describe the model in leaderboard/results/models.toml. Add its spec to studies/leaderboard.py too, unless "
            "it is a chat model.",
            '["resnet34.tv_in1k"]\nname = "ResNet-34"\ntraining = "supervised, on ImageNet-1k"\n'
            'architecture = "convolutional"\nobjective = "supervised"\ndataset = "ImageNet-1k"',
        ),
        (
            "Publish the results and write the pages again, and then open a pull request.",
            "python studies/leaderboard.py --add new",
        ),
    ]


def ties(place: Place) -> str:
    if place.ties in ("", "none", "unknown"):
        return place.ties
    return f"rank{'' if place.ties.isdecimal() else 's'} {place.ties}"


def with_runs(row: Row, title: str | None = None) -> str:
    """Return a row's title for a place with no description, where a mean must not pass for one net."""
    return (title or row.title) + (f" (mean of {row.run_count})" if row.runs else "")


def few(rows: Sequence[Row], most: int = 3) -> str:
    """Return the first few titles as a list, with semicolons if a title holds a comma."""
    titles = [row.title for row in rows[:most]]
    if len(rows) > most:
        titles[-1] = f"{len(rows) - most + 1} others"
    return "; ".join(titles) if len(titles) > 2 and "," in "".join(titles) else listed(titles)


def lead(table: Table, column: Column | None = None) -> str:
    """Return who leads a column, by default the first that has scores, and whether that lead is established."""
    column = column or next((column for column in table.columns if table.standing(column).rows), table.columns[0])
    standing = table.standing(column)
    if not standing.rows:
        return ""
    first, verdicts = standing.rows[0], standing.ties[0]
    name = first.title + (", a baseline," if first.info.baseline else "")
    where = "" if column.group else f" on {column.title}" if column.task else " overall"
    cell = table.cell(first, column)
    score = f"{where}, with {cell.brief}"
    if len(standing.rows) == 1:
        return f"{name} is the only ranked model{score}."
    if cell.measure and cell.measure.low is not None and cell.measure.low <= 0:
        return f"{name} is highest{score}, but that score is not reliably above 0."
    if close := [row for row, tied in zip(standing.rows, verdicts, strict=True) if tied == 1]:
        return f"{name} leads{score}, but its lead is not established: the data cannot tell it from {few(close)}."
    if np.isnan(verdicts[1:]).any():
        return f"{name} leads{score}, but some results have no resamples to show whether that lead is established."
    return f"{name} leads{score}, and its lead is established: it is reliably higher than every other ranked model."


def group_lead(table: Likeness, column: Column) -> str:
    """Return who is most like a group, and say so if another leads once the easiest conditions are left out."""
    said, without = lead(table, column), table.people.without
    ranked = table.standing(column).rows
    cells = {row: table.without(row, column) for row in ranked}
    values = {row: cell.value for row, cell in cells.items() if cell and cell.value is not None}
    if not without or len(values) < 2 or ranked[0] not in values:
        return said
    first, other = ranked[0], max(values, key=lambda row: values[row])
    if other is first:
        return f"{said} It is highest without {without.words} too, with {number(values[first])}."
    if number(values[other]) == number(values[first]):
        return f"{said} Without {without.words}, it is level with {other.title}, at {number(values[first])}."
    name = other.title + (", a baseline," if other.info.baseline else "")
    return (
        f"{said} The leader changes without {without.words}: {name} is then highest, with {number(values[other])}, "
        f"and {first.title} has {number(values[first])}."
    )


def example_caption(task: Task) -> str:
    """Return what a task's picture on the board shows."""
    if isinstance(task, ChoiceTask):
        return f"A sample trial of {task.title or task.name}. {task.gist} A frame marks the right answer."
    return f"Sample pictures of {task.title or task.name}. {task.gist}".strip()


def best_lead(best: Table) -> str:
    """Return the lead at the best layers, with how many models have no part in it."""
    unranked = sum(not best.results(row) for row in best.contenders)
    absent = f" Models with no inner layers stored ({unranked}) are not ranked here." if unranked else ""
    return f"At each test's best layer, {lead(best) or 'no model has a score.'}{absent}"


def fates(fates: Fates) -> list[str]:
    counts = {fate: sum(map(len, pairs.values())) for fate, pairs in fates.items()}
    return [f"{fate}: {count:,}" for fate, count in counts.items()] if any(counts.values()) else ["no pairs"]


def steady(check: StyleCheck) -> str:
    """Return the board's ranks that hold in every style, or, if only some models were tested, how those fare."""
    ranking, tested = check.ranking, check.original.contenders
    if len(tested) < 2:
        return "too few models"
    ranked = ranking.standing(check.column).rows
    ranks = [int(ranking.place(row, check.column).rank) for row in check.steady]
    if set(ranked) <= set(tested):
        return f"{spans(ranks)} ({few(check.steady, 4)})" if ranks else "none"
    untested = "Not every model was tested." if ranked[0] in tested else "The leaders were not tested."
    if not ranks:
        return f"{untested} Of those that were, none keeps its place."
    kept = f"{few(check.steady, 4)} (on the board, {spans(ranks)})"
    return f"{untested} Among those that were, these keep their places: {kept}."


def style_title(check: StyleCheck) -> str:
    return check.column.title + (f", under {check.ranking.conditions}" if check.ranking.conditions else "")


def checks(result: Result) -> list[str]:
    """Return a chat model's budget, and whether it does the task."""
    lines = [f"{result.protocol.budget:,} trials"] if result.protocol.budget else []
    for name, words in (
        (compliance.UNANSWERED, "{:.0%} unanswered"),
        (compliance.POSITION_BIAS, "position bias {:.2f}"),
        (compliance.CONTROL_ACCURACY, "{:.0%} of easy trials right"),
    ):
        if name in result.measures and result.measures[name].value is not None:
            lines.append(words.format(result.measures[name].value))
    return lines
