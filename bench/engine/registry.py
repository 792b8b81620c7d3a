"""The registry finds plugins, and looks up their tasks, models and trainers by name."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

import pluggy

from bench.api.declarations import Declarations
from bench.api.errors import PLUGIN_FAULTS, UnknownModel, UsageError, explain, nearest
from bench.api.files import folder_name
from bench.api.hooks import Hooks, Suite, Trainer
from bench.api.model import Model, ModelFamily, Network
from bench.api.progress import warn
from bench.api.spec import Spec, numbers_in
from bench.api.task import Task

T = TypeVar("T")
HOOKS: dict[str, tuple[type, ...]] = {
    "bench_models": (Model, ModelFamily),
    "bench_tasks": (Task, Suite),
    "bench_trainers": (Trainer,),
}


class Plugin:
    """A plugin's hook is called when what it gives is first asked for, so that listing models imports no task."""

    def __init__(self, name: str, load: Callable[[], object], origin: str = "") -> None:
        self.name, self.load, self.origin = name, load, origin
        self.error: str | None = None
        self._items: dict[str, list[object]] = {}

    def __str__(self) -> str:
        return f"'{self.name}' ({self.origin})" if self.origin else f"'{self.name}'"

    def items(self, hook: str) -> list[object]:
        """Return what one hook gives. A plugin that fails is named in a warning, and gives nothing more."""
        if hook not in self._items and self.error is None:
            try:
                self._items[hook] = _call(self._manager, hook)
            except PLUGIN_FAULTS as error:
                self.error = explain(error)
                warn(f"the plugin {self} is skipped: {self.error}")
        return self._items.get(hook, [])

    @cached_property
    def _manager(self) -> pluggy.PluginManager:
        manager = pluggy.PluginManager("bench")
        manager.add_hookspecs(Hooks)
        manager.register(self.load())
        manager.check_pending()
        if not any(getattr(manager.hook, hook).get_hookimpls() for hook in HOOKS):
            raise ValueError("it implements no hook. Is @bench.hookimpl missing?")
        return manager


