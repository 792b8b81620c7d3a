"""This module runs a network with plain torch, on any device."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch

from bench.api.arrays import Pixels, Vectors
from bench.api.errors import BenchError
from bench.api.model import Network
from bench.api.progress import say


class Normalised(torch.nn.Module):
    """This module turns uint8 pixels (N x size x size x 3) into one flat vector an image."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.net = network.module
        self.register_buffer("mean", torch.tensor(network.mean, dtype=torch.float32).view(1, -1, 1, 1))
        self.register_buffer("std", torch.tensor(network.std, dtype=torch.float32).view(1, -1, 1, 1))
        self.eval()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        images = pixels.permute(0, 3, 1, 2).contiguous().float() / 255
        return as_vectors(self.net((images - self.mean) / self.std))


def as_vectors(output: object) -> torch.Tensor:
    if not isinstance(output, torch.Tensor):
        raise BenchError(f"The network gives a {type(output).__name__}. Make it return one tensor, N x features.")
    return output.flatten(1) if output.ndim > 2 else output


@contextmanager
def exact_float32() -> Iterator[None]:
    """Turn off TF32 and its kin, which cuDNN uses unless told not to, and put the caller's settings back."""
    backends: Any = torch.backends
    switches = [
        backends.cuda.matmul,
        backends.cudnn.conv,
        backends.cudnn.rnn,
        backends.mkldnn.matmul,
        backends.mkldnn.conv,
    ]
    before = [switch.fp32_precision for switch in switches]
    # torch has older switches too, and raises in any model that reads them while they disagree with the newer ones.
    older = _older_switches()
    try:
        backends.cudnn.allow_tf32 = False
        torch.set_float32_matmul_precision("highest")
        for switch in switches:
            switch.fp32_precision = "ieee"
        yield
    finally:
        backends.cudnn.allow_tf32 = older[0]
        torch.set_float32_matmul_precision(older[1])
        for switch, value in zip(switches, before, strict=True):
            switch.fp32_precision = value


def _older_switches() -> tuple[bool, str]:
    """Return torch's older TF32 switches, or their defaults if the caller has set the newer ones against them."""
    tf32, precision = True, "highest"
    with suppress(RuntimeError):
        tf32 = torch.backends.cudnn.allow_tf32
    with suppress(RuntimeError):
        precision = torch.get_float32_matmul_precision()
    return tf32, precision


class Eager:
    """A call turns pixels into features. Running out of GPU memory halves the batch and goes on."""

    def __init__(self, network: Network, device: str = "cpu", *, precision: str = "float32") -> None:
        self.module = Normalised(network)
        self.device, self.dtype = torch.device(device), getattr(torch, precision)
        self.most: int | None = None

    def __call__(self, pixels: Pixels) -> Vectors:
        while True:
            step = self.most or len(pixels)
            try:
                return np.concatenate([self._forward(pixels[i : i + step]) for i in range(0, len(pixels), step)])
            except RuntimeError as error:
                # MPS raises a plain RuntimeError.
                if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                    raise
                if step == 1:
                    raise BenchError(
                        f"One image does not fit in the memory of {self.device}. Try --device cpu."
                    ) from None
            self.most = step // 2
            torch.cuda.empty_cache()
            say(f"Out of memory on {self.device}: going on with batches of {self.most}.")

    def _forward(self, pixels: Pixels) -> Vectors:
        lowered = self.dtype != torch.float32
        if self.module.mean.device.type != self.device.type:
            self.module.to(self.device)
        autocast = torch.autocast(self.device.type, self.dtype if lowered else None, enabled=lowered)
        with torch.no_grad(), exact_float32(), autocast:
            features: Vectors = self.module(torch.tensor(pixels, device=self.device)).float().cpu().numpy()
        return features
