"""On a CPU, the network is exported to ONNX Runtime, which is faster, and is trusted once it agrees with torch."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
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


class Exported:
    """A call turns pixels into features, in batches of one fixed size. It uses one core, and calls may overlap."""

    def __init__(self, module: torch.nn.Module, example: Pixels) -> None:
        self.batch = len(example)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        with tempfile.TemporaryDirectory() as folder, torch.no_grad(), warnings.catch_warnings(action="ignore"):
            with _NoValuesInPython():
                module(torch.tensor(example[:1]))
            path = str(Path(folder) / "network.onnx")
            # The tracing exporter takes about a second; the newer one takes many, for every checkpoint.
            with _without_stdout():
                torch.onnx.export(module, (torch.tensor(example),), path, input_names=["pixels"], dynamo=False)
            self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def __call__(self, pixels: Pixels) -> Vectors:
        filled = np.resize(pixels, (-(-len(pixels) // self.batch) * self.batch, *pixels.shape[1:]))
        batches = np.split(filled, len(filled) // self.batch)
        return np.concatenate([self.session.run(None, {"pixels": batch})[0] for batch in batches])[: len(pixels)]


def agrees(fast: Vectors, exact: Vectors) -> bool:
    if fast.shape != exact.shape:
        return False
    return bool((np.abs(fast - exact).max(axis=1) <= TOLERANCE * np.abs(exact).max(axis=1)).all())
