"""The benchmark as Python functions."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.api.errors import BenchError, UsageError
from bench.api.model import Encoder, Model, Network
from bench.api.result import Result
from bench.api.task import Task
from bench.engine.backends import Compute
from bench.engine.features import Features, guarded_rng
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.runner import Entry, Runner, distinct, resolve_specs
from bench.store.results import Failure, Outcome, Results

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from bench.api.stimuli import Stimuli


class PairingsFailed(BenchError):
    """Some pairings failed. The others were scored and saved, and are in `results`."""

    def __init__(self, failures: Sequence[Failure], results: Results) -> None:
        super().__init__("\n".join(f"{each.model} on {each.task}: {each.error}" for each in failures))
        self.failures, self.results = failures, results


def run(
    model: Any,
    tasks: str | Task | Iterable[str | Task] = "all",
    *,
    name: str | None = None,
    out: str | Path | None = None,
    quick: bool = False,
    seed: int = 0,
    layer: str | None = None,
    size: int | None = None,
    device: str = "auto",
    precision: str = "float32",
    batch: int | None = None,
    eager: bool = False,
    stimuli: str | Path | None = None,
    human: str | Path | None = None,
    options: Mapping[str, str] | None = None,
    force: bool = False,
    trials: bool = False,
) -> Results:
    """Score a model, or a list of them, with the options of `bench run`. Results are saved only with `out`.

    A model is a spec, a live `torch.nn.Module` (which is left as it was), a `Network`, an `Encoder`,
    a function of images, or a `Model`. `name` names a live one.
    """
    asked = [tasks] if isinstance(tasks, str | Task) else list(tasks)
    chosen = {t.name: t for each in asked for t in ([each] if isinstance(each, Task) else registry().tasks([each]))}
    paths = [None if path is None else Path(path) for path in (out, stimuli, human)]
    compute = Compute(layer, size, precision, device, batch, eager)
    plan = Plan(paths[0], compute, seed, quick, paths[1], paths[2], options or {}, force, trials)
    todo = list(chosen.values())
    plan.check(todo)
    runner = Runner(plan)
    outcomes: list[Outcome] = []
    with guarded_rng():
        for each in model if isinstance(model, list | tuple) else [model]:
            entries, broken = resolve_specs([each], todo) if isinstance(each, str) else ([_live(each, name)], [])
            outcomes += [*broken, *runner.run(entries, todo)]
    results = Results(each for each in distinct(outcomes) if isinstance(each, Result))
    if failures := [each for each in outcomes if isinstance(each, Failure)]:
        raise PairingsFailed(failures, results)
    return results


def _live(thing: Any, name: str | None) -> Entry:
    if isinstance(thing, Model):
        return Entry("", replace(thing, name=name or thing.name))
    torch = sys.modules.get("torch")
    inner = thing.module if isinstance(thing, Network) else thing.embed if isinstance(thing, Encoder) else thing
    if not callable(inner):
        raise UsageError(f"A {type(thing).__name__} is not a model. Give a spec, a torch module or a function.")

    def load() -> Any:
        if not (torch and isinstance(inner, torch.nn.Module)) or isinstance(thing, Encoder):
            return thing
        from bench.engine.networks import private_copy

        if not isinstance(thing, Network):
            return private_copy(thing)
        module, *layers = private_copy(torch.nn.ModuleList([inner, *(thing.layers or {}).values()])).children()
        return replace(thing, module=module, layers=thing.layers and dict(zip(thing.layers, layers, strict=True)))

    return Entry("", Model(name or str(getattr(inner, "__name__", type(inner).__name__)), load))


def resolve(spec: str) -> Sequence[Model]:
    """The models that a spec stands for, for a plugin that builds on another's model."""
    return registry().models(spec)


def embed(model: Model, stimuli: Stimuli, device: str = "auto") -> NDArray[np.float32]:
    """A model's default features for any pool, through the cache and the fast path."""
    return Features(model, Compute(device=device)).of(stimuli, f"embedding with {model.name}")
