"""Figures and sheets share this look. They are built without pyplot, so no global state is touched."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bench.api.images import ANSWER, fit_square
from bench.api.progress import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bench.api.measures import Measure
    from bench.api.result import Result

PEOPLE = "#111111"
REFERENCE = "#8c8c8c"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a4fb5")
"""Models get these colours, which colour-blind readers can tell apart."""
NARROW_INCHES = 5


@dataclass(frozen=True, kw_only=True)
class Style:
    width: float | None = None
    """A figure for print is this many inches wide. A figure for the screen has None."""
    colours: Mapping[str, str] = field(default_factory=dict)
    """Each model's name has a colour."""
    baselines: Sequence[Result] = ()
    """A trained readout can be drawn beside these, where the figure's own models include no baseline."""

    @property
    def is_narrow(self) -> bool:
        return self.width is not None and self.width < NARROW_INCHES

    @property
    def font_size(self) -> float:
        return 8.5 if self.width is None else 7 if self.is_narrow else 8


_STYLE: ContextVar[Style | None] = ContextVar("style", default=None)


def style() -> Style:
    return _STYLE.get() or Style()


@contextmanager
def styled(chosen: Style) -> Iterator[None]:
    token = _STYLE.set(chosen)
    try:
        yield
    finally:
        _STYLE.reset(token)


def colours(results: Sequence[Result]) -> list[str]:
    """Return each result's colour: the one that its model has in every figure, or else the next."""
    return [style().colours.get(result.model, COLOURS[place % len(COLOURS)]) for place, result in enumerate(results)]


def side_by_side(results: Sequence[Result], width: float = 0.7) -> list[tuple[Result, str, float]]:
    """Return each result with its colour, and with the offset that sets it beside the others within `width`."""
    offsets = [width * ((place + 0.5) / len(results) - 0.5) for place in range(len(results))]
    return list(zip(results, colours(results), offsets, strict=True))


def plain(text: str, longest: int = 48) -> str:
    """Return a user's text as a label that Matplotlib neither typesets as mathematics nor hides from a legend."""
    short = printable(text if len(text) <= longest else f"{text[: longest // 2 - 1]}…{text[-longest // 2 :]}")
    return (" " if short.startswith("_") else "") + short.replace("$", r"\$")


def wrapped(text: str, width: int) -> str:
    """Return a title on lines of that many letters. Only one that would take more than about four is cut."""
    return "\n".join(
        line.replace("$", r"\$") for line in textwrap.wrap(plain(text, 4 * width).replace(r"\$", "$"), width)
    )


def new_figure(
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (7.5, 4),
    *,
    narrow: tuple[int, int, float] | None = None,
    **shared: Any,
) -> tuple[Figure, list[Any]]:
    """Return a figure, and its axes as a flat list.

    `narrow` gives the rows, columns and height at a journal's column width. Without it, the panels are stacked.
    """
    from matplotlib.figure import Figure

    if (width := style().width) and style().is_narrow:
        rows, columns, height = narrow or (rows * columns, 1, 0.8 + 1.9 * rows * columns)
        size, shared = (width, height), {key: value for key, value in shared.items() if key != "width_ratios"}
    elif width:
        size = (width, size[1] * max(0.85, width / size[0]))
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=style().font_size)
    return figure, axes


def legend(figure: Figure, columns: int = 3) -> None:
    """Draw one legend below all axes, with each label once."""
    entries = {
        label: handle for ax in figure.axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if entries:
        size = style().font_size
        # A letter is a little over half as wide as it is high, and a key as wide as seven.
        fitting = int(72 * figure.get_figwidth() / (0.56 * size * (7 + max(map(len, entries)))))
        columns = max(1, min(columns, fitting))
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=size
        )


def series(measures: Sequence[Measure]) -> Any:
    """Return the values, lows and highs as three arrays, with NaN for what is undefined."""
    return np.array([[m.value, m.low, m.high] for m in measures], dtype=np.float64).reshape(-1, 3).T


def dots(ax: Any, at: Any, measures: Sequence[Measure], colour: str, *, sideways: bool = False, **look: Any) -> None:
    """Draw each measure as a dot on its interval. `look` takes more options for the dots, such as their label."""
    value, low, high = series(measures)
    x, y, lines = (value, at, ax.hlines) if sideways else (at, value, ax.vlines)
    lines(at, low, high, color=colour, linewidth=1)
    ax.plot(x, y, **{"color": colour, "marker": "o", "markersize": 4, "linestyle": "", **look})


def tile(
    images: Sequence[Image.Image], columns: int, size: int = 112, labels: Sequence[str] = (), answer: int | None = None
) -> Image.Image:
    """Return the images in a grid, with optional labels below them and a frame around the one at `answer`."""
    gap, caption = 6, 14 if labels else 0
    rows = -(-len(images) // columns)
    sheet = Image.new("RGB", (columns * (size + gap) + gap, rows * (size + gap + caption) + gap), (228, 231, 235))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(10)
    for place, image in enumerate(images):
        x, y = gap + place % columns * (size + gap), gap + place // columns * (size + gap + caption)
        if place == answer:
            pen.rectangle((x - 4, y - 4, x + size + 3, y + size + 3), fill=ANSWER)
        sheet.paste(Image.fromarray(fit_square(image, size)), (x, y))
        if labels:
            pen.text((x, y + size + 3), labels[place].replace("\n", " ")[-size // 5 :], fill="black", font=font)
    return sheet
