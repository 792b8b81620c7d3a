"""These figures are drawn from stored results."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import bench
from bench.api import plots
from bench.api.arrays import Floats
from bench_numerosity.design import COUNTS, people_called
from bench_numerosity.effects import DISTANCE, RATIO, SIZE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EFFECTS = (
    ("Distance effect", DISTANCE, "difference of the counts", "distance_r"),
    ("Size effect", SIZE, "mean of the counts", "size_r"),
    ("Ratio effect", RATIO, "larger / smaller count", "ratio_r2"),
)


def figures(results: Sequence[bench.Result]) -> dict[str, Figure]:
    drawn = {
        "The distance, size and ratio effects": three_effects(results),
        "The number line": number_lines(results, [result.model for result in results]),
    }
    if len(results) > 1 and any(result.subject.baseline for result in results):
        drawn["The Weber fraction of a trained readout, beside the baselines'"] = weber_fractions(results)
    return drawn


def trajectory_figures(results: Sequence[bench.Result]) -> dict[str, Figure]:
    labels = [r.model if r.subject.epoch is None else f"epoch {r.subject.epoch}" for r in results]
    # The mean of several runs' positions is no net's number line, so each run of a recipe has its own figure.
    runs = [getattr(result, "runs", ()) or (result,) for result in results]
    if (count := max(map(len, runs))) == 1:
        return {"The number line over training": number_lines(results, labels)}
    names = [run.subject.series or run.model for run in max(runs, key=len)]
    # An epoch at which all runs have the same weights has one result, which stands for each of them.
    return {
        f"The number line of run {place + 1}, {names[place]}": number_lines(
            [epoch[place if len(epoch) == count else 0] for epoch in runs], labels
        )
        for place in range(count)
    }


def three_effects(results: Sequence[bench.Result]) -> Figure:
    """Draw the similarity of the 36 number pairs above, and each effect's strength by set below."""
    narrow = plots.style().is_narrow
    figure, axes = plots.new_figure(2, 3, (9.5, 6.4), narrow=(3, 2, 5.6), sharey="col" if narrow else "row")
    axes = axes[::2] + axes[1::2] if narrow else axes
    sets = sorted({name for result in results for name in result.details["similarity"]})
    for (title, x, label, measure), above, below in zip(_EFFECTS, axes[:3], axes[3:], strict=True):
        for result, colour, offset in plots.side_by_side(results):
            similarity = _standardised_similarity(result)
            means = pd.Series(similarity).groupby(x).mean()
            above.plot(x, similarity, ".", color=colour, alpha=0.3, markersize=4)
            above.plot(means.index, means, color=colour, linewidth=1.4, label=plots.plain(result.model))
            by_set = result.breakdowns[f"{measure}_by_set"]
            rows = [sets.index(name) + offset for name in by_set]
            plots.dots(below, rows, list(by_set.values()), colour, sideways=True)
        above.set(title=title, xlabel=label)
        below.axvline(0, color=plots.REFERENCE, linewidth=0.7)
        below.set(xlabel=measure, xlim=(-0.04 if measure == "ratio_r2" else -1.05, 1.05))
    for ax in axes[: 3 if narrow else 1]:
        ax.set_ylabel("similarity (z)" if narrow else "similarity (z within set, mean of sets)")
    names = [f"set {name.partition('-')[0]}" if narrow and name[0].isdigit() else name for name in sets]
    axes[3].set_yticks(range(len(sets)), [plots.plain(name, 10 if narrow else 28) for name in names])
    axes[3].set_ylim(len(sets) - 0.5, -0.5)
    plots.legend(figure)
    return figure


def _standardised_similarity(result: bench.Result) -> Floats:
    """Cosines differ in range between models by orders of magnitude, so only their pattern is drawn."""
    defined = result.breakdowns["distance_r_by_set"]
    rows = [row for name, row in result.details["similarity"].items() if defined[name].value is not None]
    if not rows:
        return np.full(len(DISTANCE), np.nan)
    values = np.array(rows, dtype=np.float64)
    mean: Floats = ((values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)).mean(axis=0)
    return mean


