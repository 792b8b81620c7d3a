"""Every subject of a task meets the same materials: its stimuli, its trials and its people."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from bench.api.abilities import ReadsStimuli
from bench.api.arrays import Indices
from bench.api.errors import BenchError, UsageError, wrong_call
from bench.api.people import HumanData
from bench.api.result import Protocol
from bench.api.stimuli import Stimuli
from bench.api.task import Settings, Task
from bench.api.trials import Trials
from bench.engine import sketches
from bench.engine.plan import ProtocolOptions
from bench.engine.registry import registry
from bench.folder.study import Study
from bench.kit.archives import archive_path, cached_pool
from bench.kit.styles import in_style
from bench.store.freshness import measures_key, pool_key
from bench.tasks.choice import ChoiceTask

CATCH_TRIALS = 12


def prepare(task: Task, asked: ProtocolOptions | None = None, humans: HumanData | None = None) -> Materials:
    """Return a task's materials, with its stimuli read or drawn. `humans` replace the task's own people."""
    asked, task = asked or ProtocolOptions(), _against(task, humans)
    settings = _settings(task, asked, humans)
    pool = read_pool(task, asked.stimuli, settings) if asked.stimuli else _draw(task, settings)
    standard = None if asked.stimuli else sketches.standard_hash(task, settings, pool)
    materials = Materials(
        task=task,
        settings=settings,
        pool=lambda: pool,
        pool_hash=standard or pool.digest(),
        own_stimuli=asked.stimuli is not None,
        human_hash=humans.digest if humans else None,
        only=_taken_by(humans),
    )
    return materials.under_budget(settings.budget) if settings.budget else materials


@dataclass(frozen=True, kw_only=True)
class Materials:
    """Materials are a task under one protocol. The trials are dealt when they are first needed, and then kept."""

    task: Task
    settings: Settings
    pool: Callable[[], Stimuli]
    """This gives the pictures as the task draws them. A stored result can often be measured again without them."""
    pool_hash: str
    """This is the hash of the pictures, or the suite's if they differ from its pictures only by rounding."""
    own_stimuli: bool = False
    human_hash: str | None = None
    """This is the hash of the people that the options name. None stands for the task's own."""
    style: str | None = None
    only: Indices | None = None
    """If people took a chosen set of trials, and not a balanced one, every subject is measured on just these."""
    asks_all: bool = False
    """A budget was given that covers all trials, so the default budget does not apply."""

    @cached_property
    def protocol(self) -> Protocol:
        """Return the name of these materials, which a result stores."""
        task, settings = self.task, self.settings
        return Protocol(
            task_version=str(task.version),
            stimuli=self.pool_hash,
            own_stimuli=self.own_stimuli,
            human=self.human_hash,
            data=task.data if isinstance(task, Study) else None,
            seed=settings.seed,
            quick=settings.quick,
            options=task_options(task, settings),
            budget=settings.budget,
            style=self.style,
        )

    @cached_property
    def stimuli(self) -> Stimuli:
        return in_style(self.pool(), self.style)

    @cached_property
    def trials(self) -> Trials:
        """Return the trials on offer, which under a budget are a short form."""
        budget = self.settings.budget
        return self._offered if budget is None else self._short_form_of(self._offered, budget)

    @cached_property
    def _offered(self) -> Trials:
        return self.dealt if self.only is None else self.dealt[self.only]

    @cached_property
    def dealt(self) -> Trials:
        """Return all the trials, whatever the budget."""
        task = self.choice_task
        dealt = task.deal(self.pool(), self.settings)
        if dealt.paradigm != task.paradigm:
            raise BenchError(f"The task {task.name} deals {dealt.paradigm} trials, so that must be its `paradigm`.")
        return dealt

    @cached_property
    def short_form(self) -> Trials:
        """Return the trials of the default budget, which chat models and participants meet."""
        return self._short_form_of(self.trials, self.choice_task.default_budget)

    def _short_form_of(self, trials: Trials, budget: int) -> Trials:
        return trials.short_form(budget, self.choice_task.balanced_over(), self.settings.rng("short form"))

    @property
    def choice_task(self) -> ChoiceTask:
        assert isinstance(self.task, ChoiceTask)
        return self.task

    def under_budget(self, budget: int) -> Materials:
        """Return the materials with at most so many trials. The protocol has their number, unless it is all of them."""
        asked = min(budget, len(self._offered.longest_short_form()))
        size = None if asked == len(self._offered) else asked
        return replace(self, settings=replace(self.settings, budget=size), asks_all=size is None)

    # Hashes, by which a stored result is known to hold

    @cached_property
    def code(self) -> str | None:
        """Return a hash of all that the task measures with, or None if some of that may be out of sight."""
        return measures_key(self.task, self.protocol.data)

    @cached_property
    def trials_digest(self) -> str:
        return self.trials.digest()

    @cached_property
    def drawn(self) -> str | None:
        """Return the pool's own hash, if that is not `pool_hash`, as when it only nearly equals the suite's pool."""
        own = self.pool().digest()
        return None if own == self.pool_hash else own

    # Subjects that are asked in words

    @cached_property
    def instructed(self) -> Materials:
        """Return the materials for such a subject, which gets catch trials and always a budget."""
        limited = self if self.settings.budget or self.asks_all else self.under_budget(self.choice_task.default_budget)
        return replace(limited, settings=replace(limited.settings, instructed=True))

    @cached_property
    def blocks(self) -> list[tuple[Trials, Stimuli]]:
        """Return what such a subject is asked: the catch trials, which no budget changes, and then the trials."""
        catch = self.easy_trials(self.trials, CATCH_TRIALS, "controls")
        return [catch, (self.trials.without_longer_delays(), self.stimuli)]

    def easy_trials(self, like: Trials, count: int, purpose: str) -> tuple[Trials, Stimuli]:
        return self.choice_task.easy_trials(like, self.stimuli, count, rng=self.settings.rng(purpose))

    # Stored results

    @classmethod
    def named_by(cls, stored: Protocol, task: Task, humans: HumanData | None = None) -> Materials:
        """Return a stored result's materials as the installed task has them, with the people of `--human`."""
        task = _against(task, humans)
        people = task.humans() if isinstance(task, Study) else humans
        settings = task.settings(stored.seed, stored.quick, people, budget=stored.budget, **stored.options)
        return cls(
            task=task,
            settings=settings,
            pool=cache(partial(_draw, task, settings)),
            pool_hash=stored.stimuli,
            own_stimuli=stored.own_stimuli,
            human_hash=humans.digest if humans else None,
            style=stored.style,
            only=_taken_by(humans),
        )

    def has_its_pool(self) -> bool:
        """Return whether the task still has the pictures that the protocol names. The suite vouches for its own."""
        return not self.own_stimuli and (self.task.name in registry().suite().standards or self.drawn is None)


