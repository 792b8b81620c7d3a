"""This module makes a backend of whatever a model's `load` gives."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bench.api.errors import BenchError, UsageError
from bench.api.files import code_of, digest
from bench.api.model import Encoder, Model, Network
from bench.api.subject import Subject
from bench.encoding.backend import Backend, FeatureRecord, Runtime
from bench.encoding.options import DEFAULT, EncodingOptions
from bench.encoding.probes import observe

Adopt = Callable[[Any], Network | None]
"""This asks the plugins whether a bare module is of a library that they know."""


def _is_module(thing: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def _load(model: Model, size: int | None, adopt: Adopt) -> Network | Encoder:
    loaded: Any = model.load()
    if _is_module(loaded):
        from bench.encoding import bare_modules

        return adopt(loaded) or bare_modules.adopt(loaded, size)
    if isinstance(loaded, Subject):
        raise BenchError("The model's `load` gives a Subject, so give the Model `has_embeddings=False`.")
    if isinstance(loaded, Network | Encoder):
        return loaded
    if not callable(loaded):
        raise BenchError(
            f"The model's `load` gives a {type(loaded).__name__}. "
            "Return a bench.Network, a torch module, a bench.Encoder or a function of images."
        )
    return Encoder(loaded)


def load_backend(model: Model, options: EncodingOptions, adopt: Adopt, fingerprint: str | None = None) -> Backend:
    loaded = _load(model, options.size, adopt)
    if isinstance(loaded, Network):
        from bench.encoding.torch_backend import torch_backend

        return torch_backend(loaded, options)
    if options.inner or options.precision != "float32":
        raise BenchError("This model is a plain function: it has no --layer and no --precision.")
    size, runtime = options.size or loaded.size, Runtime("function", loaded.embed, options.batch or 32)
    (behaviour,) = observe(loaded.embed, size)
    # The loader of a caller's function is our own code, which says nothing of the model.
    code = "" if isinstance(model.load, _Live) else code_of(model.load)
    # A function's weights are out of sight, so only a fingerprint makes it safe to cache its features.
    weights = digest(fingerprint) if fingerprint else digest(code, behaviour.signature)
    record = FeatureRecord(**dict(behaviour), weights=weights, size=size, default_size=size == loaded.size, details={})
    if fingerprint:
        record.allow_caching(code, DEFAULT, options.precision)
    return Backend(size, {DEFAULT: record}, lambda _: runtime)


def layer_names(model: Model, adopt: Adopt) -> list[str]:
    """Return the names of the layers that `--layer all` reads."""
    if not model.has_embeddings or not isinstance(loaded := _load(model, None, adopt), Network):
        return []
    from bench.encoding.layers import listed_layers

    loaded.module.cpu().float().eval()
    return listed_layers(loaded)


@dataclass(frozen=True, eq=False)
class _Live:
    """This loads what a caller passed. A module is scored as a copy."""

    thing: Any

    def __call__(self) -> Any:
        if not _is_module(self.thing.module if isinstance(self.thing, Network) else self.thing):
            return self.thing
        from bench.encoding.bare_modules import private_copy, private_network

        return private_network(self.thing) if isinstance(self.thing, Network) else private_copy(self.thing)


def live_model(thing: Any, name: str | None) -> Model:
    """Return a caller's module, network, encoder or function as a model."""
    inner = thing.module if isinstance(thing, Network) else thing.embed if isinstance(thing, Encoder) else thing
    if not callable(inner):
        raise UsageError(f"A {type(thing).__name__} is not a model. Give a spec, a torch module or a function.")
    return Model(name or str(getattr(inner, "__name__", type(inner).__name__)), _Live(thing))
