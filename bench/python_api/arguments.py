"""In Python, one task or model may stand for a list of one, and a path may be text."""

import os
from collections.abc import Iterable
from pathlib import Path

from bench.api.task import Task
from bench.engine.registry import registry

Tasks = str | Path | Task | Iterable[str | Path | Task]


def listed_tasks(tasks: Tasks) -> list[str | Task]:
    """Return each task once. A `Path` always means a folder, even if a task has its name."""
    several = [tasks] if isinstance(tasks, str | Path | Task) else tasks
    return list(dict.fromkeys(os.path.join(one, "") if isinstance(one, Path) else one for one in several))


def task_names(tasks: Iterable[str | Task]) -> list[str]:
    return [task.name if isinstance(task, Task) else registry().task_name(task) for task in tasks]


def listed_names(names: str | Iterable[str]) -> list[str]:
    return list(dict.fromkeys([names] if isinstance(names, str) else names))


def path_of(given: str | Path | None) -> Path | None:
    return None if given is None else Path(given)
