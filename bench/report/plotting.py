"""`bench plot` draws figures for a paper, of the models and recipes that the user names."""

from __future__ import annotations

import textwrap
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from bench.api import plots
from bench.api.compliance import is_scored
from bench.api.errors import UsageError
from bench.api.files import write_atomic
from bench.api.progress import say
from bench.api.result import Result
from bench.api.task import Task
from bench.report import colours
from bench.report.drawing import DEPTH_CAPTION, depth_figure, dot_figure
from bench.report.pictures import CREATOR, FORMATS, fit_for_print, for_print
from bench.report.readouts import baselines_of
from bench.report.text import listed
from bench.store.collection import Collection, Named
from bench.store.entries import runs_of, stored_behind
from bench.store.protocols import CHOOSE_PEOPLE, how_to_add_layers, other_people, preferred, protocol_changes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_MODELS, MOST_CURVES = 6, 12
WIDTHS = (70, 400)


@dataclass(frozen=True, kw_only=True, eq=False)
class Selection:
    """A selection holds the named models' results on one task, under one protocol."""

    task: str
    outputs: list[Result]
    """There is one for each model, or none at all if some have only inner layers to show."""
    over_depth: list[Result]
    """These are the inner layers and the default features beside them, or none if no model has any."""
    stored: list[Result]
    """These are the stored results behind all of those."""
    notes: list[str]


def choose_results(
    collection: Collection, names: Sequence[str], tasks: Sequence[str], named: Container[str]
) -> list[Selection]:
    """Return the models' results on each task, under the protocol that `preferred` chooses among those they share."""
    protocols, chosen = collection.find(names), []
    for task in tasks:
        labels = {selection: label for label, models in protocols if (selection := _select(task, models))}
        if labels:
            chosen.append(preferred({selection: selection.stored for selection in labels}, collection.user_keys))
            if label := labels[chosen[-1]]:
                say(f"{task} is shown with {label.removeprefix(f'{task} with ')}.")
            others = [*(selection.stored[0] for selection in labels), *collection.unchosen]
            if people := other_people(chosen[-1].stored[0], [other for other in others if other.task == task]):
                say(f"On {task}, there are also results against {listed(people)}. {CHOOSE_PEOPLE}")
        elif task in named:
            raise UsageError(f"Not all of {', '.join(names)} have results on {task} under one protocol.")
        elif any(task in row.results for name in names for _, (one,) in collection.find([name]) for row in one.rows):
            say(f"{task} is left out, since not all of these models have a result on it under one protocol.")
    if not chosen:
        raise UsageError(f"{', '.join(names)} have no task in common under one protocol.")
    for note in dict.fromkeys(note for selection in chosen for note in selection.notes):
        say(note)
    return chosen


def _select(task: str, models: Sequence[Named]) -> Selection | None:
    outputs, over_depth, rows = [], [], []
    for model in (Named(one.name, [row for row in one.rows if task in row.results]) for one in models):
        if (network := model.network) is None:
            return None
        # A bare name with several layers and no output stands for its curve alone.
        row = None if len(model.rows) > 1 and all(row.layer for row in model.rows) else model.row
        outputs += [row.titled(task)] if row else []
        is_one_layer = row is not None and row.layer and model.name in row.own_names
        layers = [] if is_one_layer else [layer for layer in network.layers if task in layer.results]
        curve = [*layers, *([] if network.layer else [network])]
        over_depth += [layer.titled(task, layer.curve_title) for layer in curve]
        rows += [*curve, *([row] if row else [])]
    return Selection(
        task=task,
        outputs=outputs if len(outputs) == len(models) else [],
        over_depth=over_depth if any(result.setup.layer for result in over_depth) else [],
        stored=stored_behind(row.results[task] for row in rows),
        notes=[note for row in rows if not row.layer for note in row.notes],
    )


def print_style(millimetres: float, names: Sequence[str]) -> plots.Style:
    if not WIDTHS[0] <= millimetres <= WIDTHS[1]:
        raise UsageError(f"--width is in millimetres, from {WIDTHS[0]} to {WIDTHS[1]}.")
    return plots.Style(width=millimetres / 25.4, colours=colours.in_order(names))


