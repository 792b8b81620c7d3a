"""This module draws the board's pictures. They do not grow in number with the models, as `bench plot` draws those."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from io import BytesIO
from typing import Any, NamedTuple

from PIL import Image

from bench.api import plots
from bench.api.compliance import is_scored
from bench.api.errors import explain
from bench.api.files import core_digest, digest
from bench.api.progress import progress, warn
from bench.api.result import Result
from bench.api.task import Task
from bench.kit.archives import cached_files
from bench.report import colours, drawing
from bench.report.board import size, wording
from bench.report.board.contents import Board
from bench.report.board.ranking import Ranking
from bench.report.pictures import fit_for_print, png
from bench.report.plotting import MOST_MODELS
from bench.store.freshness import task_key
from bench.store.names import distinct_stems, slug
from bench.store.rows import Row, grouped

MOST_SERIES = 4
MOST_LEADING, MOST_BASELINES, MOST_TASKS = 12, 4, 5
"""The overview holds this many."""
PHONE_INCHES, PHONE_DPI = 3.3, 210
_EXAMPLE = (720, 480)


class _Job(NamedTuple):
    section: str
    """This is a task's name, or another part of the page, such as `:layers`."""
    stem: str
    results: Sequence[Result]
    """The figure shows all of these."""
    draw: Callable[[Sequence[Result]], Any]
    caption: str = ""
    """This is the caption of its one figure. A task's `draw` gives several, by their captions."""


class Pictures:
    def __init__(self, board: Board) -> None:
        """Draw the figures, or take them from the cache. One that fails is left out with a warning."""
        self.files: dict[str, bytes] = {}
        self.examples: dict[str, str] = {}
        self.paths: dict[str, dict[str, str]] = defaultdict(dict)
        """Each section and caption has a path, to which `.png` is added or, for a phone, `-narrow.png`."""
        jobs = []
        for name, stem in distinct_stems(board.sections).items():
            if task := board.tasks.get(name):
                self._add_example(task, f"figures/{stem}-trial.png")
                if featured := _featured(board.sections[name], name):
                    jobs.append(_Job(name, stem, featured, task.figures))
        jobs += _of_the_ranking(board.main) if board.main else []
        coloured = [job for job in jobs if job.section in (*board.tasks, ":layers")]
        given = colours.for_figures([[result.model for result in job.results] for job in coloured])
        core = digest(core_digest(), version("matplotlib"), given)
        with progress("figures", len(jobs)) as advance:
            for job in jobs:
                source = task_key(board.tasks[job.section]) if job.section in board.tasks else "core"
                key = digest(core, source, job.stem, [result.model_dump(mode="json") for result in job.results])
                make = partial(_both_widths, job, given)
                try:
                    self._add_figures(job, cached_files("figures", key, make) if source else make())
                except Exception as error:
                    warn(f"the figure {job.stem} is left out: {explain(error)}")
                advance(1)

    def size(self, path: str) -> dict[str, int]:
        """Return a picture's size, for which the page keeps room so that nothing moves when it loads."""
        with Image.open(BytesIO(self.files[path])) as image:
            return {"width": image.width, "height": image.height}

    def _add_example(self, task: Task, path: str) -> None:
        try:
            if image := task.example():
                image.thumbnail(_EXAMPLE, Image.Resampling.LANCZOS)
                self.examples[task.name], self.files[path] = path, png(image)
        except Exception as error:
            warn(f"the sample trial of {task.name} is left out: {explain(error)}")

    def _add_figures(self, job: _Job, drawn: Mapping[str, bytes]) -> None:
        for place, caption in enumerate((name[1:] for name in drawn if name.startswith("/")), start=1):
            self.paths[job.section][caption] = path = f"figures/{job.stem}-{place}"
            self.files |= {f"{path}{suffix}.png": drawn[f"{suffix}/{caption}"] for suffix in ("", "-narrow")}


def _both_widths(job: _Job, given: Mapping[str, str]) -> dict[str, bytes]:
    drawn = {}
    for suffix, width in (("", None), ("-narrow", PHONE_INCHES)):
        with plots.styled(style := plots.Style(width=width, colours=given)):
            figures = job.draw(job.results)
            for caption, figure in ({job.caption: figures} if job.caption else figures).items():
                if style.width and not isinstance(figure, Image.Image):
                    fit_for_print(figure, style)
                    figure.set_dpi(PHONE_DPI)
                drawn[f"{suffix}/{caption}"] = png(figure)
    return drawn


