"""This figure sets people's choice times against a model's difficulty."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

import bench
from bench.api import plots
from bench.api.arrays import Floats
from bench.kit.display import after_sample, display
from bench_dmts.design import CHANCE, DELAY, LONGER_DELAYS, PEOPLE
from bench_dmts.drawing import SAMPLE_SCALE, draw, programs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _beyond_grey(result: bench.Result, column: str) -> Floats:
    values, grey = np.array(result.details[column]), result.details["grey"]
    residual: Floats = values - np.polyval(np.polyfit(grey, values, 2), grey)
    return residual


def figures(results: Sequence[bench.Result]) -> dict[str, Figure]:
    """Return the figures. Where a model has a memory, the first is its accuracy by delay."""
    drawn = {"People's choice time against how hard the model finds the shape, one dot a shape": by_shape(results)}
    if any("accuracy_by_delay" in result.breakdowns for result in results):
        return {"Accuracy by delay, with 95% intervals, beside people's": by_delay(results)} | drawn
    return drawn


def by_delay(results: Sequence[bench.Result]) -> Figure:
    figure, (ax,) = plots.new_figure(size=(6.5, 4), narrow=(1, 1, 2.6 + 0.13 * len(results)))
    for result, colour, offset in plots.side_by_side(results, 0.5):
        # A model without a memory is asked at the usual delay only.
        points = result.breakdowns.get("accuracy_by_delay", {str(DELAY): result.measures["accuracy"]})
        delays = sorted(points, key=int)
        places, label = [int(delay) + offset for delay in delays], plots.plain(result.model, 56)
        plots.dots(ax, places, [points[delay] for delay in delays], colour, linestyle="-", label=label)
    if people := _people(results[0]):
        ax.axhline(people[1], color=plots.PEOPLE, linewidth=1, label=f"{plots.plain(people[0])}, at their one delay")
    ax.axhline(CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
    ax.set(xlabel="blank steps after the sample", ylabel="accuracy", ylim=(0, 1.03), xticks=[DELAY, *LONGER_DELAYS])
    plots.legend(figure, 2)
    return figure


def _people(result: bench.Result) -> tuple[str, float] | None:
    """Return the people whom a result was measured against, with their accuracy."""
    if result.people and result.reference in result.people.groups:
        accuracy = result.people.groups[result.reference].accuracy.value
        return None if accuracy is None else (result.reference, accuracy)
    return result.reference or "adults", PEOPLE


def by_shape(results: Sequence[bench.Result]) -> Figure:
    columns = min(3, len(results))
    rows = -(-len(results) // columns)
    pairs = -(-len(results) // 2)
    narrow = (pairs, min(2, len(results)), max(2.7, 1.7 * pairs + 0.6))
    longest = 22 if plots.style().is_narrow and len(results) > 1 else 32
    figure, axes = plots.new_figure(rows, columns, (7.5, 2.3 * rows + 1.1), narrow=narrow, sharey=True)
    for ax, result, colour in zip(axes, results, plots.colours(results), strict=False):
        # Version 1 had no margins, and took its difficulty from embeddings.
        name, column = ("margin_r", "margin_rank") if "margin_r" in result.measures else ("choice_time_r", "difficulty")
        r = result.measures[name].value
        ax.set_title(
            f"{plots.wrapped(result.model, longest)}\n{name} = {'undefined' if r is None else f'{r:.2f}'}", fontsize=9
        )
        if r is not None:
            hard = _beyond_grey(result, column)
            ax.scatter(hard / hard.std(), _beyond_grey(result, "choice_ms"), s=14, color=colour)
    for ax in axes[len(results) :]:
        ax.set_visible(False)
    figure.supxlabel("the model's difficulty beyond grey level (SD)", fontsize=10)
    figure.supylabel("choice time beyond grey level (ms)", fontsize=10)
    return figure


def example() -> Image.Image:
    target, shapes = "s37", ("s19", "s37", "s13", "s68", "s47", "s05")
    options = display([draw(programs()[shape]) for shape in shapes], answer=shapes.index(target))
    return after_sample(draw(programs()[target], SAMPLE_SCALE), options)
