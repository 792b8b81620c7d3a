"""This module turns figures and images into the bytes of a file."""

import warnings
from io import BytesIO
from typing import Any

from PIL import Image

from bench.api import plots

FORMATS = ("pdf", "svg", "png")
CREATOR = "MathSense Bench"


def png(picture: Any) -> bytes:
    """Return a Pillow image as an exact PNG, or a figure as one of 256 colours, which is a third of the size."""
    if not isinstance(picture, Image.Image):
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        canvas = FigureCanvasAgg(picture)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # A name in a script that the font lacks.
            canvas.draw()
        drawn = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba())).convert("RGB")
        picture = drawn.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    buffer = BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()


def fit_for_print(figure: Any, style: plots.Style) -> None:
    """Give any task's figure the width and the one size of type that it will be printed at."""
    from matplotlib.text import Text

    if style.width and figure.get_figwidth() != style.width:
        figure.set_size_inches(style.width, figure.get_figheight() * style.width / figure.get_figwidth())
    for ax in figure.axes:
        ax.tick_params(labelsize=style.font_size, length=2.5 * bool(len(ax.get_xticks()) or len(ax.get_yticks())))
    for text in figure.findobj(Text):
        text.set_fontsize(style.font_size)


def for_print(figure: Any, kind: str) -> bytes:
    """Return a figure's file, with text that stays text in fonts that journals accept, and always the same bytes."""
    from matplotlib import rc_context

    metadata = {
        "pdf": {"Creator": CREATOR, "CreationDate": None},
        "svg": {"Creator": CREATOR, "Date": None},
        "png": {"Software": CREATOR},
    }
    buffer = BytesIO()
    with rc_context({"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": CREATOR}):
        figure.savefig(buffer, format=kind, dpi=600, metadata=metadata[kind])
    return buffer.getvalue()
