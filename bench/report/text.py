"""This module writes numbers as text, and users' text as each format needs it."""

import re
from collections.abc import Iterable, Sequence

from tabulate import tabulate

from bench.api.measures import Measure
from bench.api.progress import printable
from bench.api.result import TaskInfo

DASH = "\N{EN DASH}"
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    DASH: "--",
}


def number(value: float | None, count: bool = False) -> str:
    """Return a number with two decimals, or a count as it is, and never a negative zero."""
    if value is None:
        return DASH
    return f"{value:.0f}" if (count or abs(value) >= 2) and value == round(value) else f"{round(value, 2) + 0.0:.2f}"


def value_text(measure: Measure | None, count: bool = False) -> str:
    """Return a measure's value, which may be undefined, or a dash where there is no measure."""
    return "undefined" if measure and measure.value is None else number(measure.value if measure else None, count)


def interval(measure: Measure | None) -> str:
    return "" if measure is None or measure.low is None else f"[{number(measure.low)}, {number(measure.high)}]"


def with_interval(measure: Measure | None, count: bool = False) -> str:
    return f"{value_text(measure, count)} {interval(measure)}".strip()


def difference_numbers(apart: Measure) -> list[str]:
    """Return a difference and its interval's ends. An interval that just misses 0 never prints as if it touched it."""
    value, low, high = apart.value or 0, apart.low or 0, apart.high or 0
    nearest = min(abs(low), abs(high))
    digits = next((digits for digits in range(2, 7) if round(nearest, digits)), 2)
    return [f"{round(x, digits) + 0.0:.{digits}f}" for x in (value, low, high)]


def difference_text(apart: Measure) -> str:
    return value_text(apart) if apart.low is None else "{} [{}, {}]".format(*difference_numbers(apart))


def listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def markdown(text: str) -> str:
    """Return text that GitHub shows as it is, with no markup, HTML, mathematics, links or emoji."""
    # An underscore inside a word is no emphasis, and names are full of them.
    escaped = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"(?<=:)(?=//|[\w+-]+:)|(?<=www)(?=\.)|(?<=@)(?=[\w-]+\.)", "<span></span>", escaped)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table of cells that are already Markdown."""
    return str(tabulate(list(rows), header, tablefmt="github", disable_numparse=True))


def latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in one_line(text))


def spelt(name: str) -> str:
    """Return a group or a condition, without the underscores of its code."""
    return name.replace("_", " ").replace("himba", "Himba") if name.islower() and name.isidentifier() else name


def top_of_the_scale(tasks: Iterable[TaskInfo]) -> str:
    """Return what a headline of 1 means. A folder with no people has the headline `level`, which is mere accuracy."""
    meanings = {"no errors" if about.headline == "level" else "human-like" for about in tasks}
    return " or ".join(sorted(meanings)) or "human-like"
