"""The board's pictures: a sample trial and figures for each task, and figures for each model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from typing import Any

from bench.api.archives import cached_files
from bench.api.errors import explain
from bench.api.files import digest, source_digest
from bench.api.progress import progress, warn
from bench.api.result import Result
from bench.api.task import Task
from bench.report.board.ranking import Ranking
from bench.report.board.rows import Row
from bench.report.curve_plots import headline_figure
from bench.report.pictures import png
from bench.store.names import distinct_stems

MOST_MODELS = 6
Shown = dict[str, str]
"""Relative paths by caption."""


@dataclass
class Pictures:
    files: dict[str, bytes] = field(default_factory=dict)
    examples: dict[str, Shown] = field(default_factory=dict)
    tasks: dict[str, Shown] = field(default_factory=dict)
    models: dict[str, Shown] = field(default_factory=dict)
    curves: dict[str, Shown] = field(default_factory=dict)


def draw_pictures(ranking: Ranking, tasks: Mapping[str, Task]) -> Pictures:
    pictures = Pictures()
    code = {name: source_digest(type(task).__module__, data=True) for name, task in tasks.items()}
    jobs: list[tuple[Shown, str, str, Sequence[Result], Callable[[], Mapping[str, Any]]]] = []
    stems = distinct_stems(ranking.tasks)
    for name in ranking.tasks:
        if task := tasks.get(name):
            stem, chosen = stems[name], _featured(ranking, name)
            jobs.append(
                (pictures.examples.setdefault(name, {}), f"{stem}-trial", code[name], [], partial(_example, task))
            )
            jobs.append((pictures.tasks.setdefault(name, {}), stem, code[name], chosen, partial(task.figures, chosen)))
            for each in ranking.rows:
                if own := [each.results[name]] if name in each.results else []:
                    shown = pictures.models.setdefault(each.anchor, {})
                    jobs.append((shown, f"{each.anchor}/{stem}", code[name], own, partial(task.figures, own)))
    for each in ranking.rows:
        if each.epochs:
            over = [e.results[task] for task in ranking.tasks for e in each.epochs if task in e.results]
            shown = pictures.curves.setdefault(each.anchor, {})
            jobs.append((shown, f"{each.anchor}/epochs", "core", over, partial(_curve, each, over)))
    core = digest(source_digest("bench"), version("matplotlib"))
    with progress("figures", len(jobs)) as advance:
        for shown, stem, source, results, draw in jobs:
            key = digest(core, source, stem, [result.model_dump(mode="json") for result in results]) if source else None
            try:
                for place, (caption, content) in enumerate(_cached(key, draw).items(), start=1):
                    path = f"figures/{stem}-{place}.png"
                    shown[caption if caption not in shown else f"{caption} ({results[0].task})"] = path
                    pictures.files[path] = content
            except Exception as error:
                warn(f"the figure {stem} is left out: {explain(error)}")
            advance(1)
    return pictures


def _featured(ranking: Ranking, task: str) -> list[Result]:
    """The best models, beside the nets trained for this task and the best baseline, or three for a trained readout."""
    ranked = [place.row for place in ranking.places(ranking.columns_of(task)[0]) if task in place.row.results]
    beside = [each for each in ranked if each.info.baseline]
    beside = beside[: 3 if any(info.trained_readout for info in ranking.tasks[task].measures.values()) else 1]
    beside += [each for each in ranking.trained if task in each.info.trained_on and task in each.results][:2]
    best = [each for each in ranked if not each.info.baseline][: min(4, MOST_MODELS - len(beside))]
    shown = best + beside or [each for each in ranking.rows if task in each.results][:MOST_MODELS]
    return [each.results[task].model_copy(update={"model": each.name}) for each in shown]


def _example(task: Task) -> dict[str, Any]:
    image = task.example()
    return {} if image is None else {"A sample trial": image}


def _curve(row: Row, results: Sequence[Result]) -> dict[str, Any]:
    return {f"{row.name}: the headlines over training": headline_figure(results)}


def _cached(key: str | None, draw: Callable[[], Mapping[str, Any]]) -> dict[str, bytes]:
    """Drawing a whole board takes most of a minute, and adding a model changes few of its figures."""

    def pictures() -> dict[str, bytes]:
        return {caption: png(picture) for caption, picture in draw().items()}

    return pictures() if key is None else cached_files("figures", key, pictures)
