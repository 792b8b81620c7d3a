"""Scoring every pairing, so that one failure stops nothing else."""

import gc
import os
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench.api.errors import UsageError, explain
from bench.api.model import Model
from bench.api.progress import say
from bench.api.result import Result
from bench.api.task import Task
from bench.engine.features import Features
from bench.engine.pairing import Pairing
from bench.engine.plan import Plan, Prepared, prepare
from bench.engine.registry import registry
from bench.store.results import Failure, Outcome


@dataclass(frozen=True)
class Entry:
    """A model, with the spec from which another process can find it again."""

    spec: str
    model: Model


def cause(error: BaseException) -> str:
    """An error as a line, after its traceback if the user asked for those."""
    if os.environ.get("BENCH_DEBUG"):
        say("".join(traceback.format_exception(error)))
    return explain(error)


def resolve_specs(specs: Sequence[str], tasks: Sequence[Task]) -> tuple[list[Entry], list[Failure]]:
    """The models behind the specs. A wrong spec stops the call; a model that breaks fails only its own pairings."""
    entries, failures = [], []
    for spec in dict.fromkeys(specs):
        try:
            entries += [Entry(spec, model) for model in registry().models(spec)]
        except UsageError:
            raise
        except Exception as error:
            reason = cause(error)
            failures += [Failure(spec, task.name, reason) for task in tasks]
    return entries, failures


class Runner:
    """Holds each task's stimuli for the whole run, and one model at a time."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._prepared: dict[str, Prepared | str] = {}
        self._features: Features | None = None
        self._broken: str | None = None

    def prepared(self, task: Task) -> Prepared | str:
        """The task made ready, or why it cannot be."""
        if task.name not in self._prepared:
            try:
                self._prepared[task.name] = prepare(task, self.plan)
            except Exception as error:
                self._prepared[task.name] = cause(error)
        return self._prepared[task.name]

    def features(self, model: Model) -> Features:
        if self._features is None or self._features.model is not model:
            loaded = self._features is not None and "backend" in vars(self._features)
            self._features, self._broken = Features(model, self.plan.compute, self.plan.force), None
            if loaded:
                gc.collect()  # Networks hold reference cycles, and a sweep must not pile them up.
        return self._features

    def settled(self, model: Model, task: Task) -> Outcome | None:
        """A pairing's outcome, if it is known without computing features."""
        prepared = self.prepared(task)
        if isinstance(prepared, str):
            return Failure(model.name, task.name, prepared)
        features = self.features(model)
        try:
            if self._broken is None:
                return None if features.is_new or self.plan.force else Pairing(features, prepared, self.plan).stored()
        except Exception as error:
            self._broken = cause(error)
        return Failure(model.name, task.name, self._broken)

    def score(self, model: Model, task: Task) -> Outcome:
        prepared = self.prepared(task)
        if isinstance(prepared, str):
            return Failure(model.name, task.name, prepared)
        features = self.features(model)
        try:
            if self._broken is None:
                features.card  # noqa: B018 - a model that cannot load is tried once, not once a task
        except (Exception, SystemExit) as error:
            self._broken = cause(error)
        if self._broken is not None:
            return Failure(model.name, task.name, self._broken)
        try:
            pairing = Pairing(features, prepared, self.plan)
            return pairing.stored() or pairing.score()
        except (Exception, SystemExit) as error:
            return Failure(model.name, task.name, cause(error))

    def run(self, entries: Sequence[Entry], tasks: Sequence[Task]) -> Iterator[Outcome]:
        for entry in entries:
            for task in tasks:
                yield self.score(entry.model, task)

    def split(self, entries: Sequence[Entry], tasks: Sequence[Task]) -> tuple[list[Outcome], list["Work"]]:
        """What is already settled, and what is left for other processes."""
        done: list[Outcome] = []
        left = []
        for entry in entries:
            outcomes = {task.name: self.settled(entry.model, task) for task in tasks}
            done += [outcome for outcome in outcomes.values() if outcome]
            if missing := tuple(name for name, outcome in outcomes.items() if outcome is None):
                left.append(Work(entry.spec, entry.model.name, missing))
        return done, left


@dataclass(frozen=True)
class Work:
    """One model's missing tasks, in a form that crosses between processes."""

    spec: str
    model: str
    tasks: tuple[str, ...]

    def find(self) -> Model:
        found = [model for model in registry().models(self.spec) if model.name == self.model]
        if not found:
            raise UsageError(f"{self.spec} no longer holds {self.model}.")
        return found[0]


def distinct(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Each outcome once, where two specs named the same model."""
    return list({each.key if isinstance(each, Result) else each: each for each in outcomes}.values())
