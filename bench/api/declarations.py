"""Declarations are what a user says about a table, where the table itself leaves it open."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bench.api.advice import Advice
from bench.api.errors import UsageError


def fold(name: str) -> str:
    """Return a name without its letter case, spaces or punctuation, for matching what people type."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def is_negated(column: str) -> bool:
    """Return whether a key of `keep` names rows to leave out. `--keep shape!=square` gives the key `shape!`."""
    return column.rstrip().endswith("!")


@dataclass(frozen=True)
class Declarations:
    """These are the options `--column`, `--keep`, `--ignore` and `--reference`. Each names a column only once."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """This gives the table's name for each of our columns."""
    keep: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A row is read only if each of these columns holds one of its values or, if it is negated, none."""
    ignore: Sequence[str] = ()
    reference: str | None = None
    """The headline is measured against this group."""
    conditions: Sequence[str] = ()
    """These columns hold a lab's own levels, which `keep` must match letter for letter."""
    advice: Advice = field(default_factory=Advice, compare=False)
    """This words a message's advice for the place where the user declares things."""

    @classmethod
    def of(
        cls,
        columns: Mapping[str, str] | None = None,
        keep: Mapping[str, object] | None = None,
        ignore: str | Iterable[str] | None = None,
        reference: str | None = None,
    ) -> "Declarations":
        """Take the keywords as they are given in Python, where one value may stand for a list of one."""
        titles: dict[str, str] = {}
        for ours, theirs in (columns or {}).items():
            if fold(first := titles.setdefault(fold(ours), theirs)) != fold(theirs):
                raise UsageError(f"--column {ours} takes one value, but is given {first} and {theirs}.")
        spellings: dict[tuple[str, bool], str] = {}
        values: dict[str, tuple[str, ...]] = {}
        for column, value in (keep or {}).items():
            title = spellings.setdefault((fold(column), is_negated(column)), column)
            values[title] = (*values.get(title, ()), *_texts(value))
        return cls(titles, values, _texts(ignore or ()), reference)

    def over(self, usual: "Declarations") -> "Declarations":
        """Return these declarations, and the usual ones of whatever these leave open."""
        # Rows that a command leaves out go on top of the usual choice, and do not replace it.
        named = {fold(column) for column in self.keep if not is_negated(column)}
        keep = {column: values for column, values in usual.keep.items() if fold(column) not in named}
        return Declarations(
            {**usual.columns, **self.columns},
            keep | {column: (*keep.get(column, ()), *values) for column, values in self.keep.items()},
            (*usual.ignore, *self.ignore),
            self.reference or usual.reference,
            (*usual.conditions, *self.conditions),
            self.advice,
        )

    def within(self, titles: Collection[str], ours: Collection[str]) -> "Declarations":
        """Return what applies to another table, which has those folded titles and is read for those columns."""
        columns = {name: title for name, title in self.columns.items() if fold(title) in titles}
        keep = {}
        for column, values in self.keep.items():
            if fold(column) in columns:
                keep[columns[fold(column)] + ("!" if is_negated(column) else "")] = values
            else:
                keep[column] = values
        return replace(
            self,
            columns={name: title for name, title in columns.items() if name in ours},
            keep={column: values for column, values in keep.items() if fold(column) in titles},
            ignore=[title for title in self.ignore if fold(title) in titles],
            reference=None,
            conditions=[columns.get(name, name) for name in self.conditions],
        )


def _texts(values: object) -> tuple[str, ...]:
    return tuple(map(str, values)) if isinstance(values, list | tuple | set) else (str(values),)
