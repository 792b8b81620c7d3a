"""A plan holds what a run was asked to do."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from bench.api.choice import ChoiceTask
from bench.api.errors import UsageError, nearest
from bench.api.task import Task
from bench.encoding.options import EncodingOptions, layers_of
from bench.engine.registry import registry
from bench.kit.declarations import Declarations
from bench.kit.progress import say
from bench.kit.styles import STYLES
from bench.store.recipes import SEED


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A plan has the options of `bench run`, apart from the tasks themselves and where the work is done."""

    out: Path | None = None
    encoding: EncodingOptions = field(default_factory=EncodingOptions)
    seed: int = 0
    quick: bool = False
    budget: int | None = None
    styles: tuple[str | None, ...] = (None,)
    """None stands for the pictures as the task draws them."""
    stimuli: Path | None = None
    human: Path | None = None
    declared: Declarations = field(default_factory=Declarations)
    options: Mapping[str, str] = field(default_factory=dict)
    force: bool = False
    trials: bool = False
    yes: bool = False
    """Send any number of paid requests without waiting for a yes."""
    named: frozenset[str] = frozenset()
    """These tasks were asked for one by one, and not as `all`."""
    specs: Mapping[str, str | None] = field(default_factory=dict)
    """Each spec names one seed, and may have a name of the user's own."""
    recipe: str | None = None
    """The models are runs of the recipe with this name."""

    @classmethod
    def of(cls, arguments: Mapping[str, Any], **given: Any) -> Self:
        """Return the plan for a function's arguments, which have the names of `bench.run`'s, and any `given` fields."""
        asked = {**arguments, **given}
        asked |= {name: Path(asked[name]) for name in ("out", "stimuli", "human") if asked.get(name) is not None}
        asked["options"] = asked.get("options") or {}
        asked |= {"layers": layers_of(asked.get("layer")), "styles": _styles(asked.get("style"))}
        asked["declared"] = Declarations.of(*map(asked.get, ("columns", "keep", "ignore", "reference")))
        asked["encoding"] = EncodingOptions(**_fields_of(EncodingOptions, asked))
        return cls(**_fields_of(cls, asked))

    def tasks(self, asked: Iterable[str | Task], *, quietly: bool = False) -> list[Task]:
        """Return the tasks for names and folders. Without `--human`, what is declared is about a folder's own table."""
        declared, chosen = Declarations() if self.human else self.declared, dict[str, Task]()
        listed = (name for given in asked for name in (registry().task_names() if given == "all" else [given]))
        for one in dict.fromkeys(listed):
            task = one if isinstance(one, Task) else registry().task(one, declared)
            if chosen.setdefault(task.name, task) is not task:
                raise UsageError(f"Two tasks are called {task.name}. Give each its own name.")
        for note in () if quietly else (note for task in chosen.values() for note in task.notes):
            say(note)
        return list(chosen.values())

    def task(self, asked: str | Task) -> Task:
        """Return the one task of a command that takes no more, and refuse a wrong call."""
        # Asked for one task, the registry refuses `all` as it would any unknown name.
        self.check(tasks := self.tasks([registry().task("all") if asked == "all" else asked]))
        return tasks[0]

    def expected(self, tasks: Iterable[Task]) -> list[Task]:
        """Return the tasks that were named or are the suite's. A model may well skip any other that `all` includes."""
        return [task for task in tasks if task.name in {*self.named, *registry().suite().tasks}]

    def check(self, tasks: Sequence[Task]) -> None:
        """Refuse a wrong call before any work is done."""
        if not tasks:
            raise UsageError("There is no task to run.")
        self._check_files(tasks)
        for key, value in self.options.items():
            takers = [task.options[key] for task in tasks if key in task.options]
            if not takers:
                known = [name for task in tasks for name in task.options]
                raise UsageError(f"None of these tasks has an option '{key}'.{nearest(key, known)}")
            if bad := [values for values in takers if value not in values]:
                raise UsageError(f"--option {key} is one of {', '.join(bad[0])}, not '{value}'.")
        names = [name for name in self.specs.values() if name is not None]
        if not all(name.strip() and name.isprintable() for name in names):
            raise UsageError("--name takes a line of text.")
        if self.recipe is not None and not re.fullmatch(r"[^\s@#]([^@#]*[^\s@#])?", self.recipe):
            raise UsageError("--recipe takes a name without @ or #, which mean an epoch and a seed.")
        if len(set(names)) < len(names):
            raise UsageError("Two models have the same --name. Give each its own.")
        if self.seed < 0:
            raise UsageError("--seed must be 0 or more.")
        if self.budget is not None and self.budget < 1:
            raise UsageError("--budget must be 1 or more.")
        if self.budget and not any(isinstance(task, ChoiceTask) for task in tasks):
            raise UsageError(f"--budget counts trials, and {tasks[0].name} has none: it measures embeddings.")
        self.encoding.check()

    def _check_files(self, tasks: Sequence[Task]) -> None:
        if (self.stimuli or self.human) and len(tasks) > 1:
            raise UsageError("--stimuli and --human need exactly one task.")
        if self.stimuli and not tasks[0].writes("read_stimuli"):
            raise UsageError(f"The task {tasks[0].name} does not take --stimuli.")
        if self.human and not (tasks[0].writes("human_tables") or tasks[0].writes("read_human")):
            raise UsageError(f"The task {tasks[0].name} does not take --human.")
        if self.declared != Declarations() and not self.human and not all(task.data for task in tasks):
            raise UsageError("--reference, --column, --keep and --ignore describe a table of people. Add --human.")
        if self.declared.reference and not (tasks[0].reference or tasks[0].data):
            raise UsageError(f"The headline of {tasks[0].name} is against no people, so it takes no --reference.")
        if self.stimuli and not self.stimuli.is_dir():
            raise UsageError(f"--stimuli {self.stimuli} is not a folder.")
        if self.human and not self.human.exists():
            raise UsageError(f"--human {self.human} is not a file or a folder.")
        if self.out and any(path.is_file() for path in (self.out, *self.out.parents)):
            raise UsageError(f"--out {self.out} must be a folder, but a file is in the way.")


def single_runs(spec: str, name: str | None = None) -> dict[str, str | None]:
    """Return a spec for each seed that the spec asks for, with the user's name for that run."""
    if (seeds := registry().seeds(spec)) is None:
        return {spec: name}
    return {SEED.sub(f"#seed={seed}", spec): f"{name}#seed={seed}" if name and seed else name for seed in seeds}


def _fields_of(kind: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    return {part.name: values[part.name] for part in fields(kind) if part.name in values}


def _styles(asked: str | Iterable[str | None] | None) -> tuple[str | None, ...]:
    """Return the styles in one name or several, with None for the original. `all` is the original and every other."""
    names = [asked] if asked is None or isinstance(asked, str) else list(asked) or [None]
    if unknown := [name for name in names if name not in (None, "all", "original", *STYLES)]:
        raise UsageError(f"--style is one of {', '.join(STYLES)}, original and all, not '{unknown[0]}'.")
    return (None, *STYLES) if "all" in names else tuple(dict.fromkeys(None if n == "original" else n for n in names))
