"""These baselines have no network."""

import numpy as np

from bench.api.arrays import Floats, Pixels, Vectors
from bench.api.images import border_colour
from bench.kit.geometry import hull_area

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
PREFERRED = np.linspace(np.log(1e-5), np.log(100), 82)
"""A bank prefers these log values, which in a picture of side 1 run from under a pixel to a dense scribble."""
PREFERRED_RATIOS = np.arange(0, np.log(1e6), PREFERRED[1] - PREFERRED[0])
"""These are the same for perimeter² / area, which is 4π for one disc."""
PREFERRED_SHAPES = np.arange(np.log(1e-5), np.log(1e6), PREFERRED[1] - PREFERRED[0])
"""These serve all four descriptors of shape, of which hull / spread² is near 0 for a line."""
TUNING_WIDTH = 0.5
"""On the log scale, this is wide enough that similarity still falls at a ratio of nine."""


def pixels(images: Pixels) -> Vectors:
    """Return each image's absolute difference from the background, in grey."""
    ink = [np.abs((image.astype(np.float32) - border_colour(image)) @ LUMA).ravel() / 255 for image in images]
    return np.array(ink, dtype=np.float32)


def _contrast(image: Pixels) -> Vectors:
    """Return how far each pixel is from the background, in the channel where it is furthest."""
    channels = np.abs(image.astype(np.int16) - border_colour(image)).transpose(2, 0, 1)
    contrast: Vectors = np.maximum.reduce(np.ascontiguousarray(channels)).astype(np.float32)
    return contrast


def cues(image: Pixels) -> tuple[float, float, float]:
    """Return the ink's area, edge length and convex-hull area, for a picture whose side is 1."""
    ink = _contrast(image)
    if not ink.any():
        return 0.0, 0.0, 0.0
    ink /= ink.max()
    across, down = np.gradient(np.pad(ink, 1))
    side = len(ink)
    return ink.sum() / side**2, np.hypot(across, down).sum() / side, hull_area(ink >= 0.5) / side**2


def moments(image: Pixels) -> tuple[float, float]:
    """Return the ink's spread, which is its root mean square distance from its centre, and the ratio of its axes."""
    ink = _contrast(image)
    places = np.nonzero(ink)
    # A pixel has a width, so even one has a spread, and a line has a minor axis.
    minor, major = np.linalg.eigvalsh(np.cov(places, aweights=ink[places], ddof=0)) + 1 / 12
    return np.sqrt(minor + major) / len(image), np.sqrt(major / minor)


def descriptors(image: Pixels) -> tuple[float, float, float, float]:
    """Return four numbers that do not change with the ink's place, size or rotation. A blank picture gives zeros."""
    area, perimeter, hull = cues(image)
    if not area:
        return 0.0, 0.0, 0.0, 0.0
    spread, elongation = moments(image)
    return perimeter**2 / area, hull / area, hull / spread**2, elongation


def shape(images: Pixels) -> Floats:
    """Return the tuned activity for each image's four descriptors of shape."""
    return tuned(np.array([descriptors(image) for image in images]), PREFERRED_SHAPES)


def lowlevel(images: Pixels) -> Floats:
    """Return the tuned activity for each image's area, edge length and convex-hull area."""
    return tuned(np.array([cues(image) for image in images]), PREFERRED)


def compactness(images: Pixels) -> Floats:
    """Return the tuned activity for each image's perimeter² / area, which for items of one shape is their count."""
    ratios = [perimeter**2 / area if area else 0 for area, perimeter, _ in map(cues, images)]
    return tuned(np.array(ratios), PREFERRED_RATIOS)


def tuned(values: Floats, preferred: Floats) -> Floats:
    """Code each image's values as the activity of banks of Gaussian tuning curves on a log scale."""
    logs = np.log(np.maximum(values, np.exp(preferred[0])))
    activity: Floats = np.exp(-0.5 * ((logs[..., None] - preferred) / TUNING_WIDTH) ** 2)
    return activity.reshape(len(values), -1)
