"""This figure shows the trials on which a model fails and people do best."""

import numpy as np
from matplotlib.figure import Figure

from bench.api import plots
from bench.api.responses import Responses
from bench.api.result import Result
from bench.api.stimuli import Stimuli
from bench.kit.images import fit_square
from bench.report.pictures import fit_for_print
from bench.report.plotting import print_style, with_protocol

RIGHT, CHOSEN = plots.COLOURS[2], plots.COLOURS[1]
_PIXELS = 336


def mistakes_figure(result: Result, wrong: Responses, stimuli: Stimuli, *, whose: str, millimetres: float) -> Figure:
    """Return a row of pictures for each trial, with the right one and the model's choice framed and named."""
    assert wrong.options is not None
    style = print_style(millimetres, [])
    has_sample, width = "sample" in wrong.table, style.width or 7.5
    columns = wrong.options.shape[1] + has_sample
    side = min(width / columns, 1.3)
    figure = Figure(figsize=(width, 0.3 + len(wrong) * (side + 0.3)), dpi=110, layout="constrained")
    figure.suptitle(f"Mistakes of {plots.plain(result.model, 40)}")
    strips = figure.subfigures(len(wrong), 1, squeeze=False)[:, 0]
    for row, strip in enumerate(strips):
        trial = wrong.table.iloc[row]
        people = "" if np.isnan(trial["people"]) else f"{whose} {trial['people']:.0%} right"
        heading = ": ".join(filter(None, [plots.plain(trial["kind"].replace("_", " "), 44), people]))
        strip.suptitle(heading, x=0.01, ha="left")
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
