"""This module says what each set of stimuli holds constant, and which of its images may be compared."""

from dataclasses import dataclass

import numpy as np

SIDE = 720
COUNTS = np.arange(1, 10)
SHAPES = ("circle", "square", "triangle")
IMAGES_PER_COUNT = 15

SMALLER, LARGER = (index + 1 for index in np.triu_indices(len(COUNTS), 1))
"""These are the 36 number pairs, in the order that every array of pairs uses."""

LEVELS = {
    "guide": {"area": np.linspace(1037, 5184, 5), "circumference": np.linspace(316, 949, 5)},
    "paper": {"area": np.linspace(103, 518, 5), "circumference": np.linspace(100, 300, 5)},
}
"""A level is an image's total, in pixels at 720 x 720."""

ANY = "any"
SAME_LEVEL = "same level"
OTHER_SHAPE = "same level and other shape"
OTHER_LEVEL_AND_SHAPE = "other level and shape"

PAIRINGS: dict[str, dict[str, bool]] = {
    ANY: {},
    SAME_LEVEL: {"level": True},
    OTHER_SHAPE: {"level": True, "shape": False},
    OTHER_LEVEL_AND_SHAPE: {"level": False, "shape": False},
}
"""Each rule names the columns in which the two images of a pair must agree (True) or differ (False)."""


@dataclass(frozen=True)
class StimulusSet:
    name: str
    pairing: str
    controls: str | None = None
    """This total is fixed at one of five levels."""
    shapes: tuple[str, ...] = SHAPES
    clip_art: bool = False
    images_per_count: int = IMAGES_PER_COUNT


SETS = (
    StimulusSet("1-equal-area", SAME_LEVEL, "area", ("circle",)),
    StimulusSet("2-equal-circumference", SAME_LEVEL, "circumference", ("circle",)),
    StimulusSet("3-varied-shape", OTHER_SHAPE, "circumference"),
    StimulusSet("4-varied-shape-and-area", OTHER_LEVEL_AND_SHAPE, "area"),
    StimulusSet("5-anything-goes", ANY),
    StimulusSet("6-clip-art", ANY, clip_art=True),
)
"""These are the paper's six sets, over which the effects are averaged."""
BARS = StimulusSet("7-bars", ANY, shapes=("bar",), images_per_count=2 * IMAGES_PER_COUNT)
"""This is the set of varied shapes. It is never pooled with the others, since a bar and a disc differ too much."""

SET_ONE_NAMES = (SETS[0].name, "equal-circles")
"""These are our name for it, and its name in the folders of the lab that designed the sets."""

_SOURCES = {"binz": "people from age 3 to adulthood", "barner": "schoolchildren, retested each year"}


def people_called(source: str) -> str:
    """Whose Weber fractions by age they are, in words."""
    return _SOURCES.get(source, f"people ({source})")
