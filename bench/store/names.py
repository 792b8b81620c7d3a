"""File names for any name a user may give."""

import re

from bench.api.files import digest


def readable(name: str) -> str:
    """The part of a name that is valid in a file name on every system. Two names may share it."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:48].rstrip("-") or "x"


def slug(name: str) -> str:
    """A file name that is valid on every system, and distinct even where letter case is ignored."""
    return f"{readable(name)}-{digest(name)[:8]}"
