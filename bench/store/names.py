"""This module makes file names for any name a user may give."""

import re
from collections.abc import Iterable

from bench.api.files import digest


def readable(name: str) -> str:
    """Return the part of a name that is valid in a file name on every system. Two names may share it."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:48].rstrip("-") or "x"


def distinct_stems(names: Iterable[str]) -> dict[str, str]:
    """Return a file name for each name: the readable part alone where that loses nothing."""
    return {name: name if readable(name) == name else slug(name) for name in names}


def slug(name: str) -> str:
    """Return a file name that is valid on every system, and distinct even where letter case is ignored."""
    return f"{readable(name)}-{digest(name)[:8]}"
