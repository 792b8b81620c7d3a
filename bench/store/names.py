"""File names for any name a user may give."""

import re

from bench.api.files import digest


def slug(name: str) -> str:
    """A file name that is valid on every system, and distinct even where letter case is ignored."""
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:48].rstrip("-")
    return f"{readable or 'x'}-{digest(name)[:8]}"
