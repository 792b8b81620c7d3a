"""This module chooses where and how torch computes."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from bench.api.errors import UsageError
from bench.api.progress import say

if TYPE_CHECKING:
    import torch


def pick_device(name: str, *, try_it: bool = True) -> str:
    """Return the torch device for `--device`. `auto` takes CUDA, then MPS, then the CPU.

    Trying a named device takes memory on it, so a process that will not compute there leaves that out.
    """
    import torch

    if name == "auto":
        for index in range(gpu_count()):
            if _works(f"cuda:{index}"):
                return f"cuda:{index}" if index else "cuda"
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
    if try_it and not _works(name):
        raise UsageError(f"--device {name} cannot be used. Try --device cpu.")
    return name


def gpu_count() -> int:
    """Return how many CUDA devices torch counts, without taking memory on any. Some may be too old to compute."""
    import torch

    return torch.cuda.device_count()


def device_of_rank(name: str, local_rank: int) -> str:
    """Return the device of one of several training processes, each of which must touch only its own GPU."""
    if name.startswith("cuda") or (name == "auto" and gpu_count()):
        return pick_device(f"cuda:{local_rank}")
    return pick_device(name)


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
    """Return channels last, which trains faster, wherever it is safe.

    Without AVX-512, torch 2.14 crashes on the gradient of a narrow, strided 1 x 1 convolution in that format.
    On MPS, BatchNorm's gradients are wrong in it (pytorch issues 175189 and 181411).
    """
    import torch

    narrow = any(
        isinstance(part, torch.nn.Conv2d)
        and part.kernel_size == (1, 1)
        and part.stride != (1, 1)
        and part.in_channels // part.groups < 16
        for part in network.modules()
    )
    return torch.contiguous_format if device == "mps" or (narrow and device == "cpu") else torch.channels_last
