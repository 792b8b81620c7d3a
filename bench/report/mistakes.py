"""This figure shows the trials on which a model falls furthest below people."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bench.api import plots
from bench.api.images import fit_square
from bench.api.responses import Responses
from bench.api.result import Result
from bench.api.stimuli import Stimuli
from bench.report.pictures import fit_for_print
from bench.report.plotting import print_style, with_protocol
from bench.report.readouts import on_the_same_parts
from bench.report.text import spelt

RIGHT, CHOSEN = plots.COLOURS[2], plots.COLOURS[1]
_PIXELS = 336


def mistakes_figure(
    result: Result, wrong: Responses, stimuli: Stimuli, known: Sequence[Result], *, whose: str, millimetres: float
) -> Figure:
    """Return a row of pictures for each trial, with the right one and the model's choice framed and named.

    The baselines for a trained readout are found among the `known` results.
    """
    assert wrong.options is not None
    style = print_style(millimetres, [])
    has_sample, width = "sample" in wrong.table, style.width or 7.5
    columns = wrong.options.shape[1] + has_sample
    side = min(width / columns, 1.3)
    headings = [
        textwrap.fill(_heading(result, trial, known, whose), round(17 * width)) for _, trial in wrong.table.iterrows()
    ]
    lines = max(heading.count("\n") + 1 for heading in headings)
    figure = Figure(figsize=(width, 0.3 + len(wrong) * (side + 0.18 + 0.12 * lines)), dpi=110, layout="constrained")
    figure.suptitle(f"Mistakes of {plots.wrapped(result.model, 40)}")
    strips = figure.subfigures(len(wrong), 1, squeeze=False)[:, 0]
    for row, strip in enumerate(strips):
        trial = wrong.table.iloc[row]
        strip.suptitle(headings[row], x=0.01, ha="left")
        marks = {wrong.answers[row]: ("right", RIGHT), wrong.choices[row]: ("model", CHOSEN)}
        pictures = [(index, marks.get(place)) for place, index in enumerate(wrong.options[row])]
        pictures = [(trial["sample"], ("sample", plots.PEOPLE)), *pictures] if has_sample else pictures
        for ax, (index, mark) in zip(strip.subplots(1, columns), pictures, strict=True):
            label, colour = mark or ("", plots.REFERENCE)
            ax.imshow(fit_square(stimuli.image(int(index)), _PIXELS))
            ax.set(xticks=[], yticks=[])
            ax.set_xlabel(label, color=colour, labelpad=1.5)
            ax.spines[:].set(color=colour, linewidth=1.8 if mark else 0.4)
    if (wrong.choices < 0).all():
        figure.supxlabel("This result does not hold the model's choices.")
    fit_for_print(with_protocol(figure, [result]), style)
    return figure


def _heading(result: Result, trial: pd.Series, known: Sequence[Result], whose: str) -> str:
    """Return a trial's kind, with how often the model and people are right on that kind."""
    accuracies = {"model": trial["model"], plots.plain(spelt(whose), 40): trial["people"]}
    said = [f"{who} {accuracy:.0%} right" for who, accuracy in accuracies.items() if not np.isnan(accuracy)]
    kind = plots.plain(trial["kind"].replace("_", " "), 44)
    return ": ".join(filter(None, [kind, "; ".join([*said, *_readouts(result, trial, known)])]))


def _readouts(result: Result, trial: pd.Series, known: Sequence[Result]) -> Iterator[str]:
    """Yield what a trained readout gets on the trial's kind, beside the best baseline's."""
    for condition, level in trial.items():
        for name, baseline in on_the_same_parts(result, condition, known).items() if level == trial["kind"] else ():
            ours, theirs = (one.breakdowns[f"{name}_by_{condition}"].get(level) for one in (result, baseline))
            if ours and theirs and ours.value is not None and theirs.value is not None:
                yield f"{spelt(name)} {ours.value:.0%}, and {theirs.value:.0%} for the baseline {baseline.model}"
