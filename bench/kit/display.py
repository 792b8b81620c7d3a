"""This module lays out a trial's pictures, for chat models, for people and on the board."""

import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bench.api.errors import BenchError
from bench.api.images import ANSWER, border_colour

VERSION = "1"
"""Raise it whenever a display would look different: replies to the old one are then not used."""
LETTERS = string.ascii_uppercase
LONGEST_SIDE = 720
GROUND = (214, 218, 224)


@dataclass(frozen=True)
class Layout:
    """A layout is given in pixels."""

    size: tuple[int, int]
    panel: tuple[int, int]
    scale: float
    corners: list[tuple[int, int]]
    """These are the top left corners of the panels, row by row. Each panel's letter stands above it."""
    caption: int
    """This is the height of a letter's strip."""


def lay_out(positions: int, sizes: Sequence[tuple[int, int]], columns: int | None = None) -> Layout:
    """Return a grid for pictures of those sizes. They keep their pixels, unless one is longer than `LONGEST_SIDE`."""
    if positions > len(LETTERS):
        raise BenchError(f"A display holds up to {len(LETTERS)} pictures, and these trials have {positions}.")
    width, height = (max(side) for side in zip(*sizes, strict=True))
    scale = min(1, LONGEST_SIDE / max(width, height))
    width, height = max(1, round(width * scale)), max(1, round(height * scale))
    columns = columns or (positions if positions <= 3 else int(np.ceil(np.sqrt(positions))))
    gap, caption = max(12, max(width, height) // 18), max(32, max(width, height) // 9)
    across, down = width + gap, caption + height + gap
    corners = [(gap + place % columns * across, caption + place // columns * down) for place in range(positions)]
    size = (gap + columns * across, -(-positions // columns) * down)
    return Layout(size, (width, height), scale, corners, caption)


def panel(image: Image.Image, layout: Layout) -> Image.Image:
    """Return the picture at the layout's scale, in the middle of its own background."""
    image = image.convert("RGB")
    size = (max(1, round(image.width * layout.scale)), max(1, round(image.height * layout.scale)))
    if size == image.size == layout.panel:
        return image
    fitted = Image.new("RGB", layout.panel, tuple(border_colour(np.asarray(image)).tolist()))
    corner = ((fitted.width - size[0]) // 2, (fitted.height - size[1]) // 2)
    fitted.paste(image.resize(size, Image.Resampling.BICUBIC), corner)
    return fitted


def display(images: Sequence[Image.Image], *, answer: int | None = None) -> Image.Image:
    """Return one picture of a trial's options, each under its letter. `answer` is framed, for a reader only."""
    layout = lay_out(len(images), [image.size for image in images])
    sheet = Image.new("RGB", layout.size, GROUND)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(round(0.75 * layout.caption))
    width, height = layout.panel
    for place, (image, (x, y)) in enumerate(zip(images, layout.corners, strict=True)):
        if place == answer:
            pen.rectangle((x - 5, y - 5, x + width + 4, y + height + 4), fill=ANSWER)
        sheet.paste(panel(image, layout), (x, y))
        pen.text((x + width / 2, y - 0.22 * layout.caption), LETTERS[place], "black", font, "ms", stroke_width=0.5)
    return sheet


def after_sample(sample: Image.Image, options: Image.Image) -> Image.Image:
    """Return a picture for a reader, of a sample and beside it the display that follows."""
    sheet = Image.new("RGB", (sample.width + 72 + options.width, max(sample.height + 64, options.height)), "white")
    top = (sheet.height - sample.height) // 2
    sheet.paste(sample, (0, top))
    sheet.paste(options, (sample.width + 72, 0))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(24)
    pen.text((sample.width / 2, top - 8), "sample", "black", font, "ms")
    pen.text((sample.width + 36, sheet.height / 2), "then", "black", font, "mm")
    return sheet
