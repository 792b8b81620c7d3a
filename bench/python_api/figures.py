"""`bench.plot` draws figures for a paper from stored results."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bench.api.errors import UsageError
from bench.api.result import Result
from bench.api.task import Task
from bench.engine.lookup import Found, look_up
from bench.engine.mistakes import find_mistakes
from bench.engine.registry import registry
from bench.engine.tasks import find_tasks
from bench.humans.options import PeopleOptions
from bench.python_api.arguments import Tasks, listed_names, listed_tasks, task_names
from bench.report import plotting
from bench.report.mistakes import mistakes_figure
from bench.report.plotting import Selection
from bench.store.entries import runs_of
from bench.store.results import published_baselines
from bench.tasks.choice import ChoiceTask

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    models: str | Iterable[str],
    tasks: Tasks = "all",
    *,
    out: str | Path | None = None,
    depth: bool = False,
    mistakes: bool = False,
    figure: int | None = None,
    width: float = 89,
    heading: bool = True,
    results: str | Path | None = None,
    budget: int | None = None,
    human: str | Path | None = None,
    reference: str | None = None,
    columns: Mapping[str, str] | None = None,
    keep: Mapping[str, object] | None = None,
    ignore: str | Iterable[str] | None = None,
) -> dict[str, Figure]:
    """Return Matplotlib figures by caption, `width` millimetres wide, as `bench plot` draws them."""
    if out is not None:
        plotting.file_kind(Path(out))
    asked, models = listed_tasks(tasks), listed_names(models)
    named = task_names(asked)
    people = PeopleOptions.of(human, reference=reference, columns=columns, keep=keep, ignore=ignore)
    found = look_up(models, asked, people, folder=results, budget=budget)
    collection = found.collection
    stored = {result.task for result in collection.results}
    # The results of a task can be drawn when its plugin or its folder is gone.
    gone = stored - set(registry().task_names())
    at_hand = [task for task, name in zip(asked, named, strict=True) if name not in gone or isinstance(task, Task)]
    at_hand = [task for task in at_hand if not isinstance(task, str) or not registry().folder(task)]
    installed = {task.name: task for task in find_tasks([*at_hand, *found.studies], quietly=True)}
    names = dict.fromkeys([*installed, *(sorted(stored) if "all" in named else named)])
    chosen = plotting.choose_results(collection, models, list(names), named)
    baselines = [one for task in names for one in published_baselines(registry().suite().published, task)]
    known = [*collection.results, *baselines]
    if mistakes:
        wanted = [one for one in chosen if one.task in named or isinstance(installed.get(one.task), ChoiceTask)]
        figures = dict(
            drawn for one in wanted for drawn in _mistakes(one, installed.get(one.task), found, known, width)
        )
        if not figures:
            raise UsageError("None of these results has trials with a right answer.")
    else:
        figures = plotting.draw_figures(chosen, installed, known, millimetres=width, only_depth=depth)
    figures = plotting.numbered_figure(figures if heading else plotting.without_headings(figures), figure)
    if out is not None:
        plotting.write_figures(figures, Path(out))
    return figures


def _mistakes(
    chosen: Selection, task: Task | None, found: Found, known: Sequence[Result], width: float
) -> Iterator[tuple[str, Figure]]:
    if task is None:
        raise UsageError(f"The pictures of {chosen.task} are not at hand. Give its folder as --task.")
    for result in chosen.outputs:
        if runs := runs_of(result):
            raise UsageError(f"A recipe makes no choices of its own. Name one of its runs, such as {runs[0].model}.")
        stored = next(one for one in chosen.stored if (one.subject, one.setup) == (result.subject, result.setup))
        mistakes = find_mistakes(task, stored, found.collection.paths[stored.key], found.humans)
        figure = mistakes_figure(
            result, mistakes.wrong, mistakes.stimuli, known, whose=mistakes.whose, millimetres=width
        )
        yield f"{task.name}: where {result.model} falls furthest below {mistakes.whose}", figure