def is_undrawn(task: Task, asked: ProtocolOptions) -> bool:
    """Return whether the task draws a pool that would be cached, and is not yet."""
    key = pool_key(task, _settings(task, asked, None))
    return key is not None and not (asked.stimuli or archive_path("stimuli", key).exists())


def task_options(task: Task, settings: Settings) -> dict[str, str]:
    """Return the options that are not at the task's defaults."""
    return {key: value for key, value in sorted(settings.options.items()) if value not in task.options.get(key, ())[:1]}


def _taken_by(humans: HumanData | None) -> Indices | None:
    return np.unique(humans.trials["trial"].to_numpy(np.intp)) if humans and humans.took_chosen_trials else None


def _against(task: Task, humans: HumanData | None) -> Task:
    """Return the task to use with a lab's people. A folder takes them in place of its own."""
    return task.against(humans) if humans and isinstance(task, Study) else task


def _settings(task: Task, asked: ProtocolOptions, humans: HumanData | None) -> Settings:
    options = {key: value for key, value in asked.options.items() if key in task.options}
    budget = asked.budget if isinstance(task, ChoiceTask) else None
    if isinstance(task, Study):  # A folder has no quick subset, and holds its people itself.
        return task.settings(asked.seed, budget=budget)
    return task.settings(asked.seed, asked.quick, humans, budget=budget, **options)


def read_pool(task: Task, folder: Path, settings: Settings) -> Stimuli:
    """Return the pool in the folder of `--stimuli`."""
    if not isinstance(task, ReadsStimuli):
        raise UsageError(f"The task {task.name} does not take --stimuli.")
    with wrong_call():
        return task.read_stimuli(folder, settings)


def _draw(task: Task, settings: Settings) -> Stimuli:
    """Return the task's pool, from the cache if the task says that it depends on nothing out of sight."""
    key = pool_key(task, settings)
    return cached_pool(key, lambda: task.stimuli(settings)) if key else task.stimuli(settings)
