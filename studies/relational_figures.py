"""This module draws the two figures of the study of the relational nets."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.api import plots
from bench_dmts.design import DELAY, PEOPLE
from bench_oddball import human as oddball_figures
from relational_findings import recipe
from relational_tables import ENCODER, MATCH_NETS, ODDBALL_NETS, PROJECTED


def band(ax: Axes, rows: pd.DataFrame, x: str, y: str, colour: str, label: str, style: str = "-") -> None:
    """Draw the mean over seeds along `x`, with its interval."""
    groups = rows.groupby(x)[y]
    mean, low, high = plots.series([recipe(values).measure for _, values in groups])
    ax.plot(list(groups.groups), mean, style, color=colour, label=label)
    ax.fill_between(list(groups.groups), low, high, color=colour, alpha=0.15, linewidth=0)


def bar(ax: Axes, x: float, values: pd.Series, colour: str, label: str) -> None:
    """Draw the mean over seeds with its interval, and a dot for each seed."""
    (mean,), (low,), (high,) = plots.series([recipe(values).measure])
    ax.bar(x, mean, 0.2, color=colour, label=label)
    ax.vlines(x, low, high, color="black", linewidth=1)
    if len(values) > 1:
        ax.plot(np.full(len(values), x + 0.05), values, ".", color="black", markersize=3)


def dmts_figure(training: pd.DataFrame, test: pd.DataFrame) -> Figure:
    figure, (learning, trials, delays) = plots.new_figure(1, 3, (10.5, 3.7), sharey=True)
    for place, (net, colour) in enumerate(zip((*MATCH_NETS, ENCODER, PROJECTED), plots.COLOURS, strict=False)):
        rows = test[test["net"] == net]
        for x, size in enumerate((1, 1.5)):
            usual = rows[(rows["size"] == size) & (rows["delay"] == DELAY)]
            bar(trials, x + 0.21 * (place - 1.5), usual["accuracy"], colour, net)
        if net in MATCH_NETS:
            for column, style in (("training_accuracy", "-"), ("validation_accuracy", "--")):
                band(learning, training[training["net"] == net], "epoch", column, colour, net, style)
            for size, style in ((1.5, "o-"), (1, ".--")):
                band(delays, rows[rows["size"] == size], "delay", "accuracy", colour, "", style)
    for ax in (trials, delays):
        ax.axhline(PEOPLE, color=plots.PEOPLE, linewidth=1, label="people")
    for ax in figure.axes:
        ax.axhline(1 / 6, color=plots.REFERENCE, linestyle=":", label="chance")
    learning.set(title="Training (dashed: validation)", xlabel="epoch", ylabel="accuracy", ylim=(0, 1.02))
    learning.xaxis.get_major_locator().set_params(integer=True)
    trials.set(title="At the usual delay", xlabel="size of the sample", xticks=[0, 1], xticklabels=["1", "1.5"])
    delays.set(title="Delay at size 1.5 (dashed: size 1)", xlabel="blank steps", xticks=test["delay"].unique())
    plots.legend(figure, 6)
    return figure


def oddball_figure(scores: pd.DataFrame) -> Figure:
    figure, (errors, fits, stages) = plots.new_figure(1, 3, (11.5, 4.4), width_ratios=(1.3, 1, 1))
    people = oddball_figures.shipped().sort_values("regularities", ascending=False, kind="stable")
    for place, (net, colour) in enumerate(zip(ODDBALL_NETS, plots.COLOURS, strict=False)):
        rows = scores[(scores["net"] == net) & (scores["stage"] == 1)]
        by_shape = rows[people.index].set_axis(range(len(people)), axis=1).melt(var_name="shape")
        band(errors, by_shape, "shape", "value", colour, net, "o-")
        for x, column in enumerate(("human_r", "baboon_r", "condition_r", "baboon_condition_r")):
            bar(fits, x + 0.21 * (place - 1), rows[column], colour, net)
    for group, column, measure, colour in (
        ("people", "adult_error", "human_r", plots.PEOPLE),
        ("baboons", "baboon_error", "baboon_r", plots.REFERENCE),
    ):
        errors.plot(people[column].to_numpy(), "s--", color=colour, markersize=4, label=group)
        band(stages, scores[scores["net"] == "geometric"], "stage", measure, colour, "", "s--")
    errors.set(title="Errors, most regular shape first", ylabel="error rate", ylim=(0, None))
    errors.set_xticks(range(len(people)), people.index.str.replace("_", " "), rotation=45, ha="right")
    fits.set(title="At the end of training", ylabel="r with the group's errors", xticks=range(4), ylim=(None, 1))
    fits.set_xticklabels([f"{who},\n{over}" for over in ("11 shapes", "88 cond.") for who in ("people", "baboons")])
    stages.set(title="The geometric net's r over shapes", xlabel="share of its training", ylim=(None, 1))
    for ax in (fits, stages):
        ax.axhline(0, color="black", linewidth=0.6)
    plots.legend(figure, 5)
    return figure
