"""Set 6: coloured pictures of things, from the Font Awesome Free icons."""

from functools import cache
from importlib.resources import files
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import distance_transform_edt

from bench_numerosity.design import SIDE
from bench_numerosity.drawing import scatter

# Each is one connected piece and shows one thing, so that a picture has only one count.
ICONS = {
    "anchor": 0xF13D,
    "bone": 0xF5D7,
    "bus": 0xF207,
    "camera": 0xF030,
    "car": 0xF5E4,
    "cloud": 0xF0C2,
    "crow": 0xF520,
    "crown": 0xF521,
    "egg": 0xF7FB,
    "feather": 0xF52D,
    "fish": 0xF578,
    "flask": 0xF0C3,
    "frog": 0xF52E,
    "ghost": 0xF6E2,
    "guitar": 0xF7A6,
    "heart": 0xF004,
    "horse": 0xF6F0,
    "house": 0xF015,
    "key": 0xF084,
    "leaf": 0xF06C,
    "lemon": 0xF094,
    "lock": 0xF023,
    "plane": 0xF072,
    "rocket": 0xF135,
    "shirt": 0xF553,
    "star": 0xF005,
    "tree": 0xF1BB,
    "trophy": 0xF091,
    "truck": 0xF0D1,
    "wrench": 0xF0AD,
}
STYLES = ("flat", "outlined", "pale")
PALETTE = ("#d62828", "#f77f00", "#e0b000", "#2a9d3f", "#119da4", "#1d6fd6", "#7b3fbf", "#e0529c", "#8a5a2b")

_EM = 144
_STROKE = 7


def draw_icons(icon: str, style: str, count: int, rng: np.random.Generator) -> Image.Image:
    """`count` pictures of one thing, each with its own size, colour and tilt."""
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
    """The icon with and without its outline, in a square whose inscribed circle holds it at any tilt."""
    path = files("fontawesomefree") / "static" / "fontawesomefree" / "webfonts" / "fa-solid-900.ttf"
    font = ImageFont.truetype(BytesIO(path.read_bytes()), _EM, layout_engine=ImageFont.Layout.BASIC)
    body = Image.new("L", (2 * _EM, 2 * _EM))
    ImageDraw.Draw(body).text((_EM, _EM), chr(ICONS[icon]), 255, font, anchor="mm")
    # FreeType's own outlines differ between its releases, and results are ranked together only if all pixels agree.
    away = distance_transform_edt(np.asarray(body) < 128)
    masks = [Image.fromarray((np.clip(_STROKE + 1 - away, 0, 1) * 255).astype(np.uint8)), body]
    rows, columns = np.nonzero(np.asarray(masks[0]))
    reach = int(np.hypot(rows - _EM, columns - _EM).max()) + 3
    return tuple(mask.crop((_EM - reach, _EM - reach, _EM + reach, _EM + reach)) for mask in masks)
