"""Accuracy by ratio, and the weight of each cue, beside people's."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import bench
from bench.api import plots
from bench.kit.display import display
from bench_comparison.design import CHANCE, CUES, WEIGHTS
from bench_comparison.drawing import draw


def figures(results: Sequence[bench.Result]) -> dict[str, Figure]:
    figure, (curve, weights) = plots.new_figure(1, 2, (8.5, 4), width_ratios=(1.5, 1))
    theirs = results[0].details["people_by_ratio"]
    curve.plot(
        [float(ratio) - 1 for ratio in theirs],
        list(theirs.values()),
        "s-",
        color=plots.PEOPLE,
        markersize=4,
        label="people",
    )
    weights.hlines(list(WEIGHTS.values()), np.arange(3) - 0.4, np.arange(3) + 0.4, color=plots.PEOPLE)
    for place, (result, colour) in enumerate(zip(results, plots.colours(results), strict=True)):
        shift = (place + 0.5) / len(results) - 0.5
        by_ratio = result.breakdowns["accuracy_by_ratio"]
        at, (value, low, high) = (
            (np.array(list(by_ratio), dtype=float) - 1) * 1.12**shift,
            plots.series(list(by_ratio.values())),
        )
        curve.plot(at, value, "o-", color=colour, markersize=3, linewidth=1, label=plots.plain(result.model))
        curve.vlines(at, low, high, color=colour, linewidth=0.8, alpha=0.6)
        value, low, high = plots.series([result.measures[f"{cue}_weight"] for cue in CUES])
        weights.plot(np.arange(3) + 0.6 * shift, value, "o", color=colour, markersize=4)
        weights.vlines(np.arange(3) + 0.6 * shift, low, high, color=colour, linewidth=1)
    curve.axhline(CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
    curve.set(
        xscale="log", xlabel="larger / smaller count", ylabel="accuracy", ylim=(min(0.3, curve.get_ylim()[0]), 1.02)
    )
    curve.set_xticks([0.02, 0.05, 0.1, 0.25, 0.5], ["1.02", "1.05", "1.1", "1.25", "1.5"])
    curve.set_xticks([], minor=True)
    weights.axhline(0, color=plots.REFERENCE, linestyle=":")
    weights.set_xticks(range(len(CUES)), CUES)
    weights.set_ylabel("weight in the choice")
    plots.legend(figure)
    return {"Accuracy by ratio, and the weight of each cue": figure}


def example() -> Image.Image:
    rng = np.random.default_rng(0)
    counts, cues = (20, 30), ((16_000, 110_000), (12_000, 100_000))
    images = [draw(count, area, hull, rng=rng) for count, (area, hull) in zip(counts, cues, strict=True)]
    return display(images, answer=counts.index(max(counts)))
