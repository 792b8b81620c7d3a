"""A colour for each model, which it keeps from one figure to the next."""

import json
import math
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from bench.api.files import cache_dir, unless_read_only, write_atomic
from bench.api.plots import COLOURS
from bench.api.progress import say

_CLEAREST = 3
_FAR = 100
"""In red, green and blue: from there on, two thin lines are told apart at a glance."""
MORE = ("#882255", "#44aa99", "#999933", "#332288", "#8c564b", "#ee3377", "#117733", "#aa4499", "#6699cc", "#b8860b")
"""For when the colours that colour-blind readers can tell apart are used up."""


def assign(names: Sequence[str], before: Mapping[str, str]) -> dict[str, str]:
    """`before` with a colour for each of the names, no two of which are the same."""
    given = dict(before)
    for place, name in enumerate(names):
        if name not in given or given[name] in {given[earlier] for earlier in names[:place]}:
            beside, used = {given.get(other) for other in names}, Counter(given.values())
            # Where its first choice is free, a model has the same colour on every machine.
            start = zlib.crc32(name.encode()) % _CLEAREST
            free = [colour for colour in (*COLOURS[start:_CLEAREST], *COLOURS, *MORE) if colour not in beside]
            given[name] = min(free or COLOURS, key=used.__getitem__)
    return given


def for_figures(figures: Sequence[Sequence[str]]) -> dict[str, str]:
    """One colour for each model of all these figures, far from those of the models that it meets in any."""
    given: dict[str, str] = {}
    for name in dict.fromkeys(name for names in figures for name in names):
        met = {given[other] for names in figures if name in names for other in names if other in given}
        gaps = {own: min([_FAR, *(_distance(own, other) for other in met)]) for own in (*COLOURS, *MORE)}
        used = Counter(given.values())
        given[name] = min((own for own in gaps if gaps[own] == max(gaps.values())), key=used.__getitem__)
    return given


def _distance(one: str, other: str) -> float:
    return math.dist(bytes.fromhex(one[1:]), bytes.fromhex(other[1:]))


def remembered(names: Sequence[str]) -> dict[str, str]:
    path, before = cache_dir("colours") / "colours.json", {}
    with suppress(OSError, ValueError, TypeError):
        before = dict(json.loads(path.read_bytes()))
    given = assign(names, before)
    for name in (name for name in before if given[name] != before[name]):
        say(f"{name} has a new colour, since another model of this figure had the same. Draw its older figures again.")
    with unless_read_only():
        write_atomic(path, json.dumps(given, indent=1))
    return given