def number_lines(results: Sequence[bench.Result], labels: Sequence[str]) -> Figure:
    """Draw one line for each result, below a logarithmic and a linear one."""
    lines = len(results) + 2
    figure, (ax,) = plots.new_figure(size=(9.5, 1.0 + 0.62 * lines), narrow=(1, 1, 0.4 + 0.48 * lines))
    _line(ax, 0, np.log(COUNTS) / np.log(COUNTS[-1]), colour=plots.REFERENCE)
    _line(ax, 1, np.linspace(0, 1, len(COUNTS)), colour=plots.REFERENCE)
    for row, (result, colour) in enumerate(zip(results, plots.colours(results), strict=True), start=2):
        log, linear = (result.measures[name].value for name in ("line_log_r2", "line_linear_r2"))
        if log is None or linear is None:
            ax.text(0.5, row, "undefined", ha="center", va="center", color=plots.REFERENCE, fontsize=9)
            continue
        _line(ax, row, np.array(result.details["number_line"]["positions"]), colour=colour)
        ax.text(1, row + 0.28, f"R² log {log:.2f}, linear {linear:.2f}", ha="right", va="center", fontsize=8)
    for row, label in enumerate(["logarithmic", "linear", *labels]):
        ax.text(0, row + 0.28, plots.plain(label, 32 if plots.style().is_narrow else 60), va="center", fontsize=8.5)
    ax.set(xlim=(-0.03, 1.03), ylim=(lines - 0.5, -0.6), xticks=[], yticks=[])
    sets = ", ".join(sorted({result.details["number_line"]["set"] for result in results}))
    ax.set_xlabel(f"position, from the similarities in {plots.plain(sets)}", fontsize=9)
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.tick_params(length=0)
    return figure


def _line(ax: Any, row: int, positions: Floats, *, colour: str) -> None:
    ax.hlines(row, 0, 1, color=colour, linewidth=1)
    ax.plot(positions, np.full(len(positions), row), "|", color=colour, markersize=9, markeredgewidth=1.5)
    order = np.argsort(positions, kind="stable")
    # Numerals that would overlap are pushed apart, and keep their order.
    room = (0.026 if plots.style().is_narrow else 0.014) * np.arange(len(order))
    slack = positions[order] - room
    spread = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2 + room
    for x, count in zip(spread, COUNTS[order], strict=True):
        ax.annotate(str(count), (x, row), (0, 7), textcoords="offset points", ha="center", color=colour, fontsize=9)


def weber_fractions(results: Sequence[bench.Result]) -> Figure:
    """Draw people's Weber fractions by age, and each model's on the same axis."""
    figure, (people, models) = plots.new_figure(1, 2, (9.5, 4.2), sharey=True)
    by_age = pd.DataFrame(results[0].details["weber_by_age"])
    for (source, rows), marker in zip(by_age.groupby("source"), cycle("os^Dv")):
        label = plots.plain(people_called(source))
        people.plot(rows["age_years"], rows["weber_fraction"], marker=marker, color=plots.PEOPLE, lw=0.8, label=label)
    for place, (result, colour) in enumerate(zip(results, plots.colours(results), strict=True)):
        mean = result.measures["weber_fraction"]
        by_set = plots.series(list(result.breakdowns["weber_fraction_by_set"].values()))[0]
        models.plot(np.full(len(by_set), place + 0.15), by_set, "_", color=colour, alpha=0.7)
        label = plots.plain(result.model) + (" (mean undefined)" if mean.value is None else "")
        plots.dots(models, [place], [mean], colour, label=label)
        if mean.value is not None:
            people.axhline(mean.value, color=colour, linewidth=0.8, linestyle=":")
    people.set(xlabel="age in years", ylabel="Weber fraction", ylim=(0, None))
    models.set(xlabel="models: mean with 95% interval, and each set", xticks=[], xlim=(-0.6, len(results) - 0.3))
    plots.legend(figure)
    return figure
