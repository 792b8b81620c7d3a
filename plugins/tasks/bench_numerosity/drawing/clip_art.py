"""Set 6 has coloured pictures of things, from the Font Awesome Free icons."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import scipy
from PIL import Image

from bench.api.files import is_clutter
from bench.api.stimuli import decode
from bench_numerosity.design import SIDE
from bench_numerosity.drawing.shapes import scatter

_ICONS = files("bench_numerosity") / "data" / "icons"
ICONS = sorted(path.name.removesuffix(".png") for path in _ICONS.iterdir() if not is_clutter(Path(path.name)))
"""Each is one connected piece and shows one thing, so that a picture has only one count."""
STYLES = ("flat", "outlined", "pale")
PALETTE = ("#d62828", "#f77f00", "#e0b000", "#2a9d3f", "#119da4", "#1d6fd6", "#7b3fbf", "#e0529c", "#8a5a2b")

_MIDDLE = 144
"""This is the middle of an icon's file."""
_STROKE = 7


def draw_icons(icon: str, style: str, count: int, *, rng: np.random.Generator) -> Image.Image:
    """Draw `count` pictures of one thing, each with its own size, colour and tilt."""
    page = Image.new("RGB", (SIDE, SIDE), "white")
    radii = rng.uniform(38, 68) * rng.uniform(0.8, 1.2, count)
    for radius, centre in zip(radii, scatter(radii.tolist(), rng), strict=True):
        side = 2 * int(radius)
        tilt, colour = rng.uniform(-30, 30), PALETTE[rng.integers(len(PALETTE))]
        outline, body = (
            mask.resize((side, side), Image.Resampling.BILINEAR).rotate(tilt, Image.Resampling.BILINEAR)
            for mask in _masks(icon)
        )
        corner = round(centre[0] - side / 2), round(centre[1] - side / 2)
        if style != "flat":
            page.paste("#222222" if style == "outlined" else colour, corner, outline)
        page.paste(colour, corner, body)
        if style == "pale":
            page.paste("white", corner, body.point(lambda level: level * 3 // 5))
    return page


@cache
def _masks(icon: str) -> tuple[Image.Image, ...]:
    """Return the icon with and without its outline, in a square whose inscribed circle holds it at any tilt."""
    body = decode((_ICONS / f"{icon}.png").read_bytes())
    away = scipy.ndimage.distance_transform_edt(np.asarray(body) < 128)
    masks = [Image.fromarray((np.clip(_STROKE + 1 - away, 0, 1) * 255).astype(np.uint8)), body]
    rows, columns = np.nonzero(np.asarray(masks[0]))
    reach = int(np.hypot(rows - _MIDDLE, columns - _MIDDLE).max()) + 3
    return tuple(mask.crop((_MIDDLE - reach, _MIDDLE - reach, _MIDDLE + reach, _MIDDLE + reach)) for mask in masks)
