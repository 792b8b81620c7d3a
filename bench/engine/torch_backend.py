"""A torch network as a backend: which device and which path computes its features."""

import re

import numpy as np
import torch
from numpy.typing import NDArray

from bench.api.devices import pick_device
from bench.api.errors import explain
from bench.api.model import DEFAULT_SIZE, Network
from bench.api.progress import say
from bench.engine import networks
from bench.engine.backends import Backend, Compute, Route
from bench.engine.eager import Eager
from bench.engine.probes import Behaviour, observe, vectors


def torch_backend(loaded: Network | torch.nn.Module, compute: Compute) -> Backend:
    whole = loaded if isinstance(loaded, Network) else networks.adopt(loaded)
    network = networks.configure(whole, compute.layer, compute.size)
    threads = torch.get_num_threads()
    try:
        # On one thread, the probes' last bits are the same in a serial run and in a sweep's worker.
        torch.set_num_threads(1)
        behaviour = observe(Eager(network), network.size)
    finally:
        torch.set_num_threads(threads)
    return Backend(
        size=network.size,
        default_size=network.size == whole.size,
        behaviour=behaviour,
        route=_Router(network, compute, behaviour),
        weights=networks.weights_digest(network.module),
        structure=re.sub(r"0x[0-9a-fA-F]+", "", repr(network.module)),
        sources=tuple(networks.source_files(network.module)),
        mean=tuple(map(float, network.mean)),
        std=tuple(map(float, network.std)),
        layers=tuple(networks.layers_of(whole)),
        details=network.details,
    )


class _Router:
    def __init__(self, network: Network, compute: Compute, behaviour: Behaviour) -> None:
        device = pick_device(compute.device)
        on_cpu = torch.device(device).type == "cpu"
        # A CPU is fastest while a batch's activations fit its cache: about one 224 px image a core.
        per_core = int(np.clip((DEFAULT_SIZE / network.size) ** 2, 1, 16))
        self.batch = compute.batch or per_core
        self.exact = Eager(network, device, compute.precision)
        self.eager = Route(f"torch on {device}", self.exact, compute.batch or per_core * (4 if on_cpu else 128))
        self.may_export = on_cpu and compute.precision == "float32" and not (compute.eager or behaviour.random)
        self.fast: Route | None = None

    def __call__(self, stimuli: NDArray[np.uint8]) -> Route:
        if not self.may_export:
            return self.eager
        exact = vectors(self.exact, stimuli)
        try:
            from bench.engine.fast import Exported, agrees

            if self.fast is None:
                example = np.resize(stimuli, (self.batch, *stimuli.shape[1:]))
                exported = Exported(self.exact.module, example)
                self.fast = Route("onnxruntime on cpu", exported, self.batch, torch.get_num_threads())
            if agrees(vectors(self.fast.embed, stimuli), exact):
                return self.fast
            reason = "the exported network gives other features"
        except Exception as error:
            reason = explain(error).partition("\n")[0][:160]
        self.may_export, self.fast = False, None
        say(f"This model runs in plain torch, which is slower ({reason}).")
        return self.eager
