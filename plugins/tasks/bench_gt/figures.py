"""These figures show the accuracy by class beside people's, and by concept."""

import re
import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bench import Measure, Result
from bench.api import plots
from bench_gt.concepts import CHANCE

_MISSING = Measure.undefined("not among the stimuli")
_MOST_CONCEPTS = 120
_MARKERS = "Ds^vPX"


def figures(results: Sequence[Result]) -> dict[str, Figure]:
    return {"Accuracy by class, beside people's": by_class(results), "Accuracy by concept": by_concept(results)}


def by_class(results: Sequence[Result]) -> Figure:
    figure, (ax,) = plots.new_figure(size=(8.5, 4.4), narrow=(1, 1, 3.3 + 0.14 * len(results)))
    classes = _parts(results, "accuracy_by_class")[:_MOST_CONCEPTS]
    places = np.arange(len(classes) + 1)
    width = 0.8 / len(results)
    for result, colour, offset in plots.side_by_side(results, 0.8):
        by_class = result.breakdowns["accuracy_by_class"]
        value, low, high = plots.series([result.measures["accuracy"], *(by_class.get(x, _MISSING) for x in classes)])
        ax.bar(places + offset, value, width * 0.92, color=colour, label=plots.plain(result.model))
        ax.vlines(places + offset, low, high, color="#333333", linewidth=0.9)
    _people(ax, results[0].details["people"], classes)
    ax.axhline(CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
    turned = {"rotation": 90} if plots.style().is_narrow else {}
    ax.set_xticks(places, ["All", *(textwrap.fill(plots.plain(name, 30), 15) for name in classes)], **turned)
    ax.set(ylim=(0, 1.03), ylabel="accuracy")
    plots.legend(figure)
    return figure


def _people(ax: Any, people: dict[str, Any], classes: list[str]) -> None:
    groups = {group: {0: accuracy} for group, accuracy in people["overall"].items()}
    known = {place: people["by_class"][name] for place, name in enumerate(classes, 1) if name in people["by_class"]}
    if known:
        groups[people["who"]] = groups.get(people["who"], {}) | known
    for (group, points), marker in zip(groups.items(), cycle(_MARKERS)):
        label = plots.plain(re.sub(r"(?<=\d)_(?=\d)", " to ", group).replace("_", " ").capitalize())
        x, y = points.keys(), points.values()
        ax.scatter(x, y, 48, plots.PEOPLE, marker=marker, edgecolors="white", zorder=3, label=label)


def by_concept(results: Sequence[Result]) -> Figure:
    concepts = _parts(results, "accuracy_by_concept")
    left_out, concepts = len(concepts) - _MOST_CONCEPTS, concepts[:_MOST_CONCEPTS]
    height = 1.6 + len(concepts) * (0.16 + 0.025 * len(results))
    figure, (ax,) = plots.new_figure(size=(8.5, height), narrow=(1, 1, 0.63 * height))
    places = np.arange(len(concepts))
    for result, colour, offset in plots.side_by_side(results, 0.75):
        measures = [result.breakdowns["accuracy_by_concept"].get(concept, _MISSING) for concept in concepts]
        plots.dots(ax, places + offset, measures, colour, sideways=True, label=plots.plain(result.model))
    class_of = {concept: name for result in results for concept, name in result.details["class_of"].items()}
    classes = np.array([class_of[concept] for concept in concepts])
    for turn, name in enumerate(dict.fromkeys(classes.tolist())):
        first, last = np.flatnonzero(classes == name)[[0, -1]]
        ax.axhspan(first - 0.5, last + 0.5, color="#f0f2f4" if turn % 2 else "white", zorder=0)
        if not plots.style().is_narrow:
            ax.text(1.04, (first + last) / 2, textwrap.fill(plots.plain(name, 30), 15), va="center", fontsize=8.5)
    ax.axvline(CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
    ax.set_yticks(places, [plots.plain(concept.replace("_", " "), 36) for concept in concepts])
    xlabel = f"accuracy ({left_out} more concepts are in the result file)" if left_out > 0 else "accuracy"
    ax.set(xlim=(-0.02, 1.02), ylim=(len(concepts) - 0.5, -0.5), xlabel=xlabel)
    plots.legend(figure)
    return figure


def _parts(results: Sequence[Result], breakdown: str) -> list[str]:
    return list(dict.fromkeys(part for result in results for part in result.breakdowns[breakdown]))
