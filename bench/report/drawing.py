"""These figures show scores side by side, over epochs and over depth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.api import plots
from bench.api.measures import Measure
from bench.api.result import Result
from bench.api.task import AgeCurve
from bench.report.curves import Ages, Curve, curves_of, validation_curve
from bench.report.text import number, spelt, top_of_the_scale
from bench.store.entries import by_run, runs_of
from bench.store.recipes import SEED
from bench.store.rows import grouped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEPTH_CAPTION = "Each test's score over depth, with 95% intervals"
_TICKS = (0, 1, 2, 5, 10, 20, 45, 90, 200, 500, 1000)
_OUTPUT = 1.2
"""The default features stand here, beyond the last layer."""
_POOLS = {"mean": ("-", ""), "cls": ("--", ", class token"), "none": (":", ", whole maps")}


def dot_figure(
    panels: Sequence[tuple[str, Sequence[Result | None]]], names: Sequence[str], colours: Sequence[str]
) -> Figure:
    """Return a panel for each title, with each name's headline, its interval, and a small dot for each run."""
    count, places = len(panels), range(len(names))
    size = (max(7.5, 2.6 + 1.7 * count), 1.1 + 0.2 * len(names))
    narrow = (count, 1, 0.6 + count * (0.55 + 0.13 * len(names)))
    figure, axes = plots.new_figure(1, count, size, narrow=narrow, sharey=True)
    for ax, (title, results) in zip(axes, panels, strict=True):
        value, low, high = plots.series([result.headline if result else Measure(None) for result in results])
        ax.hlines(places, low, high, colors=colours, linewidth=1.2)
        ax.scatter(value, places, 14, colours, zorder=3)
        for place, result, colour in zip(places, results, colours, strict=True):
            if runs := result and runs_of(result):
                values = plots.series([run.headline for run in runs])[0]
                ax.plot(values, [place + 0.36] * len(runs), "o", color=colour, markersize=2.6, markeredgewidth=0)
        ax.axvline(0, color=plots.REFERENCE, linestyle=":", linewidth=1)
        ax.axvline(1, color=plots.PEOPLE, linewidth=1)
        top = top_of_the_scale(result.about for result in results if result)
        ax.set_xticks([0, 0.5, 1], ["0\nunlike", "0.5", f"1\n{top}"])
        ax.set_xlim(min(-0.15, ax.get_xlim()[0]), max(1.12, ax.get_xlim()[1]))
        ax.set_title(title, fontsize=9)
    axes[0].set_yticks(places, names)
    axes[0].set_ylim(len(names) - 0.4, -0.5)
    return figure


