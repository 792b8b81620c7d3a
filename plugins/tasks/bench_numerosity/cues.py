"""This module measures from an image's pixels what it offers instead of number."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray
from PIL import Image, ImageChops

from bench.api.arrays import Pixels
from bench.api.images import border_colour
from bench.kit.geometry import hull_area
from bench_numerosity.design import SIDE

CUES = ("area", "perimeter", "hull", "item_area")

_NOISE = 0.08
"""This share of full contrast is taken for a lossy file's speckle."""
_PAD = 3


@dataclass(frozen=True)
class Ink:
    """Lengths and areas are in pixels at 720 x 720, whatever the size of the file."""

    area: float
    perimeter: float
    hull: float
    pieces: int
    coloured: bool

    def cues(self, count: int) -> dict[str, float]:
        values = (self.area, self.perimeter, self.hull, self.area / count)
        return {cue: float(f"{value:.7g}") for cue, value in zip(CUES, values, strict=True)}


def measure_ink(image: Image.Image) -> Ink | None:
    """Measure whatever differs from the background, or return None for a blank picture."""
    contrast, coloured = _contrast(image)
    peak = int(contrast.max())
    if not peak:
        return None
    # Blank rows and columns hold no area or edge, and dropping them makes the filters several times quicker.
    rows, columns = (
        np.flatnonzero(scipy.ndimage.maximum_filter1d(contrast.max(axis=axis) > peak / 4, 2 * _PAD + 1))
        for axis in (1, 0)
    )
    near = np.pad(contrast[rows][:, columns], _PAD)
    # Against the strongest ink nearby, so that a pale item covers as much as a dark one.
    full = _maximum_nearby(near)
    share = np.where(full > peak / 4, near / np.maximum(full, 1).astype(np.float32), np.float32(0))
    coverage = np.clip((share - _NOISE) / (1 - 2 * _NOISE), 0, 1)
    solid = coverage[_PAD:-_PAD, _PAD:-_PAD] >= 0.5
    in_place = np.zeros(contrast.shape, dtype=bool)
    in_place[np.ix_(rows, columns)] = solid
    scale = SIDE / max(image.size)
    return Ink(
        area=float(coverage.sum(dtype=np.float64)) * scale**2,
        perimeter=_edge_length(coverage) * scale,
        hull=hull_area(in_place) * scale**2,
        pieces=int(scipy.ndimage.label(solid, np.ones((3, 3)))[1]),
        coloured=coloured,
    )


def _contrast(image: Image.Image) -> tuple[Pixels, bool]:
    """Return each pixel's largest difference from the background in any channel, and whether there is colour."""
    bands = image.split()
    contrasts = []
    for band in bands:
        background = int(border_colour(np.asarray(band))[0])
        contrasts.append(np.asarray(band.point([abs(level - background) for level in range(256)])))
    coloured = any(np.asarray(ImageChops.difference(bands[0], band)).max() > 32 for band in bands[1:])
    return np.maximum.reduce(contrasts), coloured


def _maximum_nearby(values: Pixels) -> Pixels:
    """Return the maximum within two pixels. Blank padding makes wrapping harmless, and SciPy's filter is far slower."""
    for axis in (0, 1):
        values = np.maximum.reduce([np.roll(values, shift, axis) for shift in range(-2, 3)])
    return values


def _edge_length(coverage: NDArray[np.floating]) -> float:
    """Return the summed Sobel gradient, which counts an edge's length whatever its direction."""
    across, down = coverage[:, 2:] - coverage[:, :-2], coverage[2:] - coverage[:-2]
    x = across[:-2] + 2 * across[1:-1] + across[2:]
    y = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return float(np.sqrt(x * x + y * y).sum(dtype=np.float64)) / 8
