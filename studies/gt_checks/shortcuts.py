"""Observers who see one low-level cue of the pixels, and nothing of the concept."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from bench.api.arrays import Floats
from bench.api.responses import share_credit
from bench_gt.concepts import PANELS

TOLERANCE = 0.10
EXEMPT = {
    ("color", "area"): "filled against outline is the amount of ink",
    ("orientation", "orientation"): "the tilt is the concept",
    ("orientation", "box"): "an upright bar has a tall box and a lying one a wide box",
    ("chiral_vertical_disc", "orientation"): "an upright P leans to the side of its disc",
    ("chiral_vertical_flag", "orientation"): "an upright F leans to the side of its ticks",
}
"""Where a cue is the concept. This list follows from the concepts, never from the audit's outcome."""

# Log area, centroid (px), box (px) and orientation (degrees). Without this faint noise,
# a cue that is the same in all panels would be decided by the rounding of grey levels.
_NOISE = (0.001, 0.1, 0.1, 0.1, 0.1, 0.1)


def cues(images: Iterable[Image.Image]) -> Floats:
    """For each image: log ink area, centroid x and y from the centre, box width and height, main orientation."""
    rows = []
    for image in images:
        ink = 255 - np.asarray(image, dtype=np.float64)
        across, down, total = ink.sum(axis=0), ink.sum(axis=1), ink.sum()
        axis = np.arange(len(ink)) - (len(ink) - 1) / 2
        x, y = axis @ across / total, axis @ down / total
        skew, stretch = (axis - y) @ ink @ (axis - x), (axis - x) ** 2 @ across - (axis - y) ** 2 @ down
        box = [np.ptp(np.flatnonzero(sums)) + 1 for sums in (across, down)]
        rows.append([np.log(total), x, y, *box, np.degrees(np.arctan2(2 * skew, stretch)) / 2])
    return np.array(rows)


def accuracies(good: Floats, odd: Floats, rng: np.random.Generator, rounds: int = 20) -> dict[tuple[str, str], float]:
    """Each observer's accuracy, by cue and rule, over `rounds` trials for each odd panel.

    The `outlier` rule is the task's own: the panel farthest from the others. The other two know which end to pick.
    """
    others = rng.random((rounds * len(odd), len(good))).argpartition(PANELS - 2, axis=1)[:, : PANELS - 1]
    seen = np.concatenate([np.tile(odd, (rounds, 1))[:, None], good[others]], axis=1)
    seen += rng.normal(0, _NOISE, seen.shape)
    doubled = np.radians(2 * seen[..., 5:])
    spaces = {
        "area": np.exp(seen[..., :1]),
        "centroid": seen[..., 1:3],
        "box": seen[..., 3:5],
        "orientation": np.concatenate([np.cos(doubled), np.sin(doubled)], axis=-1),
    }
    scores = {}
    for cue, values in spaces.items():
        scores[cue, "outlier"] = np.linalg.norm(values[:, :, None] - values[:, None], axis=-1).sum(axis=-1)
        if cue != "orientation":
            scores[cue, "most"] = np.linalg.norm(values, axis=-1)
            scores[cue, "least"] = -scores[cue, "most"]
    return {observer: float(share_credit(score)[:, 0].mean()) for observer, score in scores.items()}
