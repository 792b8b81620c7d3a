"""From whatever a model's `load` gives to a backend."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bench.api.errors import BenchError, UsageError
from bench.api.model import Encoder, Model, Network
from bench.api.subject import Subject
from bench.encoding.backend import Backend, Readout, Runtime
from bench.encoding.options import DEFAULT, EncodingOptions
from bench.encoding.probes import observe

Adopt = Callable[[Any], Network | None]
"""Asks the plugins whether a bare module is of a library that they know."""


def _is_module(thing: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def _load(model: Model, size: int | None, adopt: Adopt | None) -> Network | Encoder:
    loaded: Any = model.load()
    if _is_module(loaded):
        from bench.encoding import bare_modules

        return (adopt and adopt(loaded)) or bare_modules.adopt(loaded, size)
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


def load_backend(model: Model, options: EncodingOptions, adopt: Adopt | None = None) -> Backend:
    loaded = _load(model, options.size, adopt)
    if isinstance(loaded, Network):
        from bench.encoding.torch_backend import torch_backend

        return torch_backend(loaded, options)
    if options.inner or options.precision != "float32":
        raise BenchError("This model is a plain function: it has no --layer and no --precision.")
    size, runtime = options.size or loaded.size, Runtime("function", loaded.embed, options.batch or 32)
    readouts = {DEFAULT: Readout(columns=slice(None), behaviour=observe(loaded.embed, size)[0])}
    return Backend(size=size, default_size=size == loaded.size, readouts=readouts, runtime=lambda _: runtime)


def layer_names(model: Model, adopt: Adopt) -> list[str]:
    """What `--layer all` reads."""
    if not model.has_embeddings or not isinstance(loaded := _load(model, None, adopt), Network):
        return []
    from bench.encoding.layers import listed_layers
    from bench.encoding.networks import at_size

    return listed_layers(at_size(loaded, None))


def live_model(thing: Any, name: str | None) -> Model:
    """A caller's module, network, encoder or function as a model. A module is scored as a copy."""
    inner = thing.module if isinstance(thing, Network) else thing.embed if isinstance(thing, Encoder) else thing
    if not callable(inner):
        raise UsageError(f"A {type(thing).__name__} is not a model. Give a spec, a torch module or a function.")

    def load() -> Any:
        if not _is_module(inner) or isinstance(thing, Encoder):
            return thing
        import torch

        from bench.encoding.networks import private_copy

        if not isinstance(thing, Network):
            return private_copy(thing)
        # One copy of everything, so that the layers still lie within the module.
        inner_layers = [*(thing.layers or {}).values(), *(thing.parts or {}).values()]
        copies = iter(private_copy(torch.nn.ModuleList([thing.module, *inner_layers])))  # type: ignore[call-overload]
        module = next(copies)
        layers, parts = (named and {key: next(copies) for key in named} for named in (thing.layers, thing.parts))
        return replace(thing, module=module, layers=layers, parts=parts)

    return Model(name or str(getattr(inner, "__name__", type(inner).__name__)), load)
