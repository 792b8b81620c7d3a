"""This module says what a task's pool and its measures depend on, and so when a stored one still holds.

A task that does not call itself `self_contained` may read any file. It has no keys, and is drawn and measured anew.
"""

import json
from dataclasses import asdict
from functools import cache
from importlib.metadata import version

from bench.api.files import core_digest, digest, source_digest
from bench.api.task import Settings, Task

_DRAWING_LIBRARIES = ("numpy", "pandas", "pillow", "scipy", "shapely")


def task_key(task: Task) -> str | None:
    """Return a hash of the task's own package and attributes, if the task says that nothing else of its own matters."""
    kind = type(task)
    source = source_digest(kind.__module__, data=True) if vars(kind).get("self_contained") else ""
    try:
        attributes = json.dumps(vars(task), default=asdict)
    except (TypeError, ValueError):
        return None  # Nothing says whether an array or any other object is still the same.
    return digest(source, kind.__qualname__, attributes) if source else None


def pool_key(task: Task, settings: Settings) -> str | None:
    key = task_key(task)
    return key and digest(
        key, core_digest("api"), core_digest("kit"), _versions(), settings.seed, settings.quick, dict(settings.options)
    )


def measures_key(task: Task, table: str | None) -> str | None:
    """Return a hash of all that a task measures with. `table` is the hash of a folder's table."""
    key = digest(core_digest("folder"), table) if table else task_key(task)
    return key and digest(
        key, *map(core_digest, ("api", "kit", "humans", "tasks", "engine", "store")), _versions("scikit-learn")
    )


@cache
def _versions(*more: str) -> list[str]:
    return [version(name) for name in (*_DRAWING_LIBRARIES, *more)]