def draw_figures(
    chosen: Sequence[Selection],
    tasks: Mapping[str, Task],
    known: Sequence[Result],
    *,
    millimetres: float,
    only_depth: bool,
) -> dict[str, Figure]:
    """Return the figures by caption. A task that is not among the installed `tasks` gets only its headlines drawn.

    The baselines for a trained readout are found among the `known` results.
    """
    names = list(dict.fromkeys(result.model for one in chosen for result in (*one.outputs, *one.over_depth)))
    baselines = [baseline for one in chosen for result in one.outputs[:1] for baseline in baselines_of(result, known)]
    style = replace(print_style(millimetres, names), baselines=baselines)
    if len(names) > (MOST_CURVES if only_depth else MOST_MODELS):
        raise UsageError(f"A task's figures hold up to {MOST_MODELS} models, and with --depth up to {MOST_CURVES}.")
    over_depth = [result for selection in chosen for result in selection.over_depth]
    if only_depth and not over_depth:
        raise UsageError(f"There are no results on inner layers {how_to_add_layers(chosen[0].stored[0])}")
    with plots.styled(style):
        figures = {}
        if over_depth:
            figures[DEPTH_CAPTION] = with_protocol(depth_figure(over_depth), over_depth)
        for selection in () if only_depth else chosen:
            figures |= _task_figures(selection, tasks.get(selection.task))
    if not figures:
        raise UsageError("None of these results has a score to draw.")
    for figure in figures.values():
        fit_for_print(figure, style)
    return figures


def without_headings(figures: Mapping[str, Figure]) -> dict[str, Figure]:
    """Move each figure's heading into its caption, as a journal wants it."""
    moved = {}
    for caption, figure in figures.items():
        heading = " ".join(figure.get_suptitle().split())
        if heading:
            figure.suptitle("").set_in_layout(False)
        moved[f"{caption}. {heading}" if heading else caption] = figure
    return moved


def numbered_figure(figures: dict[str, Figure], number: int | None) -> dict[str, Figure]:
    """Return the figure with that number, or all of them if there is none."""
    if number is not None and not 1 <= number <= len(figures):
        captions = "; ".join(f"{place}. {caption}" for place, caption in enumerate(figures, 1))
        raise UsageError(f"There is no figure {number}. They are: {captions}.")
    return figures if number is None else dict([list(figures.items())[number - 1]])


def _task_figures(selection: Selection, task: Task | None) -> dict[str, Figure]:
    for result in selection.outputs:
        if not is_scored(result):
            say(f"{result.model} is left out of {selection.task}: {result.headline.reason}.")
    if not (scored := [result for result in selection.outputs if is_scored(result)]):
        return {}
    drawn = dict(task.figures(scored)) if task else {}
    if any(map(runs_of, scored)):
        for figure in drawn.values():
            _add_title(figure, "A recipe is the mean of its runs, and so smoother than any one")
        drawn = {"The mean score with its 95% interval, and a dot for each run": _headlines(scored)} | drawn
    drawn = drawn or {"The score, with its 95% interval": _headlines(scored)}
    return {f"{selection.task}: {caption}": with_protocol(figure, scored) for caption, figure in drawn.items()}


def with_protocol(figure: Figure, results: Sequence[Result]) -> Figure:
    """Say on the figure itself how its results depart from the default protocol, since it travels alone."""
    if changes := list(dict.fromkeys(change for result in results for change in protocol_changes(result))):
        _add_title(figure, f"With {', '.join(changes)}")
    return figure


def _add_title(figure: Figure, line: str) -> None:
    wrapped = textwrap.fill(plots.plain(line, 400), round(16 * figure.get_figwidth()))
    figure.suptitle(".\n".join(filter(None, [figure.get_suptitle(), wrapped])))


def _headlines(results: Sequence[Result]) -> Figure:
    about, names = results[0].about, [plots.wrapped(result.model, 26) for result in results]
    title = f"{plots.wrapped(about.title, 30)}\n{plots.plain(about.headline, 20)}"
    return dot_figure([(title, results)], names, plots.colours(results))


def file_kind(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in FORMATS or path.is_dir():
        raise UsageError(f"--out must be a file whose name ends in .pdf, .svg or .png, not {path}.")
    return kind


def write_figures(figures: Mapping[str, Figure], first: Path) -> None:
    paths = [first, *(first.with_stem(f"{first.stem}-{place}") for place in range(2, len(figures) + 1))]
    # The user named only the first, so no other file of theirs may be replaced.
    if foreign := [path for path in paths[1:] if path.exists() and CREATOR.encode() not in path.read_bytes()]:
        raise UsageError(f"{foreign[0]} is not from `bench plot`. Move it, or choose one figure with --figure N.")
    for path, (caption, figure) in zip(paths, figures.items(), strict=True):
        write_atomic(path, for_print(figure, file_kind(first)))
        say(f"Wrote {path}: {caption}.")
