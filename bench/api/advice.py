"""A message about a table ends with what to add, in words that can be pasted."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    """Each method completes the word "add" with options of the command line. A folder has its own wording."""

    def column(self, ours: str, theirs: str) -> str:
        return _option("--column", ours, theirs)

    def keep(self, column: str, value: str) -> str:
        return _option("--keep", column, value)

    def ignore(self, *titles: str) -> str:
        return " ".join(_option("--ignore", title) for title in titles)

    def on_factor(self, title: str) -> str:
        """Return a sentence on how to declare a column as one of the experiment's factors, where that can be done."""
        return ""

    def on_unknown(self, title: str) -> str:
        """Return a sentence on why a column that was named may be none."""
        return ""


def _option(flag: str, *parts: str) -> str:
    return f"{flag} {shlex.quote('='.join(parts))}"


def toml_text(value: str | Iterable[str]) -> str:
    """Return a text, or a list of distinct texts, as TOML writes it."""
    return json.dumps(value if isinstance(value, str) else list(dict.fromkeys(value)), ensure_ascii=False)
