"""On a CPU, the network is exported to ONNX Runtime, which is faster, and is trusted once it agrees with torch."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from torch.overrides import TorchFunctionMode

from bench.api.arrays import Pixels, Vectors

# Importing bench has set ORT_DISABLE_TELEMETRY, which the builds for Windows apps do not read.
onnxruntime.disable_telemetry_events()

TOLERANCE = 1e-4
"""The features may differ from eager float32 by this share of an image's largest one."""
_LEAVES_THE_GRAPH = {"item", "tolist", "numpy", "__array__", "__bool__", "__float__", "__int__", "__index__"}


class _NoValuesInPython(TorchFunctionMode):
    """A trace freezes any branch on a tensor's value, and a check on a few images could miss that."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in _LEAVES_THE_GRAPH:
            raise ValueError("its Python code reads the values of tensors")
        return func(*args, **(kwargs or {}))


@contextmanager
def _without_stdout() -> Iterator[None]:
    """When an export fails, torch's C++ prints the whole graph there, which would spoil `--json`."""
    kept = os.dup(1)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


@torch.no_grad()
def _trace(module: torch.nn.Module, example: Pixels) -> Any:
    """Return the module as an ONNX model without weights. Its inputs are the pixels, and then the weights by name."""
    traced = BytesIO()
    with warnings.catch_warnings(action="ignore"):
        with _NoValuesInPython():
            module(torch.tensor(example[:1]))
        with _without_stdout():
            torch.onnx.export(
                module,
                (torch.tensor(example),),
                traced,  # type: ignore[arg-type]
                input_names=["pixels"],
                dynamo=False,  # The newer exporter takes many seconds, for every checkpoint.
                export_params=False,
                do_constant_folding=False,
                keep_initializers_as_inputs=True,
            )
    return onnx.load_from_string(traced.getvalue())


def _make_constant(graph: Any, module: torch.nn.Module) -> dict[str, Any]:
    """Turn the graph's weights from inputs into constants that are stored elsewhere, and return their values."""
    state, weights = module.state_dict(), {}
    for name in [entry.name for entry in graph.input[1:]]:
        weights[name] = value = onnxruntime.OrtValue.ortvalue_from_numpy(state[name].contiguous().numpy())
        constant = graph.initializer.add(name=name, dims=value.shape(), data_type=value.element_type())
        constant.data_location = onnx.TensorProto.EXTERNAL
        constant.external_data.add(key="location", value="memory")
    del graph.input[1:]
    return weights


class Exported:
    """A call turns pixels into features, in batches of one fixed size. It uses one core, and calls may overlap."""

    def __init__(self, module: torch.nn.Module, example: Pixels) -> None:
        self.batch = len(example)
        model = _trace(module, example)
        # Weights that go by way of a file are copied several times, which takes longer than all the rest.
        self.weights = _make_constant(model.graph, module)  # Kept, since the session's options only point to them.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.add_external_initializers(list(self.weights), list(self.weights.values()))
        providers = ["CPUExecutionProvider"]
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=providers)

    def __call__(self, pixels: Pixels) -> Vectors:
        filled = np.resize(pixels, (-(-len(pixels) // self.batch) * self.batch, *pixels.shape[1:]))
        batches = np.split(filled, len(filled) // self.batch)
        return np.concatenate([self.session.run(None, {"pixels": batch})[0] for batch in batches])[: len(pixels)]


def agrees(fast: Vectors, exact: Vectors) -> bool:
    if fast.shape != exact.shape:
        return False
    return bool((np.abs(fast - exact).max(axis=1) <= TOLERANCE * np.abs(exact).max(axis=1)).all())
