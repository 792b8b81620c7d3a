"""A model may be given as a spec or as a live object, and a plugin may build on another's model."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from bench.api.arrays import Vectors
from bench.api.errors import UsageError
from bench.api.model import Model
from bench.api.stimuli import Stimuli
from bench.api.subject import Subject
from bench.encoding.features import Features
from bench.encoding.loading import live_model
from bench.encoding.options import DEFAULT, EncodingOptions
from bench.engine.registry import registry
from bench.engine.wanted import Wanted, checked, each_seed


def resolve(spec: str) -> Sequence[Model]:
    """Return the models that a spec of one seed stands for, for a plugin that builds on another's model."""
    return registry().models(spec)


def embed(model: Model, stimuli: Stimuli, device: str = "auto") -> Vectors:
    """Return the default features of a `Model`, such as `resolve(spec)[0]`, with a row for each image of any pool."""
    if not isinstance(model, Model):
        raise UsageError(f"`embed` takes a Model, such as bench.resolve(spec)[0], not a {type(model).__name__}.")
    features = Features(model, EncodingOptions(device=device), adopt=registry().adopt)
    return features.of(stimuli, f"embedding with {model.name}")[DEFAULT]


def wanted_models(
    model: Any, *, name: str | Sequence[str] | None, recipe: str | None, run: str | int | None, epoch: int | None
) -> list[Wanted]:
    """Return the models of a call to `bench.run`, each with its name."""
    models = model if isinstance(model, list | tuple) else [model]
    names = [name or None] * len(models) if name is None or isinstance(name, str) else list(name)
    if len(names) != len(models):
        raise UsageError(
            f"There are {len(models)} model(s) and {len(names)} name(s). Give one --name for each --model."
        )
    if (run, epoch) != (None, None) and len(models) > 1:
        raise UsageError("`run` and `epoch` describe one model, so give one model in each call.")
    if (run, epoch) != (None, None) and isinstance(models[0], str):
        raise UsageError("`run` and `epoch` are for live models. A spec has its own, as in resnet50@ep45#seed=1.")
    wanted = []
    for one, its_name in zip(models, names, strict=True):
        if isinstance(one, str):
            wanted += each_seed(one, its_name, recipe)
        else:
            wanted.append(Wanted(_in_training(_as_model(one, its_name), its_name or recipe, run, epoch), recipe=recipe))
    return checked(wanted)


def _as_model(thing: Any, name: str | None) -> Model:
    if isinstance(thing, Model):
        return thing.renamed(name) if name else thing
    if isinstance(thing, Subject):
        return Model(name or type(thing).__name__, lambda: thing, has_embeddings=False)
    return live_model(thing, name)


def _in_training(model: Model, name: str | None, run: str | int | None, epoch: int | None) -> Model:
    """Return a live model as one run of a recipe, and as one epoch of that run."""
    if epoch is not None and (not isinstance(epoch, Integral) or epoch < 0):
        raise UsageError(f"`epoch` is a whole number from 0, where 0 is the untrained net, and not {epoch!r}.")
    if run is None and epoch is None:
        return model
    series, label = (name or model.name) + ("" if run is None else f"#run={run}"), None if run is None else str(run)
    if epoch is None:
        return replace(model, name=series, run=label)
    return replace(model, name=f"{series}@ep{epoch}", series=series, epoch=int(epoch), run=label)
