"""The commands that read results find them here, by the same options with which `run` or `rescore` made them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.api.errors import UsageError
from bench.api.result import Result
from bench.api.task import Task
from bench.engine.people import read_people
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.humans.data import HumanData
from bench.humans.options import PeopleOptions
from bench.kit.declarations import Declarations
from bench.kit.progress import say
from bench.store import index, model_facts
from bench.store.collection import Collection
from bench.store.results import gather_results


@dataclass(frozen=True)
class Found:
    """These are the stored results that a command's options choose."""

    collection: Collection
    studies: list[Task]
    """These tasks were read from the folders that were named."""
    humans: HumanData | None
    """These are the people of `--human`."""


def look_up(models: Sequence[str], tasks: Sequence[str | Task], plan: Plan, folder: str | Path | None) -> Found:
    """Return the models' published results and the user's. A folder stands for its present table and pictures."""
    folders = registry().result_folders(folder)
    gathered = gather_results(folders, models=models)
    results = [result for result in gathered.results if plan.budget in (None, result.protocol.budget)]
    if plan.budget and not results:
        raise UsageError(f"No result has a budget of {plan.budget} trials.")
    studies, humans = plan.tasks([task for task in tasks if _is_folder(task)], quietly=True), None
    if plan.human or plan.declared != Declarations():
        plan.check(chosen := [*studies, *plan.tasks([task for task in tasks if not _is_folder(task)], quietly=True)])
        humans = read_people(chosen[0], PeopleOptions(plan.human, plan.declared), plan.stimuli, quietly=True)
        if humans:
            people = humans.digest
            results = _only(results, chosen[0].name, lambda result: result.protocol.human == people)
            _require(results, chosen[0])
    for study in studies:
        current = _only(results, study.name, _is_as_now(study))
        if plan.human or plan.declared != Declarations():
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
    return path is not None and path.is_dir()


def _is_as_now(study: Task) -> Callable[[Result], bool]:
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
