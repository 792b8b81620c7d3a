"""Choosing where torch computes."""

from collections.abc import Callable

from bench.api.errors import UsageError


def pick_device(name: str) -> str:
    """The torch device for `--device`. `auto` takes CUDA, then MPS, then the CPU."""
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        raise UsageError(f"--device {name} is not a device. Use auto, cpu, cuda, cuda:N or mps.") from None
    present: dict[str, Callable[[], bool]] = {
        "cpu": lambda: True,
        "cuda": lambda: (device.index or 0) < torch.cuda.device_count(),
        "mps": torch.backends.mps.is_available,
    }
    if device.type not in present or not present[device.type]():
        raise UsageError(f"--device {name}: this machine has no such device.")
    return name
