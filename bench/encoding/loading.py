"""From whatever a model's `load` gives to a backend."""

import sys
from dataclasses import replace
from typing import Any

from bench.api.errors import BenchError, UsageError
from bench.api.model import Encoder, Model, Network
from bench.api.subject import Subject
from bench.encoding.backend import Backend, Runtime
from bench.encoding.options import EncodingOptions
from bench.encoding.probes import observe


def _is_module(thing: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def load_backend(model: Model, options: EncodingOptions) -> Backend:
    loaded: Any = model.load()
    if isinstance(loaded, Network) or _is_module(loaded):
        from bench.encoding.torch_backend import torch_backend

        return torch_backend(loaded, options)
    if isinstance(loaded, Subject):
        raise BenchError("The model's `load` gives a Subject, so give the Model `has_embeddings=False`.")
    if not isinstance(loaded, Encoder):
        if not callable(loaded):
            raise BenchError(
                f"The model's `load` gives a {type(loaded).__name__}. "
                "Return a bench.Network, a torch module, a bench.Encoder or a function of images."
            )
        loaded = Encoder(loaded)
    if options.layer is not None or options.precision != "float32":
        raise BenchError("This model is a plain function: it has no --layer and no --precision.")
    size, runtime = options.size or loaded.size, Runtime("function", loaded.embed, options.batch or 32)
    behaviour = observe(loaded.embed, size)
    return Backend(size=size, default_size=size == loaded.size, behaviour=behaviour, runtime=lambda _: runtime)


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
        module, *layers = private_copy(torch.nn.ModuleList([thing.module, *(thing.layers or {}).values()])).children()
        return replace(thing, module=module, layers=thing.layers and dict(zip(thing.layers, layers, strict=True)))

    return Model(name or str(getattr(inner, "__name__", type(inner).__name__)), load)