def grid(titles: Sequence[str], xlabel: str, *, share_y: bool, keys: int = 0) -> tuple[Figure, list[Any]]:
    """Return a figure with a panel for each title. A narrow one has room below for a legend of that many `keys`."""
    count = len(titles)
    columns = 3 if count in (5, 6, 9) else min(count, 4)
    rows, pairs = -(-count // columns), -(-count // 2)
    size = (8.5 if columns > 1 else 6, 2.3 * rows + 0.9)
    narrow = (pairs, min(count, 2), 0.8 + 1.5 * pairs + 0.15 * keys)
    figure, axes = plots.new_figure(rows, columns, size, narrow=narrow, sharey=share_y)
    figure.set_layout_engine("constrained", hspace=0.06)
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(title, fontsize=9 if share_y else 9.5)
        ax.set_xlabel(xlabel, fontsize=8.5)
    for ax in axes[count:]:
        ax.set_visible(False)
    return figure, axes[:count]


def _title(text: str) -> str:
    return plots.wrapped(text, 22 if plots.style().is_narrow else 26)


def _band(ax: Any, x: Any, points: Sequence[Measure], runs: Sequence[Sequence[Measure]], **look: Any) -> None:
    """Draw a curve with its interval as a band and each run as a thin line, or a single point with a bar and dots."""
    (value, low, high), colour, thin = plots.series(points), look["color"], "-" if len(x) > 1 else "."
    ax.plot(x, value, markersize=3, linewidth=1.2, **look)
    if len(x) > 1:
        ax.fill_between(x, low, high, color=colour, alpha=0.16, linewidth=0)
    else:
        ax.vlines(x, low, high, color=colour, linewidth=0.9)
    for run in runs:
        ax.plot(x, plots.series(run)[0], thin, color=colour, linewidth=0.5, markersize=2, alpha=0.7)


def _draw(ax: Any, x: Any, curve: Curve, *, label: str) -> None:
    """Draw a curve over training, with chance and the baselines."""
    _band(ax, x, curve.points, curve.runs, color=plots.COLOURS[0], marker="o", label=label)
    if curve.runs:
        ax.lines[-1].set_label("single runs")
    if all(point.value is None for point in curve.points):
        ax.text(0.5, 0.5, "undefined", ha="center", color=plots.REFERENCE, transform=ax.transAxes)
    if curve.chance is not None:
        ax.axhline(curve.chance, color=plots.REFERENCE, linestyle=":", linewidth=1, label="chance")
    # The seeds of one baseline share a look and an entry in the legend.
    kinds = grouped(sorted(curve.baselines), lambda name: SEED.sub("", name))
    for (kind, names), colour in zip(kinds.items(), cycle(plots.COLOURS[1:])):
        for name in names:
            if (level := curve.baselines[name].value) is not None:
                ax.axhline(level, color=colour, linestyle="-.", linewidth=1, label=plots.plain(kind))


def _epoch_figure(curves: Mapping[str, Curve], *, share_y: bool = False, fits: bool = True) -> Figure:
    """Return a panel for each title, with intervals as bands and power laws dashed."""
    figure, axes = grid([_title(title) for title in curves], "epoch", share_y=share_y)
    for ax, (title, curve) in zip(axes, curves.items(), strict=True):
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        _draw(ax, curve.epochs, curve, label=f"{'mean' if curve.runs else 'value'} and 95% interval")
        if fits and (fit := curve.fit).is_drawn and fit.a is not None and fit.b is not None:
            x = np.geomspace(*curve.defined(first=1)[0][[0, -1]])
            ax.plot(x, fit.a * x**fit.b, color=plots.PEOPLE, linestyle="--", linewidth=0.8, label="power law")
        first, last = curve.epochs[0], curve.epochs[-1]
        ticks = curve.epochs if len(curve.epochs) <= 6 else [t for t in _TICKS if first <= t <= last]
        ticks = ticks[::2] if plots.style().is_narrow and len(ticks) > 4 else ticks
        ax.set_xticks(ticks, map(str, ticks))
        ax.set_xticks([], minor=True)
        if title != curve.measure and (not share_y or ax.get_subplotspec().is_first_col()):
            ax.set_ylabel(plots.plain(curve.measure.partition("_by_")[0], 24), fontsize=8.5)
    plots.legend(figure, columns=5)
    return figure


def headline_figure(results: Sequence[Result]) -> Figure:
    """Return a figure of each task's headline over a series' epochs, and its validation accuracy."""
    by_task = grouped(results, lambda result: result.task)
    curves = {of_task[-1].about.title: curves_of(of_task)[0] for of_task in by_task.values()}
    if learning := validation_curve(results):
        curves["Validation accuracy"] = learning
    return _epoch_figure(curves, fits=False)


def task_figures(curves: Sequence[Curve]) -> dict[str, Figure]:
    """Return a figure of the whole measures, and one for each breakdown, in which its mean has the first panel."""
    whole = {curve.measure: curve for curve in curves if not curve.part}
    figures = {}
    for breakdown, parts in grouped((curve for curve in curves if curve.part), lambda curve: curve.measure).items():
        name, _, kind = breakdown.partition("_by_")
        # A measure's value for the reference group is no mean over the groups.
        panels = {"overall": whole.pop(name)} if name in whole and kind != "group" else {}
        panels |= {spelt(curve.part): curve for curve in parts}
        figures[f"{name} by {kind}" if kind else name] = _epoch_figure(panels, share_y=True, fits=kind != "group")
    return ({"Measures": _epoch_figure(whole)} if whole else {}) | figures


def age_figure(people: Mapping[Curve, Sequence[AgeCurve]], ages: Ages) -> Figure:
    """Return the model's curves on people's axis of age."""
    titles = [_title(curve.part or curve.measure) for curve in people]
    figure, axes = grid(titles, "age in years", share_y=False)
    for ax, (curve, groups) in zip(axes, people.items(), strict=True):
        _draw(ax, ages.at(curve), curve, label=f"model: {ages.rule(curve)}")
        for group, colour, marker in zip(groups, cycle((plots.PEOPLE, plots.REFERENCE)), cycle("s^Dv")):
            years, values = zip(*sorted(zip(group.ages, group.values, strict=True)), strict=True)
            label = plots.plain(group.label)
            ax.plot(years, values, color=colour, marker=marker, markersize=3.5, linewidth=1, label=label)
    plots.legend(figure, columns=4)
    return figure


def depth_figure(results: Sequence[Result]) -> Figure:
    """Return a panel for each task, with a curve for each model and pooling. A model's output is a mark apart."""
    by_task = grouped(results, lambda result: result.task).values()
    models = {result.model: result for result in results}
    looks = dict(zip(models, zip(plots.colours(list(models.values())), cycle("osD^vP")), strict=False))
    titles = [_title(layers[0].about.title) for layers in by_task]
    figure, axes = grid(titles, "relative depth", share_y=True, keys=len(models))
    for ax, layers in zip(axes, by_task, strict=True):
        _depth_panel(ax, layers, looks)
        if ax.get_subplotspec().is_first_col():
            ax.set_ylabel(f"score (1 is {top_of_the_scale(result.about for result in results)})", fontsize=8.5)
    plots.legend(figure, columns=4)
    return figure


def _depth_panel(ax: Any, results: Sequence[Result], looks: Mapping[str, tuple[str, str]]) -> None:
    curves = grouped(results, lambda result: (result.model, result.setup.pool if result.setup.layer else None))
    for (model, pool), layers in curves.items():
        layers.sort(key=lambda result: (result.subject.depth or 0, result.setup.layer))
        if pool:
            x, (line, kept) = [result.subject.depth for result in layers], _POOLS[pool]
            label = plots.plain(model + kept, 56)
        else:
            x, line = [_OUTPUT + 0.18 * ((list(looks).index(model) + 0.5) / len(looks) - 0.5)] * len(layers), ""
            label = "" if any((model, inner) in curves for inner in _POOLS) else plots.plain(model)
        points, *runs = ([result.headline for result in run] for run in (layers, *by_run(layers)))
        _band(ax, x, points, runs, color=looks[model][0], marker=looks[model][1], linestyle=line, label=label)
    ax.axhline(0, color=plots.REFERENCE, linestyle=":", linewidth=0.8)
    ticks = {0: "0", 0.5: "0.5", 1: "1"} | ({_OUTPUT: "out"} if any(pool is None for _, pool in curves) else {})
    ax.set_xticks(list(ticks), ticks.values())
    ax.set_xlim(-0.04, max(ticks) + (0.12 if _OUTPUT in ticks else 0.04))


def epoch_by_depth_figure(layers: Mapping[str, Mapping[int, Result]], name: str) -> Figure:
    """Return a map of one task's headline, with a row for each layer and a column for each epoch."""
    epochs = sorted({epoch for by_epoch in layers.values() for epoch in by_epoch})
    cells = [[row[epoch].headline.value if epoch in row else None for epoch in epochs] for row in layers.values()]
    values, height = np.array(cells, dtype=np.float64), 1.4 + 0.28 * len(layers)
    about = next(result.about for by_epoch in layers.values() for result in by_epoch.values())
    figure, (ax,) = plots.new_figure(size=(min(11, 2.8 + 0.5 * len(epochs)), height), narrow=(1, 1, height))
    # A fixed least range keeps noise around 0 pale.
    reach = max(0.3, float(np.nanmax(np.abs(values), initial=0)))
    image = ax.imshow(values, cmap="RdBu", vmin=-reach, vmax=reach, origin="lower", aspect="auto")
    for (row, column), value in np.ndenumerate(values if len(epochs) <= 16 else np.empty((0, 0))):
        colour = "white" if abs(value) > 0.6 * reach else "black"
        ax.text(column, row, number(cells[row][column]), ha="center", va="center", size=8, color=colour)
    step = -(-len(epochs) // 28)
    ax.set_xticks(range(0, len(epochs), step), map(str, epochs[::step]))
    ax.set_yticks(range(len(layers)), [plots.plain(layer, 24) for layer in layers])
    ax.set(xlabel="epoch (0 is untrained)" if epochs[0] == 0 else "epoch")
    ax.set_title(f"{plots.wrapped(about.title, 36)}\n{plots.wrapped(name, 36)}", fontsize=10)
    figure.colorbar(image, label=plots.plain(about.headline, 20))
    return figure
