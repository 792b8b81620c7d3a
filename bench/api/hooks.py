"""The hooks that a plugin implements. A plugin is a module in the `bench` entry-point group."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import typer

    from bench.api.model import Model, ModelFamily
    from bench.api.task import Task

hookspec = pluggy.HookspecMarker("bench")
hookimpl = pluggy.HookimplMarker("bench")


@dataclass(frozen=True)
class Trainer:
    """Serves `bench train NAME ...` with a one-command Typer app, whose first argument is NAME."""

    summary: str
    names: Callable[[], Iterable[str]]
    command: Callable[[], typer.Typer]


@dataclass(frozen=True, kw_only=True)
class Standard:
    """What a result on one task must have, to be ranked."""

    version: str
    headline: str
    stimuli: str
    """The hash of the default pool."""
    sketch: Path | None = None
    """A few numbers for each of its images, which show whether another platform drew the same."""


@dataclass(frozen=True)
class Suite:
    """The tasks whose headlines make the overall score, what is ranked, and the results that are published."""

    tasks: tuple[str, ...]
    published: Path | None = None
    standards: Mapping[str, Standard] = field(default_factory=dict)
    """By task. Of any other task, the newest version is ranked."""


class Hooks:
    """Every hook returns cheap descriptions. Heavy code is imported only when one is used."""

    @hookspec
    def bench_models(self) -> Iterable[Model | ModelFamily]:  # type: ignore[empty-body]
        """Single models, and families that resolve many specs."""

    @hookspec
    def bench_tasks(self) -> Iterable[Task | Suite]:  # type: ignore[empty-body]
        """Tasks, and at most one suite among all plugins."""

    @hookspec
    def bench_trainers(self) -> Iterable[Trainer]:  # type: ignore[empty-body]
        """What `bench train` can train."""
