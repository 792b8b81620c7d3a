"""`bench trajectory` writes a series' curves as CSV, Markdown and figures."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.api.measures import Measure
from bench.api.result import Result
from bench.api.spec import Epochs
from bench.api.tables import to_csv
from bench.api.task import AgeCurve, Task
from bench.kit.progress import warn
from bench.report import drawing
from bench.report.course import Course, LayerChange, layer_changes
from bench.report.curves import Curve, curves_of, match_with_people, validation_curve, verdict
from bench.report.pictures import png
from bench.report.text import difference_text, markdown, markdown_table, number, with_interval
from bench.store.entries import OUTPUT, chosen_layer, runs_of
from bench.store.folders import write_folder
from bench.store.names import distinct_stems, readable
from bench.store.protocols import protocol_changes
from bench.store.rows import grouped

MOST_IN_FULL = 6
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


def _people_table(people: Mapping[Curve, Sequence[AgeCurve]]) -> str:
    matches = [(curve, group, match_with_people(curve, group)) for curve, groups in people.items() for group in groups]
    rows = [[_label(c), markdown(g.label), number(m.value), str(m.n), m.reason or ""] for c, g, m in matches]
    return markdown_table(["curve", "people", "r with people", "ages in common", "note"], rows)


def _section(
    task: Task, results: list[Result], curves: list[Curve], *, human: pd.DataFrame | None, at: Epochs | None
) -> Iterator[str | tuple[str, Any]]:
    """Yield Markdown blocks, and figures with their captions."""
    yield f"## {markdown(results[0].about.title)} ({markdown(task.name)})"
    yield _fits_table(curves)
    yield from drawing.task_figures(curves).items()
    by_age = grouped(task.age_curves(human), lambda group: (group.measure, group.part))
    if people := {curve: groups for curve in curves if (groups := by_age.get((curve.measure, curve.part)))}:
        yield "Beside people, by age", drawing.age_figure(people)
    if human is not None and (people or not results[0].protocol.human):
        yield _people_table(people) if people else "The human table has no ages for these curves, so there is no r."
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


def write_trajectory(
    course: Course,
    tasks: Sequence[Task],
    folder: Path,
    *,
    human: pd.DataFrame | None = None,
    at: Epochs | None = None,
    known: Sequence[Result] = (),
) -> None:
    results = course.outputs
    for note in course.notes:
        warn(note)
    blocks = list(_introduction(course))
    files: dict[str, str | bytes] = {}
    every, over_depth = [], []
    if learning := validation_curve(results):
        every.append(learning)
        files["training.png"] = png(drawing.headline_figure(results))
        first_value, last_value = (number(learning.points[place].value) for place in (0, -1))
        blocks.append(f"Validation accuracy goes from {first_value} to {last_value}.")
        blocks.append("![The headlines, beside validation accuracy](training.png)")
    stems = distinct_stems(task.name for task in tasks)
    for task in tasks:
        if not (of_task := [result for result in results if result.task == task.name]):
            continue
        curves = curves_of(of_task, task.curves, known=known)
        every += curves
        section = list(_section(task, of_task, curves, human=human, at=at))
        if len(layers := course.layers(task.name)) > 1:
            section.append(("Epoch against depth", drawing.epoch_by_depth_figure(layers, course.name)))
            if changes := layer_changes(layers):
                section += [DEPTH_METHOD, _layers_table(changes)]
                over_depth += changes
        for place, block in enumerate(section):
            if not isinstance(block, str):
                stem, caption = f"{stems[task.name]}-{readable(block[0])}", markdown(block[0])
                path = f"{stem}-{place}.png" if f"{stem}.png" in files else f"{stem}.png"
                files[path], block = png(block[1]), f"**{caption}**\n\n![{caption}]({path})"
            blocks.append(block)
    files["README.md"] = "\n\n".join(blocks) + "\n"
    write_folder(folder, "trajectory", files | _csv_files(course, every, over_depth))
