"""This module identifies each layer's features in a torch network, and chooses the runtime that computes them."""

import hashlib
import inspect
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from weakref import WeakSet

import numpy as np
import torch

from bench.api.arrays import Pixels
from bench.api.errors import BenchError, explain
from bench.api.files import digest, file_digest
from bench.api.model import DEFAULT_SIZE, Network
from bench.api.progress import say
from bench.encoding.backend import Backend, FeatureRecord, Runtime
from bench.encoding.eager import Eager
from bench.encoding.layers import choose_layers
from bench.encoding.one_pass import SideBySide
from bench.encoding.options import DEFAULT, EncodingOptions
from bench.encoding.pooling import POOLING, Pool, describe_output
from bench.encoding.probes import any_vectors, by_layer, observe
from bench.kit.devices import pick_device
from bench.kit.torch_state import one_thread

MOST_VALUES = 16_000_000
"""One image may give so many values over all layers. The probes alone would otherwise take gigabytes."""


def torch_backend(network: Network, options: EncodingOptions) -> Backend:
    size = options.size or network.size
    default_size = size == network.size
    if not default_size:
        rebuilt = network.at_size(size) if network.at_size else network
        network = replace(rebuilt, size=size, details={**network.details, **rebuilt.details})
    network.module.cpu().float().eval()
    layers = choose_layers(network, options.layers, options.pool) if options.inner else {}
    widths = [layer.width for layer in layers.values()]
    if sum(widths) > MOST_VALUES:
        raise BenchError(
            f"These layers give {sum(widths):,} values an image, and at most {MOST_VALUES:,} fit. "
            "Name fewer layers, or use a smaller --size or --pool mean."
        )
    running = replace(network, module=SideBySide(layers)) if layers else network
    with one_thread():  # So that the probes' last bits are the same in a serial run and in a sweep's worker.
        behaviours = observe(Eager(running), size, widths)
    weights, shared, hash_file = _weights_digest(network.module), _tensors(network.module), cache(file_digest)
    records = {}
    for name, behaviour in zip(layers or [DEFAULT], behaviours, strict=True):
        inner = None if name == DEFAULT else layers[name]
        module = torch.nn.Sequential(inner.module, inner.pool) if inner else network.module
        structure = re.sub(r"0x[0-9a-fA-F]+", "", repr(module))
        sources = {file: hash_file(file) for file in _source_files(module)}
        # A model's layers share its hash, unless one has weights that the default features do not use.
        shares_weights = not inner or _tensors(module) <= shared
        features = inner.pool.describe(name) if inner else describe_output(module)
        records[name] = record = FeatureRecord(
            **dict(behaviour),
            weights=weights if shares_weights else digest(weights, _weights_digest(module)),
            size=size,
            default_size=default_size,
            structure=digest(structure),
            sources=sources,
            parameters=sum(parameter.numel() for parameter in network.module.parameters()),
            mean=tuple(map(float, network.mean)),
            std=tuple(map(float, network.std)),
            details={**network.details, **({"features": features} if features else {})},
            depth=inner.depth if inner else None,
        )
        code = [POOLING if file == inspect.getfile(Pool) else source for file, source in sources.items()]
        record.allow_caching(digest(structure, sorted(code)), name, options.precision)
    # Built on first use, so that a process which only describes the model takes no memory on a GPU.
    chooser = cache(lambda: _RuntimeChooser(running, options, list(records.values())))
    return Backend(size, records, lambda stimuli: chooser()(stimuli), WeakSet(network.module.modules()))


def _tensors(module: torch.nn.Module) -> set[int]:
    return set(map(id, module.state_dict(keep_vars=True).values()))


def _weights_digest(module: torch.nn.Module) -> str:
    """Return a hash of the weights in the module's order. Names are left out, so a wrapper's prefix does not count."""
    total = hashlib.sha256()
    for name, value in module.state_dict().items():
        if isinstance(value, torch.Tensor) and not name.endswith("num_batches_tracked"):
            total.update(str(tuple(value.shape)).encode())
            total.update(value.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return total.hexdigest()


def _source_files(module: torch.nn.Module) -> list[str]:
    """Return the files that define the module's classes."""
    files = set()
    for kind in {base for part in module.modules() for base in type(part).__mro__}:
        with suppress(TypeError, OSError):
            files.add(inspect.getfile(kind))
    return sorted(file for file in files if Path(file).is_file())


class _RuntimeChooser:
    def __init__(self, network: Network, options: EncodingOptions, records: Sequence[FeatureRecord]) -> None:
        device = pick_device(options.device)
        on_cpu = torch.device(device).type == "cpu"
        # A CPU is fastest while a batch's activations fit its cache: about one 224 px image a core.
        per_core = int(np.clip((DEFAULT_SIZE / network.size) ** 2, 1, 16))
        self.batch, self.widths = options.batch or per_core, [record.width for record in records]
        self.exact = Eager(network, device, precision=options.precision)
        self.eager = Runtime(f"torch on {device}", self.exact, options.batch or per_core * (4 if on_cpu else 128))
        random = any(record.random for record in records)
        self.may_export = on_cpu and options.precision == "float32" and not (options.eager or random)
        self.fast: Runtime | None = None

    def __call__(self, stimuli: Pixels) -> Runtime:
        if not self.may_export:
            return self.eager
        exact = any_vectors(self.exact, stimuli)
        try:
            from bench.encoding.fast import Exported, agrees

            if self.fast is None:
                example = np.resize(stimuli, (self.batch, *stimuli.shape[1:]))
                exported = Exported(self.exact.module, example)
                self.fast = Runtime("onnxruntime on cpu", exported, self.batch, lanes=torch.get_num_threads())
            fast = any_vectors(self.fast.embed, stimuli)
            layers = zip(by_layer(fast, self.widths), by_layer(exact, self.widths), strict=True)
            if all(agrees(quick, true) for quick, true in layers if np.isfinite(true).all()):
                return self.fast
            reason = "the exported network gives other features"
        except Exception as error:
            reason = explain(error).partition("\n")[0][:160]
        self.may_export, self.fast = False, None
        say(f"This model runs in plain torch, which is slower ({reason}).")
        return self.eager
