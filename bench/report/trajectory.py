"""`bench trajectory` writes a series' curves as CSV, Markdown and figures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bench.api import plots
from bench.api.measures import Measure
from bench.api.progress import warn
from bench.api.result import Result
from bench.api.spec import Epochs
from bench.api.tables import to_csv
from bench.api.task import AgeCurve, Task
from bench.report import drawing
from bench.report.course import Course, LayerChange, layer_changes
from bench.report.curves import Ages, Curve, curves_of, match_with_people, validation_curve, verdict
from bench.report.pictures import fit_for_print, for_print, png
from bench.report.plotting import print_style
from bench.report.text import difference_text, markdown, markdown_table, number, with_interval
from bench.store.entries import OUTPUT, chosen_layer, runs_of
from bench.store.folders import write_folder
from bench.store.names import distinct_stems, readable
from bench.store.protocols import protocol_changes
from bench.store.rows import grouped

MOST_IN_FULL = 6
FOR_PRINT = "print"
Block = str | tuple[str, Any]
"""A block is Markdown, or a caption with its figure."""
METHOD = (
    "Brackets and bands are 95% intervals. A change is the last epoch less the first, run by run, and its interval is "
    "not corrected for the number of curves. It is paired over the stimuli for a headline and for the match with a "
    "group. Elsewhere it takes the two epochs' stimuli as independent, which is usually cautious.\n\n"
    "Each curve is fitted by a·epoch^b over the epochs from 1, by least squares. r is the correlation with log epoch, "
    "over n epochs. Epochs are not independent, so there is no p value."
)
DEPTH_METHOD = (
    "The intervals of the layers' changes are widened to hold together 95% of the time, by Bonferroni's rule. "
    "The last row takes the best layer at each of the two epochs, less the optimism of having chosen it."
)


@dataclass(frozen=True, kw_only=True)
class Shown:
    """These options say what stands beside the curves, and how the figures are written."""

    human: pd.DataFrame | None = None
    ages: Ages = field(default_factory=Ages)
    at: Epochs | None = None
    """These epochs are drawn in full."""
    known: Sequence[Result] = ()
    """The baselines are found among these results."""
    print_format: str | None = None
    """Each figure is also written in this format, at the width that it will be printed at."""
    millimetres: float = 89


def default_epochs(epochs: Sequence[int]) -> list[int]:
    """Return 1, 2, 10 and the last, as in the development paper, or else four that are spread evenly."""
    if {1, 2, 10} <= set(epochs):
        return sorted({1, 2, 10, max(epochs)})
    return sorted({epochs[round(place)] for place in np.linspace(0, len(epochs) - 1, 4)})


def _label(curve: Curve) -> str:
    return markdown(f"{curve.measure.partition('_by_')[0]}: {curve.part}" if curve.part else curve.measure)


def _fits_table(curves: Sequence[Curve]) -> str:
    rows = []
    for curve in curves:
        fit = curve.fit
        ends = [*map(with_interval, (curve.points[0], curve.points[-1])), difference_text(curve.change), curve.verdict]
        rows.append([_label(curve), *ends, *map(number, (fit.a, fit.b, fit.r2, fit.log_r)), str(fit.n), fit.note])
    epochs = [f"epoch {curves[0].epochs[place]}" for place in (0, -1)]
    return markdown_table(["curve", *epochs, "change", "verdict", "a", "b", "R²", "r", "n", "note"], rows)


def _people_table(people: Mapping[Curve, Sequence[AgeCurve]], ages: Ages) -> str:
    matches = [
        (curve, group, match_with_people(curve, group, ages)) for curve, groups in people.items() for group in groups
    ]
    rows = [[_label(c), markdown(g.label), number(m.value), str(m.n), m.reason or ""] for c, g, m in matches]
    rule = (
        f"For the model, {ages.rule(next(iter(people)))}. Any two curves that rise correlate highly, so r says little "
        "about the order in which things are learnt."
    )
    return f"{rule}\n\n" + markdown_table(["curve", "people", "r with people", "ages in common", "note"], rows)


def _section(task: Task, results: list[Result], curves: list[Curve], shown: Shown) -> Iterator[Block]:
    """Yield Markdown blocks, and figures with their captions."""
    human, at = shown.human, shown.at
    yield f"## {markdown(results[0].about.title)} ({markdown(task.name)})"
    yield _fits_table(curves)
    yield from drawing.task_figures(curves).items()
    by_age = grouped(task.age_curves(human), lambda group: (group.measure, group.part))
    if people := {curve: groups for curve in curves if (groups := by_age.get((curve.measure, curve.part)))}:
        yield "Beside people, by age", drawing.age_figure(people, shown.ages)
    if human is not None and (people or not results[0].protocol.human):
        no_ages = "The human table has no ages for these curves, so there is no r."
        yield _people_table(people, shown.ages) if people else no_ages
    epochs = list(curves[0].epochs)
    chosen = at.select(epochs, "The trajectory")[:MOST_IN_FULL] if at else default_epochs(epochs)
    by_epoch = {result.subject.epoch: result for result in results}
    yield from task.trajectory_figures([by_epoch[epoch] for epoch in chosen]).items()


def _layers_table(changes: Sequence[LayerChange]) -> str:
    def cell(result: Result) -> str:
        return with_interval(result.headline) + (f" at {markdown(layer)}" if (layer := chosen_layer(result)) else "")

    rows = [
        [markdown(c.layer), cell(c.before), cell(c.after), difference_text(c.change), verdict(c.change)]
        for c in changes
    ]
    epochs = [f"epoch {result.subject.epoch}" for result in (changes[0].before, changes[0].after)]
    return markdown_table(["layer", *epochs, "change", "verdict"], rows)


def _csv_files(course: Course, curves: Sequence[Curve], changes: Sequence[LayerChange]) -> dict[str, str]:
    def numbers(measure: Measure) -> dict[str, Any]:
        return {"value": measure.value, "low": measure.low, "high": measure.high}

    def moved(by: Measure) -> dict[str, Any]:
        return {"change": by.value, "change_low": by.low, "change_high": by.high}

    points, fits, depths, layers = [], [], [], []
    for curve in curves:
        which = {"series": course.name, "task": curve.task, "measure": curve.measure, "part": curve.part}
        fit = {key: value for key, value in vars(curve.fit).items() if key != "is_drawn"}
        fits.append(which | fit | moved(curve.change) | {"verdict": curve.verdict})
        for epoch, point in zip(curve.epochs, curve.points, strict=True):
            points.append(which | {"epoch": epoch, **numbers(point), "reason": point.reason})
    for result in course.results if course.has_depth else ():
        where = {"epoch": result.subject.epoch, "layer": result.setup.layer or OUTPUT, "depth": result.subject.depth}
        depths.append({"series": course.name, "task": result.task, **where, **numbers(result.headline)})
    for layer, before, after, change in changes:
        row: dict[str, Any] = {"series": course.name, "task": after.task, "layer": layer}
        for end, result in (("first", before), ("last", after)):
            row |= {f"{end}_epoch": result.subject.epoch, f"{end}_layer": chosen_layer(result) or layer}
            row[end] = result.headline.value
        layers.append(row | moved(change) | {"verdict": verdict(change)})
    tables = {"curves.csv": points, "fits.csv": fits, "depth.csv": depths, "layers.csv": layers}
    return {name: to_csv(pd.DataFrame(rows), digits=6) for name, rows in tables.items() if rows}


def _introduction(course: Course) -> Iterator[str]:
    results = course.outputs
    setup, runs = results[0].setup, max(len(runs_of(result)) for result in results)
    how = [f"{setup.size} px", setup.precision, f"layer {setup.layer or 'default'}", f"{setup.distance} distance"]
    how += dict.fromkeys(change for result in results for change in protocol_changes(result))
    covers = (
        f"Each value is the mean of {runs} runs, and its interval covers both their seeds and the stimuli."
        if runs
        else "This is one run, so an interval covers the stimuli and says nothing of other training seeds."
    )
    yield f"# {markdown(course.name)} over training"
    yield f"Scored with: {markdown(', '.join(how))}. {covers}"
    yield METHOD
    yield from (f"**Note:** {markdown(note)}" for note in course.notes)


def write_trajectory(course: Course, tasks: Sequence[Task], folder: Path, shown: Shown) -> None:
    for note in course.notes:
        warn(note)
    by_task = grouped(course.outputs, lambda result: result.task)
    scored = [task for task in tasks if task.name in by_task]
    curves = {task: curves_of(by_task[task.name], task.curves, known=shown.known) for task in scored}
    changes = {task: layer_changes(layers) for task in scored if len(layers := course.layers(task.name)) > 1}
    text, files = [], dict[str, str | bytes]()
    for block in _named(_blocks(course, curves, changes, shown)):
        if isinstance(block, str):
            text.append(block)
        else:
            files[f"{block.stem}.png"], caption = png(block.figure), markdown(block.caption)
            text.append(f"**{caption}**\n\n![{caption}]({block.stem}.png)")
    if shown.print_format:
        with plots.styled(style := print_style(shown.millimetres, [])):
            drawn = [one for one in _named(_blocks(course, curves, changes, shown)) if not isinstance(one, str)]
        for stem, _, figure in drawn:
            fit_for_print(figure, style)
            files[f"{FOR_PRINT}/{stem}.{shown.print_format}"] = for_print(figure, shown.print_format)
    every = [*filter(None, [validation_curve(course.outputs)]), *chain(*curves.values())]
    tables = _csv_files(course, every, list(chain(*changes.values())))
    write_folder(folder, "trajectory", {**files, "README.md": "\n\n".join(text) + "\n", **tables})


class Drawn(NamedTuple):
    stem: str
    caption: str
    figure: Any


def _blocks(
    course: Course, curves: Mapping[Task, list[Curve]], changes: Mapping[Task, list[LayerChange]], shown: Shown
) -> Iterator[str | Drawn]:
    """Yield the page: its Markdown, and its figures in the present style."""
    yield from _introduction(course)
    if learning := validation_curve(course.outputs):
        first, last = (number(learning.points[place].value) for place in (0, -1))
        yield f"Validation accuracy goes from {first} to {last}."
        yield Drawn("training", "The headlines, beside validation accuracy", drawing.headline_figure(course.outputs))
    stems = distinct_stems(task.name for task in curves)
    for task, of_task in curves.items():
        section = list(
            _section(task, [result for result in course.outputs if result.task == task.name], of_task, shown)
        )
        if task in changes:
            section.append(
                ("Epoch against depth", drawing.epoch_by_depth_figure(course.layers(task.name), course.name))
            )
            section += [DEPTH_METHOD, _layers_table(changes[task])] if changes[task] else []
        for block in section:
            yield block if isinstance(block, str) else Drawn(f"{stems[task.name]}-{readable(block[0])}", *block)


def _named(blocks: Iterable[str | Drawn]) -> Iterator[str | Drawn]:
    """Give a number to a figure whose file would have an earlier one's name."""
    taken: set[str] = set()
    for place, block in enumerate(blocks):
        if isinstance(block, Drawn):
            block = block._replace(stem=f"{block.stem}-{place}") if block.stem in taken else block
            taken.add(block.stem)
        yield block
