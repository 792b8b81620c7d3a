"""These are the models of a call, as the user gave them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bench.api.errors import UsageError
from bench.api.model import Model
from bench.engine.registry import registry
from bench.store.recipes import SEED


@dataclass(frozen=True)
class Wanted:
    """This is a live model, or a spec of one seed, with the name and the recipe that the user gave it."""

    given: str | Model
    name: str | None = None
    recipe: str | None = None

    @property
    def spec(self) -> str | None:
        """Return what another process can find the model by. A live model has no spec."""
        return self.given if isinstance(self.given, str) else None

    @property
    def label(self) -> str:
        return self.given if isinstance(self.given, str) else self.given.name

    def models(self) -> list[Model]:
        """Return the models that this stands for, such as each epoch of a series."""
        found = registry().models(self.given) if isinstance(self.given, str) else [self.given]
        named = [model.renamed(self.name) if self.name else model for model in found]
        return [replace(model, recipe=self.recipe or model.recipe) for model in named]


def each_seed(spec: str, name: str | None = None, recipe: str | None = None) -> list[Wanted]:
    """Return a run for each seed that a spec asks for, as `#seed=0-4` asks for five."""
    if (seeds := registry().seeds(spec)) is None:
        return [Wanted(spec, name, recipe)]
    return [
        Wanted(SEED.sub(f"#seed={seed}", spec), f"{name}#seed={seed}" if name and seed else name, recipe)
        for seed in seeds
    ]


def checked(wanted: Sequence[Wanted]) -> list[Wanted]:
    """Return each spec once, and refuse names that could not tell the results apart."""
    runs = list({id(one) if one.spec is None else (one.spec, one.name): one for one in wanted}.values())
    specs = [one.spec for one in runs if one.spec]
    names = [one.name for one in runs if one.name is not None]
    if len(set(specs)) < len(specs):
        raise UsageError("One model is given twice, with two names. Give each --model once.")
    if not all(name.strip() and name.isprintable() for name in names):
        raise UsageError("--name takes a line of text.")
    if len(set(names)) < len(names):
        raise UsageError("Two models have the same --name. Give each its own.")
    if not all(one.recipe is None or re.fullmatch(r"[^\s@#]([^@#]*[^\s@#])?", one.recipe) for one in runs):
        raise UsageError("--recipe takes a name without @ or #, which mean an epoch and a seed.")
    return runs
