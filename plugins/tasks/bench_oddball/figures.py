"""These figures show models among the groups, and error rates by shape."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

import bench
from bench.api import plots
from bench.kit.display import display
from bench_oddball.design import CHANCE, OWN_TRIALS, ROTATIONS, SCALES
from bench_oddball.drawing import draw
from bench_oddball.human import shipped
from bench_oddball.shapes import references, variants

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MISSING = bench.Measure.undefined("no trial showed it")


def figures(results: Sequence[bench.Result]) -> dict[str, Figure]:
    drawn = {}
    if all("among_groups" in result.details for result in results):
        drawn["Among the groups, by level and by pattern"] = among_groups(results)
    if all("error_by_shape" in result.breakdowns for result in results):
        drawn["Errors by shape, from the most regular to the least"] = errors_by_shape(results)
    return drawn


def _label(group: str) -> str:
    return plots.plain(group.replace("_", " ").replace("himba", "Himba"), 28)


def among_groups(results: Sequence[bench.Result]) -> Figure:
    figure, (standing, matches) = plots.new_figure(1, 2, (9.5, 4.9), narrow=(2, 1, 5.6), width_ratios=(1, 1.15))
    among = results[0].details["among_groups"]
    groups = list(among["groups"])
    placed = sorted((point, name) for name, point in among["groups"].items() if None not in point)
    # Groups can lie too close for a label each, so they differ in their marks.
    for ((accuracy, r), name), marker in zip(reversed(placed), cycle("D^sv*PX")):
        standing.plot(accuracy, r, marker, color=plots.PEOPLE, markersize=4.5, zorder=3, label=_label(name))
    for result, colour, offset in plots.side_by_side(results):
        accuracy, r = np.array(result.details["among_groups"]["subject"], dtype=np.float64)
        matched = result.people.matches if result.people else {}
        shared = matched.get(among["reference"], _MISSING)
        standing.vlines(accuracy, *plots.series([shared])[1:], color=colour, linewidth=1)
        standing.plot(accuracy, r, "o", color=colour, markersize=5, label=plots.plain(result.model))
        plots.dots(matches, np.arange(len(groups)) + offset, [matched.get(name, _MISSING) for name in groups], colour)
    standing.axvline(CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
    standing.set(xlabel="level: accuracy", ylabel=f"pattern: r with {_label(among['reference'])}", xlim=(0, 1.08))
    standing.set_title(f"On the {among['conditions']} conditions that all groups saw", fontsize=10)
    matches.set_title("These models' match with each group", fontsize=10)
    # Upright names touch each other at the widths of print.
    names = [_label(name) for name in groups]
    matches.set_xticks(range(len(groups)), names, rotation=25, ha="right", rotation_mode="anchor")
    matches.set_ylabel("r with the group's errors")
    for ax in (standing, matches):
        ax.axhline(0, color=plots.REFERENCE, linestyle=":")
        ax.set_ylim(min(ax.get_ylim()[0], -0.1), 1.06)
    plots.legend(figure)
    return figure


def errors_by_shape(results: Sequence[bench.Result]) -> Figure:
    figure, (ax,) = plots.new_figure(size=(7.5, 4.8), narrow=(1, 1, 3.1 + 0.14 * len(results)))
    details, regularities = results[0].details, shipped()["regularities"]
    # Equally regular shapes stand by name, so that nobody's errors decide the order.
    shapes = sorted(regularities.index, key=lambda shape: (-regularities[shape], shape))
    # Version 1 kept the two groups' errors under names of their own.
    groups: dict[str, Any] = details.get("shape_errors") or {
        "adults": details["adult_error"],
        "baboons": details["baboon_error"],
    }
    looks = zip(groups.items(), (plots.PEOPLE, plots.REFERENCE), "os", ("", OWN_TRIALS), strict=False)
    for (name, rates), colour, marker, note in looks:
        errors = [rates.get(shape, np.nan) for shape in shapes]
        ax.plot(errors, color=colour, marker=marker, linewidth=2.4, label=_label(name) + note)
    # The symbolic model gives distances, not errors, so it is drawn as its best straight-line fit to people.
    distance, people = details["symbolic_distance"], next(iter(groups.values()))
    line = np.polyfit([distance[shape] for shape in people], list(people.values()), 1)
    fitted = np.polyval(line, [distance[shape] for shape in shapes])
    ax.plot(
        fitted,
        color=plots.PEOPLE,
        linestyle="--",
        linewidth=1,
        label=f"symbolic model, scaled to {_label(next(iter(groups)))}",
    )
    for result, colour in zip(results, plots.colours(results), strict=True):
        rates = plots.series([result.breakdowns["error_by_shape"].get(shape, _MISSING) for shape in shapes])[0]
        ax.plot(rates, color=colour, marker=".", label=plots.plain(result.model))
    ax.axhline(1 - CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
    ax.set_xticks(
        range(len(shapes)),
        [f"{shape.replace('_', ' ')} ({regularities[shape]})" for shape in shapes],
        rotation=40,
        ha="right",
    )
    ax.set(xlabel="shape (its number of regularities)", ylabel="error rate", ylim=(0, max(0.9, ax.get_ylim()[1])))
    plots.legend(figure)
    return figure


def example() -> Image.Image:
    rectangle = variants(references()["rectangle"])
    examples = [(0, 2, 0), (0, 5, 3), (0, 0, 5), (3, 3, 2), (0, 1, 1), (0, 4, 4)]
    odd = next(place for place, (variant, _, _) in enumerate(examples) if variant)
    return display([draw(rectangle[v], SCALES[s], ROTATIONS[r]) for v, s, r in examples], answer=odd)
