"""These options say which people a model is set against."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from bench.api.declarations import Declarations


@dataclass(frozen=True)
class PeopleOptions:
    """These are `--human`, and what `--reference`, `--column`, `--keep` and `--ignore` declare about a table."""

    human: Path | None = None
    declared: Declarations = field(default_factory=Declarations)

    @classmethod
    def of(
        cls,
        human: str | Path | None,
        *,
        reference: str | None,
        columns: Mapping[str, str] | None,
        keep: Mapping[str, object] | None,
        ignore: str | Iterable[str] | None,
    ) -> Self:
        """Take the options as `bench.run` does."""
        return cls(None if human is None else Path(human), Declarations.of(columns, keep, ignore, reference))

    def __bool__(self) -> bool:
        return self.human is not None or self.declared != Declarations()
