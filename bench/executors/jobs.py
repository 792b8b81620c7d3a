"""A job holds pairings in a form that can cross between processes."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.api.errors import UsageError
from bench.engine.registry import registry
from bench.engine.runner import Assignment, Runner
from bench.store.results import Failure, Outcome


@dataclass(frozen=True)
class Job:
    """A job is one model's missing tasks or, for a spec that has yet to be trained, those of all its models."""

    spec: str
    tasks: tuple[str, ...]
    """Each task is given by its address."""
    model: str | None = None

    @property
    def name(self) -> str:
        return self.model or self.spec

    def failure(self, task: str, error: str) -> Failure:
        return Failure(self.name, registry().task_name(task), error)

    def assignments(self, runner: Runner) -> list[Assignment]:
        models = [model for model in runner.models(self.spec) if self.model in (None, model.name)]
        if not models:
            raise UsageError(f"{self.spec} no longer holds {self.model}.")
        tasks = runner.plan.tasks(self.tasks, quietly=True)
        return [runner.assign(model, tasks, self.spec) for model in models]


def split(runner: Runner, assignments: Sequence[Assignment]) -> tuple[list[Outcome], list[Job]]:
    """Return what is already settled, and what is left for other processes."""
    done: list[Outcome] = []
    jobs = []
    for assignment in assignments:
        outcomes = {task.address: runner.settled(assignment, task) for task in assignment.tasks}
        done += [outcome for settled in outcomes.values() for outcome in settled]
        if missing := tuple(name for name, settled in outcomes.items() if not settled):
            assert assignment.spec is not None
            jobs.append(Job(assignment.spec, missing, assignment.model.name))
    return done, jobs
