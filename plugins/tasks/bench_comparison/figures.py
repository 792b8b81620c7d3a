"""The figure shows the accuracy by ratio and the weight of each cue, beside people's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

import bench
from bench.api import plots
from bench.kit.display import display
from bench_comparison.design import CHANCE, CUES, WEIGHTS
from bench_comparison.drawing import draw

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PUBLISHED = "published people"


def figures(results: Sequence[bench.Result]) -> dict[str, Figure]:
    figure, (curve, weights) = plots.new_figure(1, 2, (8.5, 4), width_ratios=(1.5, 1))
    theirs, places = results[0].details["people_by_ratio"], np.arange(len(CUES))
    whose = results[0].details.get("whose_by_ratio", PUBLISHED)
    at = np.array(list(theirs), dtype=float) - 1  # On a log scale, this spreads the close ratios out.
    curve.plot(at, list(theirs.values()), "s-", color=plots.PEOPLE, markersize=4, label=plots.plain(whose))
    weights.hlines(
        list(WEIGHTS.values()), places - 0.4, places + 0.4, color=plots.PEOPLE, label=f"the weights of the {PUBLISHED}"
    )
    for result, colour, offset in plots.side_by_side(results, 0.6):
        by_ratio, label = result.breakdowns["accuracy_by_ratio"], plots.plain(result.model)
        at = (np.array(list(by_ratio), dtype=float) - 1) * 1.2**offset
        plots.dots(curve, at, list(by_ratio.values()), colour, linestyle="-", linewidth=1, label=label)
        plots.dots(weights, places + offset, [result.measures[f"{cue}_weight"] for cue in CUES], colour)
    curve.axhline(CHANCE, color=plots.REFERENCE, linestyle=":", label="chance")
    curve.set(xscale="log", xlabel="larger / smaller count", ylabel="accuracy")
    curve.set_ylim(min(0.3, curve.get_ylim()[0]), 1.02)
    curve.set_xticks([0.02, 0.05, 0.1, 0.25, 0.5], ["1.02", "1.05", "1.1", "1.25", "1.5"])
    curve.set_xticks([], minor=True)
    weights.axhline(0, color=plots.REFERENCE, linestyle=":")
    weights.set_xticks(places, CUES)
    weights.set_ylabel("weight in the choice")
    plots.legend(figure)
    return {"Accuracy by ratio, and the weight of each cue": figure}


def example() -> Image.Image:
    rng = np.random.default_rng(0)
    images = [draw(20, 16_000, 110_000, rng=rng), draw(30, 12_000, 100_000, rng=rng)]
    return display(images, answer=1)
