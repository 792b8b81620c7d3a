"""These figures show what a model notices and what it can be taught, by class and by concept."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from bench import Measure, Result
from bench.api import plots
from bench_gt.concepts import CHANCE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MISSING = Measure.undefined("not among the stimuli")
_MOST_CONCEPTS = 120
_MARKERS = "Ds^vPX"


@dataclass(frozen=True)
class _Panel:
    """A panel shows one of the two accuracies, for results that each have a colour and an offset."""

    measure: str
    title: str
    drawn: list[tuple[Result, str, float]]

    def values(self, result: Result, kind: str, parts: Sequence[str]) -> list[Measure]:
        return [result.breakdowns.get(f"{self.measure}_by_{kind}", {}).get(part, _MISSING) for part in parts]


def figures(results: Sequence[Result]) -> dict[str, Figure]:
    return {"Accuracy by class, beside people's": by_class(results), "Accuracy by concept": by_concept(results)}


def _taught(result: Result) -> float:
    return result.measures.get("taught_accuracy", _MISSING).value or 0


def _panels(results: Sequence[Result]) -> list[_Panel]:
    """Return a panel of what is noticed, and one of what is taught if a baseline can stand in it."""
    added = []
    if any(map(_taught, results)) and not any(result.subject.baseline for result in results):
        baselines = [one for one in plots.style().baselines if one.task == results[0].task and _taught(one)]
        best = sorted(baselines, key=_taught)[-1:]
        added = [one.model_copy(update={"model": f"{one.model}, the best baseline"}) for one in best]
    drawn = plots.side_by_side([*results, *added], 0.8)
    drawn[len(results) :] = [(result, plots.REFERENCE, offset) for result, _, offset in drawn[len(results) :]]
    panels = [_Panel("accuracy", "Noticed: the panel that stands out, with no teaching", drawn)]
    if any(result.subject.baseline and _taught(result) for result, _, _ in drawn):
        panels.append(_Panel("taught_accuracy", "Taught: a linear readout, trained on other panels", drawn))
    return panels


def by_class(results: Sequence[Result]) -> Figure:
    panels = _panels(results)
    count, models = len(panels), len(panels[0].drawn)
    narrow = (count, 1, 1.9 + 1.4 * count + 0.14 * models)
    figure, axes = plots.new_figure(count, 1, (8.5, 1.9 + 2.5 * count), narrow=narrow, sharex=True)
    classes = _parts(results, "accuracy_by_class")[:_MOST_CONCEPTS]
    places = np.arange(len(classes) + 1)
    for ax, panel in zip(axes, panels, strict=True):
        for result, colour, offset in panel.drawn:
            overall = result.measures.get(panel.measure, _MISSING)
            value, low, high = plots.series([overall, *panel.values(result, "class", classes)])
            ax.bar(places + offset, value, 0.74 / models, color=colour, label=plots.plain(result.model))
            ax.vlines(places + offset, low, high, color="#333333", linewidth=0.9)
        ax.axhline(CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
        ax.set(ylim=(0, 1.03), ylabel=panel.measure.replace("_", " "))
        ax.set_title(panel.title, fontsize=9.5)
    _people(axes[0], results[0].details["people"], classes)
    turned = {"rotation": 90} if plots.style().is_narrow else {}
    axes[-1].set_xticks(places, ["All", *(textwrap.fill(plots.plain(name, 30), 15) for name in classes)], **turned)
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
    panels, concepts = _panels(results), _parts(results, "accuracy_by_concept")
    left_out, concepts = len(concepts) - _MOST_CONCEPTS, concepts[:_MOST_CONCEPTS]
    count, height = len(panels), 1.9 + len(concepts) * (0.16 + 0.025 * len(panels[0].drawn))
    figure, axes = plots.new_figure(1, count, (8.5, height), narrow=(1, count, 0.66 * height), sharey=True)
    places = np.arange(len(concepts))
    class_of = {concept: name for result in results for concept, name in result.details["class_of"].items()}
    classes = np.array([class_of[concept] for concept in concepts])
    for ax, panel in zip(axes, panels, strict=True):
        for result, colour, offset in panel.drawn:
            measures = panel.values(result, "concept", concepts)
            plots.dots(ax, places + offset, measures, colour, sideways=True, label=plots.plain(result.model))
        for turn, name in enumerate(dict.fromkeys(classes.tolist())):
            first, last = np.flatnonzero(classes == name)[[0, -1]]
            ax.axhspan(first - 0.5, last + 0.5, color="#f0f2f4" if turn % 2 else "white", zorder=0)
            if ax is axes[-1] and not plots.style().is_narrow:
                ax.text(1.06, (first + last) / 2, textwrap.fill(plots.plain(name, 30), 15), va="center", fontsize=8.5)
        ax.axvline(CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
        ax.set(xlim=(-0.04, 1.04), ylim=(len(concepts) - 0.5, -0.5), xlabel=panel.measure.replace("_", " "))
        ax.set_title(textwrap.fill(panel.title, 16 if plots.style().is_narrow else 30), fontsize=9.5)
    axes[0].set_yticks(places, [plots.plain(concept.replace("_", " "), 36) for concept in concepts])
    if left_out > 0:
        figure.suptitle(f"{left_out} more concepts are in the result file")
    plots.legend(figure)
    return figure


def _parts(results: Sequence[Result], breakdown: str) -> list[str]:
    return list(dict.fromkeys(part for result in results for part in result.breakdowns[breakdown]))
