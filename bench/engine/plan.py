"""A plan holds a run's options, in three groups: the people, the set-up and the protocol."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.api.abilities import ReadsHuman, ReadsStimuli
from bench.api.errors import UsageError, nearest
from bench.api.task import Task
from bench.encoding.options import EncodingOptions
from bench.folder.study import Study
from bench.humans.options import PeopleOptions
from bench.kit.styles import STYLES
from bench.tasks.choice import ChoiceTask


@dataclass(frozen=True, kw_only=True)
class ProtocolOptions:
    """These options say which pictures and trials a task deals."""

    seed: int = 0
    quick: bool = False
    budget: int | None = None
    styles: tuple[str | None, ...] = (None,)
    """None stands for the pictures as the task draws them."""
    stimuli: Path | None = None
    options: Mapping[str, str] = field(default_factory=dict)

    def check(self, tasks: Sequence[Task]) -> None:
        """Refuse options that are wrong, or that these tasks do not take."""
        if self.seed < 0:
            raise UsageError("--seed must be 0 or more.")
        if self.budget is not None and self.budget < 1:
            raise UsageError("--budget must be 1 or more.")
        if self.budget and not any(isinstance(task, ChoiceTask) for task in tasks):
            raise UsageError(f"--budget counts trials, and {tasks[0].name} has none: it measures embeddings.")
        if self.stimuli and len(tasks) > 1:
            raise UsageError("--stimuli and --human need exactly one task.")
        if self.stimuli and not isinstance(tasks[0], ReadsStimuli):
            raise UsageError(f"The task {tasks[0].name} does not take --stimuli.")
        if self.stimuli and not self.stimuli.is_dir():
            raise UsageError(f"--stimuli {self.stimuli} is not a folder.")
        for key, value in self.options.items():
            takers = [task.options[key] for task in tasks if key in task.options]
            if not takers:
                known = [name for task in tasks for name in task.options]
                raise UsageError(f"None of these tasks has an option '{key}'.{nearest(key, known)}")
            if bad := [values for values in takers if value not in values]:
                raise UsageError(f"--option {key} is one of {', '.join(bad[0])}, not '{value}'.")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A plan has the options of `bench run`, apart from the models, the tasks and where the work is done."""

    people: PeopleOptions = field(default_factory=PeopleOptions)
    setup: EncodingOptions = field(default_factory=EncodingOptions)
    protocol: ProtocolOptions = field(default_factory=ProtocolOptions)
    out: Path | None = None
    force: bool = False
    writes_trials: bool = False
    named: frozenset[str] = frozenset()
    """These tasks were asked for one by one, and not as `all`. A model may skip the others."""

    def check(self, tasks: Sequence[Task]) -> None:
        """Refuse a wrong call before any work is done."""
        if not tasks:
            raise UsageError("There is no task to run.")
        check_people(self.people, tasks)
        self.protocol.check(tasks)
        self.setup.check()
        if self.out and any(path.is_file() for path in (self.out, *self.out.parents)):
            raise UsageError(f"--out {self.out} must be a folder, but a file is in the way.")


def check_people(people: PeopleOptions, tasks: Sequence[Task]) -> None:
    """Refuse options for people that these tasks do not take."""
    task = tasks[0]
    if people.human and len(tasks) > 1:
        raise UsageError("--stimuli and --human need exactly one task.")
    if people.human and not (task.human_tables() or isinstance(task, ReadsHuman)):
        raise UsageError(f"The task {task.name} does not take --human.")
    if people and len(tasks) > 1 and not all(isinstance(one, Study) for one in tasks):
        raise UsageError("--reference and --keep choose among one task's people, and so need exactly one task.")
    if people.declared.reference and not (task.reference or isinstance(task, Study)):
        raise UsageError(f"The headline of {task.name} is against no people, so it takes no --reference.")
    if people.human and not people.human.exists():
        raise UsageError(f"--human {people.human} is not a file or a folder.")


def styles_of(asked: str | Iterable[str | None] | None) -> tuple[str | None, ...]:
    """Return the styles in one name or several, with None for the original. `all` is the original and every other."""
    names = [asked] if asked is None or isinstance(asked, str) else list(asked) or [None]
    if unknown := [name for name in names if name not in (None, "all", "original", *STYLES)]:
        raise UsageError(f"--style is one of {', '.join(STYLES)}, original and all, not '{unknown[0]}'.")
    return (None, *STYLES) if "all" in names else tuple(dict.fromkeys(None if n == "original" else n for n in names))
