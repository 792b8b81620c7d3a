"""Every subject of a task meets the same materials: its stimuli and trials, under a protocol that names them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from bench.api.choice import ChoiceTask
from bench.api.errors import wrong_call
from bench.api.hooks import Standard
from bench.api.result import Protocol
from bench.api.stimuli import Stimuli
from bench.api.task import Settings, Task
from bench.api.trials import Trials
from bench.engine import sketches
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.humans.data import HumanData
from bench.kit.archives import archive_path, cached_pool
from bench.kit.styles import in_style
from bench.store.freshness import measures_key, pool_key

CATCH_TRIALS = 12


@dataclass(frozen=True, kw_only=True)
class Materials:
    """Materials are a task under one protocol. The pool and the trials are made when first needed, and then kept."""

    task: Task
    settings: Settings
    protocol: Protocol
    pool: Callable[[], Stimuli]
    drawn: str | None = None
    """This is the pool's hash if it only nearly equals the suite's pool, whose hash the protocol then has."""
    asks_all: bool = False
    """A budget was given that covers all trials, so the default budget does not apply."""

    @classmethod
    def named_by(cls, protocol: Protocol, task: Task, humans: HumanData | None = None) -> Materials:
        """Return the materials of a protocol, such as a stored result's, on the task's own stimuli."""
        # A task from a folder takes a lab's people in place of its own.
        if humans and (changed := task.against(humans)) is not task:
            task, humans = changed, changed.humans()
        settings = task.settings(protocol.seed, protocol.quick, humans, budget=protocol.budget, **protocol.options)
        return cls(task=task, settings=settings, protocol=protocol, pool=cache(partial(_draw, task, settings)))

    @property
    def choice_task(self) -> ChoiceTask:
        assert isinstance(self.task, ChoiceTask)
        return self.task

    @property
    def stimuli(self) -> Stimuli:
        return self.pool()

    def has_its_pool(self) -> bool:
        """Return whether the task still has the pictures that the protocol names. The suite vouches for its own."""
        is_standard = self.task.name in registry().suite().standards
        return not self.protocol.own_stimuli and (is_standard or self.stimuli.digest() == self.protocol.stimuli)

    def in_style(self, style: str | None) -> Materials:
        """Return the same trials on pictures that are drawn in that style."""
        protocol, pool = self.protocol.model_copy(update={"style": style}), in_style(self.stimuli, style)
        return replace(self, protocol=protocol, pool=lambda: pool) if style else self

    def under_budget(self, budget: int) -> Materials:
        """Return the materials with at most so many trials. The protocol has their number, unless it is all of them."""
        dealt = self.choice_task.deal(self.stimuli, self.settings)
        asked = min(budget, len(dealt.longest_short_form()))
        size = None if asked == len(dealt) else asked
        protocol = self.protocol.model_copy(update={"budget": size})
        return replace(self, settings=replace(self.settings, budget=size), protocol=protocol, asks_all=size is None)

    @cached_property
    def code(self) -> str | None:
        """Return a hash of all that the task measures with, or None if some of that may be out of sight."""
        return measures_key(self.task)

    @cached_property
    def trials(self) -> Trials:
        return self.choice_task.trials(self.stimuli, self.settings)

    @cached_property
    def trials_digest(self) -> str:
        return self.trials.digest()

    @cached_property
    def short_form(self) -> Trials:
        """Return the trials of the default budget, which chat models and participants meet."""
        task = self.choice_task
        return self.trials.short_form(task.default_budget, task.balanced_over(), self.settings.rng("short form"))

    @cached_property
    def instructed(self) -> Materials:
        """Return the materials for a subject that is asked in words, which gets catch trials and always a budget."""
        limited = self if self.settings.budget or self.asks_all else self.under_budget(self.choice_task.default_budget)
        return replace(limited, settings=replace(limited.settings, instructed=True))

    @cached_property
    def blocks(self) -> list[tuple[Trials, Stimuli]]:
        """Return what such a subject is asked: the catch trials, which no budget changes, and then the trials."""
        catch = self.easy_trials(self.trials, CATCH_TRIALS, "controls")
        return [catch, (self.trials.without_longer_delays(), self.stimuli)]

    def easy_trials(self, like: Trials, count: int, purpose: str) -> tuple[Trials, Stimuli]:
        return self.choice_task.easy_trials(like, self.stimuli, count, rng=self.settings.rng(purpose))


def prepare(task: Task, plan: Plan, humans: HumanData | None = None) -> Materials:
    """Return a task's materials, with its stimuli read or drawn. `humans` are the people of `--human`."""
    materials = _planned(task, plan, humans)
    if plan.stimuli:
        with wrong_call():
            stimuli = materials.task.read_stimuli(plan.stimuli, materials.settings)
    else:
        stimuli = materials.stimuli
    protocol = materials.protocol.model_copy(update={"stimuli": stimuli.digest()})
    standard, drawn = registry().suite().standards.get(task.name), None
    if standard and protocol.has_default_pool and _is_nearly(standard, protocol, stimuli):
        protocol, drawn = protocol.model_copy(update={"stimuli": standard.stimuli}), protocol.stimuli
    materials = replace(materials, protocol=protocol, pool=lambda: stimuli, drawn=drawn)
    return materials.under_budget(protocol.budget) if protocol.budget else materials


def is_undrawn(task: Task, plan: Plan) -> bool:
    """Return whether the task draws a pool that would be cached, and is not yet."""
    key = pool_key(task, _planned(task, plan).settings)
    return key is not None and not (plan.stimuli or task.data or archive_path("stimuli", key).exists())


def _planned(task: Task, plan: Plan, humans: HumanData | None = None) -> Materials:
    """Return the materials before the pool is made, when their protocol does not yet have its hash."""
    options = {key: value for key, value in sorted(plan.options.items()) if value in task.options.get(key, ())[1:]}
    protocol = Protocol(
        task_version=str(task.version),
        stimuli="",
        own_stimuli=plan.stimuli is not None,
        human=humans.digest if humans else None,
        data=task.data,
        seed=plan.seed,
        quick=plan.quick and not task.data,  # A folder has no quick subset.
        options=options,
        budget=plan.budget if isinstance(task, ChoiceTask) else None,
    )
    return Materials.named_by(protocol, task, humans)


def _draw(task: Task, settings: Settings) -> Stimuli:
    """Return the task's pool, from the cache if the task says that it depends on nothing out of sight."""
    key = pool_key(task, settings)
    return cached_pool(key, lambda: task.stimuli(settings)) if key else task.stimuli(settings)


def _is_nearly(standard: Standard, protocol: Protocol, stimuli: Stimuli) -> bool:
    """Return whether the pool is the suite's, as another platform's libraries may round it."""
    if protocol.task_version != standard.version or protocol.stimuli == standard.stimuli or not standard.sketch:
        return False
    return sketches.match(stimuli, standard.sketch)
