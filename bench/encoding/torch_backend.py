"""A torch network as a backend: which device and which runtime computes its features."""

import re

import numpy as np
import torch

from bench.api.arrays import Pixels
from bench.api.devices import pick_device
from bench.api.errors import explain
from bench.api.model import DEFAULT_SIZE, Network
from bench.api.progress import say
from bench.api.torch_state import one_thread
from bench.encoding import networks
from bench.encoding.backend import Backend, Runtime
from bench.encoding.bare_modules import adopt
from bench.encoding.eager import Eager
from bench.encoding.options import EncodingOptions
from bench.encoding.probes import Behaviour, observe, vectors


def torch_backend(loaded: Network | torch.nn.Module, options: EncodingOptions) -> Backend:
    whole = loaded if isinstance(loaded, Network) else adopt(loaded, options.size)
    network = networks.configure(whole, options.layer, options.size)
    with one_thread():  # So that the probes' last bits are the same in a serial run and in a sweep's worker.
        behaviour = observe(Eager(network), network.size)
    return Backend(
        size=network.size,
        default_size=network.size == whole.size,
        behaviour=behaviour,
        runtime=_RuntimeChooser(network, options, behaviour),
        weights=networks.weights_digest(network.module),
        structure=re.sub(r"0x[0-9a-fA-F]+", "", repr(network.module)),
        sources=tuple(networks.source_files(network.module)),
        mean=tuple(map(float, network.mean)),
        std=tuple(map(float, network.std)),
        layers=tuple(networks.layers_of(whole)),
        details=network.details,
    )


class _RuntimeChooser:
    def __init__(self, network: Network, options: EncodingOptions, behaviour: Behaviour) -> None:
        device = pick_device(options.device)
        on_cpu = torch.device(device).type == "cpu"
        # A CPU is fastest while a batch's activations fit its cache: about one 224 px image a core.
        per_core = int(np.clip((DEFAULT_SIZE / network.size) ** 2, 1, 16))
        self.batch = options.batch or per_core
        self.exact = Eager(network, device, precision=options.precision)
        self.eager = Runtime(f"torch on {device}", self.exact, options.batch or per_core * (4 if on_cpu else 128))
        self.may_export = on_cpu and options.precision == "float32" and not (options.eager or behaviour.random)
        self.fast: Runtime | None = None

    def __call__(self, stimuli: Pixels) -> Runtime:
        if not self.may_export:
            return self.eager
        exact = vectors(self.exact, stimuli)
        try:
            from bench.encoding.fast import Exported, agrees

            if self.fast is None:
                example = np.resize(stimuli, (self.batch, *stimuli.shape[1:]))
                exported = Exported(self.exact.module, example)
                self.fast = Runtime("onnxruntime on cpu", exported, self.batch, lanes=torch.get_num_threads())
            if agrees(vectors(self.fast.embed, stimuli), exact):
                return self.fast
            reason = "the exported network gives other features"
        except Exception as error:
            reason = explain(error).partition("\n")[0][:160]
        self.may_export, self.fast = False, None
        say(f"This model runs in plain torch, which is slower ({reason}).")
        return self.eager
