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
from bench_dmts.drawing import SAMPLE_SCALE, draw, programs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _beyond_grey(result: bench.Result, column: str) -> Floats:
    values, grey = np.array(result.details[column]), result.details["grey"]
    residual: Floats = values - np.polyval(np.polyfit(grey, values, 2), grey)
    return residual


def figures(results: Sequence[bench.Result]) -> dict[str, Figure]:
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
            f"{plots.plain(result.model, longest)}\n{name} = {'undefined' if r is None else f'{r:.2f}'}", fontsize=9
        )
        if r is not None:
            hard = _beyond_grey(result, column)
            ax.scatter(hard / hard.std(), _beyond_grey(result, "choice_ms"), s=14, color=colour)
    for ax in axes[len(results) :]:
        ax.set_visible(False)
    figure.supxlabel("the model's difficulty beyond grey level (SD)", fontsize=10)
    figure.supylabel("choice time beyond grey level (ms)", fontsize=10)
    return {"People's choice time against how hard the model finds the shape, one dot a shape": figure}


def example() -> Image.Image:
    target, shapes = "s37", ("s19", "s37", "s13", "s68", "s47", "s05")
    options = display([draw(programs()[shape]) for shape in shapes], answer=shapes.index(target))
    return after_sample(draw(programs()[target], SAMPLE_SCALE), options)
