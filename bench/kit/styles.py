"""A style is another way to draw a task's pictures. It keeps their geometry exact, and so suits every task."""

from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image, ImageChops

from bench.api.files import digest
from bench.api.images import border_colour
from bench.api.stimuli import Stimuli

SCALE = 0.75


def inverted(image: Image.Image) -> Image.Image:
    return ImageChops.invert(image)


def smaller(image: Image.Image) -> Image.Image:
    small = image.resize([max(1, round(SCALE * side)) for side in image.size], Image.Resampling.BICUBIC)
    canvas = _background(image)
    canvas.paste(small, ((image.width - small.width) // 2, (image.height - small.height) // 2))
    return canvas


def faint(image: Image.Image) -> Image.Image:
    # Releases of Pillow round a blend in different ways.
    return Image.fromarray(((np.asarray(image, np.uint16) + np.asarray(_background(image))) // 2).astype(np.uint8))


STYLES = {style.__name__: style for style in (inverted, smaller, faint)}


def in_style(stimuli: Stimuli, style: str | None) -> Stimuli:
    """Return the pool in that style. A picture is only redrawn when it is shown, so cached features need none."""
    if style is None:
        return stimuli
    sources = [partial(_redraw, stimuli, index, style) for index in range(len(stimuli))]
    return replace(stimuli, digests=[digest(style, SCALE, pixels) for pixels in stimuli.digests], sources=sources)


def _redraw(stimuli: Stimuli, index: int, style: str) -> Image.Image:
    return STYLES[style](stimuli.image(index))


def _background(image: Image.Image) -> Image.Image:
    return Image.new(image.mode, image.size, tuple(border_colour(np.asarray(image)).tolist()))
