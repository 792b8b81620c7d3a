"""Choosing where and how torch computes."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from bench.api.errors import UsageError
from bench.api.progress import say

if TYPE_CHECKING:
    import torch


def pick_device(name: str) -> str:
    """The torch device for `--device`. `auto` takes CUDA, then MPS, then the CPU."""
    import torch

    if name == "auto":
        if gpus := usable_gpus():
            return "cuda" if gpus[0] == 0 else f"cuda:{gpus[0]}"
        return "mps" if torch.backends.mps.is_available() and _works("mps") else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        raise UsageError(f"--device {name} is not a device. Use auto, cpu, cuda, cuda:N or mps.") from None
    if device.type == "cpu":
        return name
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if (device.index or 0) >= counts.get(device.type, 0):
        raise UsageError(f"--device {name}: this machine has no such device.")
    if not _works(name):
        raise UsageError(f"--device {name} cannot be used. Try --device cpu.")
    return name


def usable_gpus(most: int = 1) -> list[int]:
    """The first CUDA devices that can compute. torch also counts those whose driver or chip is too old for it."""
    import torch

    found: list[int] = []
    for index in range(torch.cuda.device_count()):
        if len(found) < most and _works(f"cuda:{index}"):
            found.append(index)
    return found


@cache
def _works(device: str) -> bool:
    import torch

    try:
        torch.ones(1, device=device).add(1).cpu()
    except (RuntimeError, AssertionError) as error:
        reason = str(error).strip().partition("\n")[0]
        say(f"{device} is not used, since torch cannot compute on it: {reason}")
        return False
    return True


def training_format(network: torch.nn.Module, device: str) -> torch.memory_format:
    """Channels last, which trains faster, wherever it is safe.

    Without AVX-512, torch 2.14 crashes on the gradient of a narrow, strided 1 x 1 convolution in that format.
    """
    import torch

    narrow = any(
        isinstance(part, torch.nn.Conv2d)
        and part.kernel_size == (1, 1)
        and part.stride != (1, 1)
        and part.in_channels // part.groups < 16
        for part in network.modules()
    )
    return torch.contiguous_format if narrow and device == "cpu" else torch.channels_last
