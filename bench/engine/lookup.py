"""The commands that read results find them here, by the same options with which `run` or `rescore` made them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.api.errors import UsageError
from bench.api.people import HumanData
from bench.api.progress import say
from bench.api.result import Result
from bench.api.task import Task
from bench.engine.people import read_people
from bench.engine.plan import check_people
from bench.engine.registry import registry
from bench.engine.tasks import find_tasks
from bench.folder.study import Study
from bench.humans.options import PeopleOptions
from bench.store import index, model_facts
from bench.store.collection import Collection
from bench.store.results import gather_results


@dataclass(frozen=True)
class Found:
    """These are the stored results that a command's options choose."""

    collection: Collection
    studies: list[Study]
    """These tasks were read from the folders that were named."""
    humans: HumanData | None
    """These are the people of `--human`."""


def look_up(
    models: Sequence[str] | None,
    tasks: Sequence[str | Task],
    people: PeopleOptions,
    *,
    folder: str | Path | None,
    budget: int | None,
    stimuli: Path | None = None,
    packed: bool = True,
) -> Found:
    """Return the models' published results and the user's. A folder stands for its present table and pictures.

    Without `models`, all are read. Unless `packed`, the published inner layers and styles are not.
    """
    folders = registry().result_folders(folder)
    gathered = gather_results(folders, _only_task(tasks), models=models, packed=packed)
    results = [result for result in gathered.results if budget in (None, result.protocol.budget)]
    if budget and not results:
        raise UsageError(f"No result has a budget of {budget} trials.")
    read = find_tasks([task for task in tasks if _is_folder(task)], people, quietly=True)
    studies, humans = [task for task in read if isinstance(task, Study)], None
    if people:
        chosen = [*studies, *find_tasks([task for task in tasks if not _is_folder(task)], people, quietly=True)]
        check_people(people, chosen)
        humans = read_people(chosen[0], people, stimuli, quietly=True)
        if humans:
            theirs = humans.digest
            results = _only(results, chosen[0].name, lambda result: result.protocol.human == theirs)
            _require(results, chosen[0])
    for study in studies:
        current = _only(results, study.name, _is_as_now(study))
        if people:
            _require(current, study)
        if any(result.task == study.name for result in current) or len(current) == len(results):
            results = current
        else:
            say(f"No result is of {study.name} as its folder now has it, so earlier ones are shown.")
    unread = [name for published in folders[:-1] for name in index.names(published)]
    kept = set(map(id, results))
    unchosen = [result for result in gathered.results if id(result) not in kept]
    collection = Collection(results, gathered.user_keys, model_facts.read(folders), gathered.paths, unread, unchosen)
    return Found(collection, studies, humans)


def _is_folder(task: str | Task) -> bool:
    path = registry().folder(task) if isinstance(task, str) else None
    return isinstance(task, Study) or (path is not None and path.is_dir())


def _only_task(tasks: Sequence[str | Task]) -> str | None:
    """Return the name of the one task that was given as an object, since no other's published results are needed."""
    return tasks[0].name if len(tasks) == 1 and isinstance(tasks[0], Task) else None


def _is_as_now(study: Study) -> Callable[[Result], bool]:
    now = (study.data, study.stimuli(study.settings()).digest())
    return lambda result: (result.protocol.data, result.protocol.stimuli) == now


def _only(results: Sequence[Result], task: str, is_wanted: Callable[[Result], bool]) -> list[Result]:
    return [result for result in results if result.task != task or is_wanted(result)]


def _require(results: Sequence[Result], task: Task) -> None:
    if not any(result.task == task.name for result in results):
        raise UsageError(
            f"There is no result on {task.name} against the people that these options name. "
            "Give the same options to `bench run` or `bench rescore` first."
        )