@dataclass
class Registry:
    plugins: list[Plugin]

    def provided(self, kind: Any) -> list[tuple[Plugin, Any]]:
        """Return everything of one class that plugins provide, each with its plugin."""
        (hook,) = (name for name, kinds in HOOKS.items() if kind in kinds)
        return [(plugin, item) for plugin in self.plugins for item in plugin.items(hook) if isinstance(item, kind)]

    def has(self, task: Task) -> bool:
        """Return whether this very task is installed, so that another process finds it by its name."""
        return any(installed is task for _, installed in self.provided(Task))

    def suite(self) -> Suite:
        suites = self.provided(Suite)
        return _only("the suite", suites) if suites else Suite(())

    def result_folders(self, yours: str | Path | None, *, published: bool = True) -> list[Path]:
        """Return the published folder and then the user's. Their usual one need not exist, but a named one must."""
        if yours is not None and not Path(yours).is_dir():
            raise UsageError(f"There are no results in {yours}, which is not a folder.")
        board = self.suite().published if published else None
        return [*([board] if board else []), Path("results" if yours is None else yours)]

    def task_names(self) -> list[str]:
        """Return the suite's tasks in its order, and then the others."""
        names = {task.name for _, task in self.provided(Task)}
        first = [name for name in self.suite().tasks if name in names]
        return first + sorted(names - set(first))

    def folder(self, text: str) -> Path | None:
        """Return the folder that `--task` names, or None if it names an installed task, or nothing."""
        path = Path(text).expanduser()
        is_path = any(sign in text for sign in "/\\") or text in (".", "..") or (path / "task.toml").is_file()
        return path if is_path and text not in (*self.task_names(), "all") else None

    def task_name(self, text: str) -> str:
        """Return the name under which the results of a task or a folder are stored, without reading the folder."""
        return folder_name(folder) if (folder := self.folder(text)) else text

    def task(self, name: str, declared: Declarations | None = None) -> Task:
        """Return an installed task, or read the one in a folder."""
        if folder := self.folder(name):
            from bench.folder.reading import read_folder

            if self.task_name(name) in (*self.task_names(), "all", "overall"):
                raise UsageError(f"A folder's task is named after it, and {self.task_name(name)} is taken. Rename it.")
            return read_folder(folder, declared or Declarations())
        claims: list[tuple[Plugin, Task]] = [claim for claim in self.provided(Task) if claim[1].name == name]
        if not claims:
            known = self.task_names()
            raise UsageError(
                f"There is no task '{name}'.{nearest(name, known)} The tasks: {', '.join(known)}, all, or a folder."
            )
        return _only(f"the task '{name}'", claims)

    def model_names(self) -> list[str]:
        names = [model.name for _, model in self.provided(Model)]
        for _, family in self.provided(ModelFamily):
            with suppress(*PLUGIN_FAULTS):  # A broken family is reported when it is asked to claim a spec.
                names += family.names()
        return names

    def models(self, text: str) -> Sequence[Model]:
        """Return the models that a spec stands for."""
        owner = self._owner(text)
        return [owner] if isinstance(owner, Model) else list(owner.resolve(Spec.parse(text)))

    def seeds(self, text: str) -> Sequence[int] | None:
        """Return the seeds that `#seed=0-4` or `#seed=all` stands for, or None if the spec names a single run."""
        spec = Spec.parse(text)
        if (asked := spec.parameters.get("seed", "0")).isdecimal():
            return None
        if asked != "all":
            return numbers_in(asked, "#seed")
        owner = self._owner(text)
        if isinstance(owner, ModelFamily) and (seeds := owner.seeds(spec)):
            return seeds
        raise UnknownModel(f"{spec.base} can have any seed, so #seed=all names none. Give a range, such as #seed=0-4.")

    def adopt(self, module: Any) -> Network | None:
        """Return a bare torch module as a network, if a plugin knows its library."""
        return next(filter(None, (family.adopt(module) for _, family in self.provided(ModelFamily))), None)

    def is_ready(self, text: str) -> bool:
        """Return False if resolving the spec would train a net."""
        owner = self._owner(text)
        try:
            return isinstance(owner, Model) or owner.is_ready(Spec.parse(text))
        except UsageError:
            raise
        except PLUGIN_FAULTS:
            return True  # Resolving it will then fail its pairings, with the cause.

    def _owner(self, text: str) -> Model | ModelFamily:
        spec = Spec.parse(text)
        claims: list[tuple[Plugin, Model | ModelFamily]]
        claims = [claim for claim in self.provided(Model) if claim[1].name == text.strip()]
        claims += [claim for claim in self.provided(ModelFamily) if _claims(*claim, spec)]
        if not claims:
            known = self.model_names()
            if spec.base in known and (spec.epochs or spec.parameters):
                suffix = "@ep" if spec.epochs else "#key=value"
                raise UnknownModel(f"{spec.base} is a single model: it takes no {suffix}.")
            raise UnknownModel(f"There is no model '{text}'.{nearest(text, known)} See `bench list models`.")
        owner: Model | ModelFamily = _only(f"the model '{text}'", claims)
        if isinstance(owner, Model):
            return owner
        if unknown := sorted(spec.parameters.keys() - set(owner.parameters)):
            takes = f" It takes {', '.join(f'#{key}' for key in owner.parameters)}." if owner.parameters else ""
            raise UsageError(f"{spec.base} takes no #{unknown[0]}.{takes}")
        return owner

    def trainer(self, name: str) -> Trainer:
        claims: list[tuple[Plugin, Trainer]] = [claim for claim in self.provided(Trainer) if name in claim[1].names()]
        if not claims:
            known = sorted(name for _, trainer in self.provided(Trainer) for name in trainer.names())
            raise UsageError(f"Nothing called '{name}' can be trained.{nearest(name, known)}")
        return _only(f"the training of '{name}'", claims)


def _call(manager: pluggy.PluginManager, hook: str) -> list[object]:
    """Return what one hook of one plugin gives, after checking it."""
    kinds, items = HOOKS[hook], []
    for answer in getattr(manager.hook, hook)():
        for item in [answer] if isinstance(answer, kinds) else answer:
            if not isinstance(item, kinds):
                raise TypeError(f"{hook} must give {' or '.join(k.__name__ for k in kinds)} objects, not {item!r}")
            if isinstance(item, Task) and item.headline not in item.measures:
                raise ValueError(f"the headline of the task '{item.name}' is not among its measures")
            if isinstance(item, Task | Model) and not (isinstance(item.name, str) and item.name):
                raise ValueError(f"{hook} gave something without a name")
            items.append(item)
    return items


def _claims(plugin: Plugin, family: ModelFamily, spec: Spec) -> bool:
    try:
        return family.claims(spec)
    except PLUGIN_FAULTS as error:
        warn(f"the plugin {plugin} is skipped: {explain(error)}")
        return False


def _only(what: str, claims: Sequence[tuple[Plugin, T]]) -> T:
    if len(claims) > 1:
        raise UsageError(f"The plugins {claims[0][0]} and {claims[1][0]} both claim {what}. Rename or remove one.")
    return claims[0][1]


@cache
def registry() -> Registry:
    """Return the registry of the installed plugins. pluggy's own loader would stop at the first broken one."""
    points = sorted(entry_points(group="bench"), key=lambda point: (point.name, point.value))
    return Registry([Plugin(p.name, p.load, f"{p.dist.name} {p.dist.version}" if p.dist else "") for p in points])
