"""These options say which people a model is set against."""

from dataclasses import dataclass, field
from pathlib import Path

from bench.kit.declarations import Declarations


@dataclass(frozen=True)
class PeopleOptions:
    """These are `--human`, and what `--reference`, `--column`, `--keep` and `--ignore` declare about a table."""

    human: Path | None = None
    declared: Declarations = field(default_factory=Declarations)

    def __bool__(self) -> bool:
        return self.human is not None or self.declared != Declarations()
