"""A job holds one model's missing tasks, in a form that can cross between processes."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from bench.api.errors import PLUGIN_FAULTS, UsageError
from bench.api.task import Task
from bench.engine.entrants import Entrant, entrant_of
from bench.engine.loop import Run
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.tasks import address_of, find_tasks
from bench.engine.wanted import Wanted
from bench.store.results import Failure, Outcome


@dataclass(frozen=True)
class Job:
    """A job is for one model or, if its spec has yet to be trained, for all of that spec's models."""

    wanted: Wanted
    tasks: tuple[str, ...]
    """Each task is given by its address."""
    model: str | None = None

    @property
    def name(self) -> str:
        return self.model or self.wanted.label

    def failure(self, task: str, error: str) -> Failure:
        return Failure(self.name, registry().task_name(task), error)

    def entrants(self, plan: Plan) -> list[Entrant]:
        models = [model for model in self.wanted.models() if self.model in (None, model.name)]
        if not models:
            raise UsageError(f"{self.wanted.label} no longer holds {self.model}.")
        tasks = find_tasks(self.tasks, plan.people, quietly=True)
        return [entrant_of(model, self.wanted, tasks, plan) for model in models]


def split(run: Run, entrants: Sequence[Entrant]) -> tuple[list[Outcome], list[Job]]:
    """Return what is already settled, and what is left for other processes."""
    done: list[Outcome] = []
    jobs = []
    for entrant in entrants:
        with closing(entrant):
            outcomes = {address_of(task): settled(run, entrant, task) for task in entrant.tasks}
        done += [outcome for known in outcomes.values() for outcome in known]
        if missing := tuple(address for address, known in outcomes.items() if not known):
            jobs.append(Job(entrant.wanted, missing, entrant.model.name))
    return done, jobs


def settled(run: Run, entrant: Entrant, task: Task) -> Sequence[Outcome]:
    """Return a model's outcomes on a task, if all are known without putting the task to it."""
    try:
        styles = run.materials_for(entrant, task)
        if run.plan.force or entrant.is_new:
            return []
        entrant.open()
        stored = [run.store.look_up(layer, materials) for materials in styles for layer in entrant.describe(materials)]
    except PLUGIN_FAULTS as error:
        return [entrant.failure(task, error)]
    return list(filter(None, stored)) if all(stored) else []
