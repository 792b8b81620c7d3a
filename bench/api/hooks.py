"""The hooks that a plugin implements. A plugin is a module in the `bench` entry-point group."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Suite:
    """The tasks whose headlines make the overall score, and the results published on them."""

    tasks: tuple[str, ...]
    published: Path | None = None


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
