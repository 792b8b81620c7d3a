"""`--task` names an installed task, a folder or `all`, and this module finds the tasks behind those names."""

from collections.abc import Iterable

from bench.api.declarations import Declarations
from bench.api.errors import UsageError
from bench.api.progress import say
from bench.api.task import Task
from bench.engine.registry import registry
from bench.folder.study import Study
from bench.humans.options import PeopleOptions


def find_tasks(
    asked: Iterable[str | Task], people: PeopleOptions | None = None, *, quietly: bool = False
) -> list[Task]:
    """Return each task once, and say what was read from a folder."""
    # Without --human, what is declared is about a folder's own table.
    declared = people.declared if people and not people.human else Declarations()
    listed = (name for given in asked for name in (registry().task_names() if given == "all" else [given]))
    chosen: dict[str, Task] = {}
    for one in dict.fromkeys(listed):
        task = one if isinstance(one, Task) else registry().task(one, declared)
        if chosen.setdefault(task.name, task) is not task:
            raise UsageError(f"Two tasks are called {task.name}. Give each its own name.")
        if isinstance(task, Study) and not quietly:
            say("\n".join(task.notes))
    return list(chosen.values())


def find_task(asked: str | Task, people: PeopleOptions | None = None) -> Task:
    """Return the one task of a command that takes no more."""
    if asked == "all":
        raise UsageError(f"This command takes one task, and not all. The tasks: {', '.join(registry().task_names())}.")
    return find_tasks([asked], people)[0]


def address_of(task: Task) -> str:
    """Return what `--task` takes to find a task again, as another process must."""
    return str(task.folder.absolute()) if isinstance(task, Study) else task.name


def expected(tasks: Iterable[Task], named: frozenset[str]) -> list[Task]:
    """Return the tasks that were named or are the suite's. A model may well skip any other that `all` includes."""
    return [task for task in tasks if task.name in {*named, *registry().suite().tasks}]
