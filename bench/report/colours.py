"""Each model in a figure gets a colour."""

import math
from collections import Counter
from collections.abc import Sequence

from bench.api.plots import COLOURS

_FAR = 100
"""Two thin lines are told apart at a glance if they lie this far apart in red, green and blue."""
MORE = ("#882255", "#44aa99", "#999933", "#332288", "#8c564b", "#ee3377", "#117733", "#aa4499", "#6699cc", "#b8860b")
"""These serve once the colours that colour-blind readers can tell apart are used up."""


def in_order(names: Sequence[str]) -> dict[str, str]:
    """Return a colour for each name by its place, so that the same call always gives the same figure."""
    return dict(zip(names, (*COLOURS, *MORE), strict=False))


def for_figures(figures: Sequence[Sequence[str]]) -> dict[str, str]:
    """Return one colour for each model in these figures, far from those of the models that it meets in any."""
    given: dict[str, str] = {}
    for name in dict.fromkeys(name for names in figures for name in names):
        met = {given[other] for names in figures if name in names for other in names if other in given}
        gaps = {colour: min([_FAR, *(_distance(colour, other) for other in met)]) for colour in (*COLOURS, *MORE)}
        used = Counter(given.values())
        given[name] = min((colour for colour in gaps if gaps[colour] == max(gaps.values())), key=used.__getitem__)
    return given


def _distance(one: str, other: str) -> float:
    return math.dist(bytes.fromhex(one[1:]), bytes.fromhex(other[1:]))
