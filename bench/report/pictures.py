"""Figures and images as PNG bytes."""

import warnings
from io import BytesIO
from typing import Any

from PIL import Image


def png(picture: Any) -> bytes:
    """A Pillow image exactly, or a Matplotlib figure in 256 colours, which is a third of the size to commit."""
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
