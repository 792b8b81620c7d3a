"""Error rates by shape, beside people's and baboons'."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import bench
from bench.api import plots
from bench_oddball.drawing import draw
from bench_oddball.shapes import ROTATIONS, SCALES, references, variants
from bench_oddball.task import CHANCE


def errors_by_shape(results: Sequence[bench.Result]) -> Figure:
    figure, (ax,) = plots.new_figure(size=(7.5, 4.8))
    shapes, details = list(references()), results[0].details
    groups = (("adult_error", "people", plots.PEOPLE, "o"), ("baboon_error", "baboons", plots.REFERENCE, "s"))
    for key, label, colour, marker in groups:
        rates = [details[key].get(shape, np.nan) for shape in shapes]
        ax.plot(rates, color=colour, marker=marker, linewidth=2.4, label=label)
    # The symbolic model gives distances, not errors, so it is drawn as its best straight-line fit to people.
    distance = details["symbolic_distance"]
    line = np.polyfit([distance[shape] for shape in details["adult_error"]], list(details["adult_error"].values()), 1)
    fitted = np.polyval(line, [distance[shape] for shape in shapes])
    ax.plot(fitted, color=plots.PEOPLE, linestyle="--", linewidth=1, label="symbolic model, scaled to people")
    for result, colour in zip(results, plots.COLOURS, strict=False):
        rates = [result.breakdowns["error_by_shape"][shape].value for shape in shapes]
        ax.plot(rates, color=colour, marker=".", label=plots.plain(result.model))
    ax.axhline(1 - CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
    ax.set_xticks(range(len(shapes)), [shape.replace("_", " ") for shape in shapes], rotation=30, ha="right")
    ax.set(ylabel="error rate", ylim=(0, 0.9))
    plots.legend(figure, columns=3 if max(len(result.model) for result in results) < 34 else 2)
    return figure


def example() -> Image.Image:
    rectangle = variants(references()["rectangle"])
    shown = [(0, 2, 0), (0, 5, 3), (0, 0, 5), (3, 3, 2), (0, 1, 1), (0, 4, 4)]
    return plots.tile([draw(rectangle[v], SCALES[s], ROTATIONS[r]) for v, s, r in shown], 6, answer=3)