def _of_the_ranking(ranking: Ranking) -> Iterator[_Job]:
    """Yield the overview of the leading models and baselines, the curves over depth, and those over training."""
    order = ranking.order()
    if len(order) > 1:
        rows = [row for row in order if not row.info.baseline][:MOST_LEADING]
        rows += [row for row in order if row.info.baseline][:MOST_BASELINES]
        results = [row.titled(task) for row in rows for task in row.results]
        yield _Job(":overview", "overview", results, lambda _: _overview(ranking, rows), "The overview")
    if len(networks := size.sized(ranking)) > 1:
        results = [
            row.titled(task, f"{row.title}: {size.objective_of(row)}")
            for row in (*networks, *ranking.baseline_rows)
            for task in row.results
        ]
        yield _Job(":size", "size", results, lambda _: size.size_figure(ranking), size.CAPTION)
    listed = [*order, *ranking.trained, *ranking.variants]
    if results := _over_depth(ranking, listed):
        yield _Job(":layers", "depth", results, drawing.depth_figure, drawing.DEPTH_CAPTION)
    for row in [row for row in listed if row.epochs][:MOST_SERIES]:
        results = [epoch.titled(task) for task in ranking.tasks for epoch in row.epochs if task in epoch.results]
        name = row.title.replace(f", epoch {row.info.epoch}", "").replace(f"@ep{row.info.epoch}", "")
        runs = f": the mean of {row.run_count} runs, each a thin line" if row.runs else ""
        caption = f"{name} over training{runs}"
        yield _Job(":training", f"epochs-{slug(row.name)}", results, drawing.headline_figure, caption)


def _overview(ranking: Ranking, rows: Sequence[Row]) -> Any:
    columns, panels = dict(zip(ranking.tasks, ranking.task_columns, strict=True)), []
    # A lab's task, which few of these models took, must not push out one that all did.
    most_taken = sorted(columns, key=lambda task: -sum(task in row.results for row in rows))[:MOST_TASKS]
    shown = {task: column for task, column in columns.items() if task in most_taken}
    for task, column in shown.items():
        title = "\n".join(plots.wrapped(line, 22) for line in (column.title, wording.subtitle(column, ranking)))
        panels.append((title, [row.results.get(task) for row in rows]))
    names = [wording.with_runs(row, plots.plain(row.title)) for row in rows]
    inks = [plots.REFERENCE if row.info.baseline else plots.COLOURS[0] for row in rows]
    figure = drawing.dot_figure(panels, names, inks)
    figure.suptitle("The leading models; baselines in grey", fontsize=9)
    return figure


def _over_depth(ranking: Ranking, listed: Sequence[Row]) -> list[Result]:
    """Return the sweeps of the best models, beside an untrained net's, which shows what depth alone gives."""
    outputs = {row.network: row for row in listed if len(row.layers) > 1}
    sweeps = grouped([*outputs.values(), *ranking.layers], lambda row: row.network)
    untrained = [sweeps[network] for network, row in outputs.items() if row.info.baseline][:1]
    trained = [sweep for sweep in sweeps.values() if not sweep[0].info.baseline][: MOST_MODELS - len(untrained)]
    rows, results = [row for sweep in trained + untrained for row in sweep], []
    for task in ranking.tasks:
        scored = [row for row in rows if task in row.results]
        if any(row.layer for row in scored):
            results += [row.titled(task, wording.with_runs(row, row.curve_title)) for row in scored]
    return results


def _featured(ranking: Ranking, task: str) -> list[Result]:
    """Return the best models, the nets trained for this task, and the best baseline, or three beside a readout."""

    def scored(rows: Iterable[Row]) -> list[Row]:
        return [row for row in rows if task in row.results and is_scored(row.results[task])]

    ranked = scored(ranking.order(next(column for column in ranking.columns if column.task == task)))
    has_readout = any(info.trained_readout for info in ranking.tasks[task].measures.values())
    beside = [row for row in ranked if row.info.baseline][: 3 if has_readout else 1]
    beside += [row for row in scored(ranking.trained) if task in row.info.trained_on][:2]
    best = [row for row in ranked if not row.info.baseline][: min(4, MOST_MODELS - len(beside))]
    rows = best + beside or scored((*ranking.rows, *ranking.layers))[:MOST_MODELS]
    return [row.titled(task, wording.with_runs(row)) for row in rows]
