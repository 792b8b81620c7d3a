"""Declarations are what a user says about a table, where the table itself leaves it open."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Declarations:
    """These are the options `--column`, `--keep`, `--ignore` and `--reference`."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """This gives the table's name for each of our columns."""
    keep: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A row is read only if each of these columns holds one of its values."""
    ignore: Sequence[str] = ()
    reference: str | None = None
    """The headline is measured against this group."""

    @classmethod
    def of(
        cls,
        columns: Mapping[str, str] | None = None,
        keep: Mapping[str, object] | None = None,
        ignore: str | Iterable[str] | None = None,
        reference: str | None = None,
    ) -> "Declarations":
        """Take the keywords as they are given in Python, where one value may stand for a list of one."""
        values = {column: _texts(value) for column, value in (keep or {}).items()}
        return cls(dict(columns or {}), values, _texts(ignore or ()), reference)


def _texts(values: object) -> tuple[str, ...]:
    return tuple(map(str, values)) if isinstance(values, list | tuple | set) else (str(values),)
