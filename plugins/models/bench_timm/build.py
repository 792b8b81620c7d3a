"""Building timm networks at a given input size."""

import inspect
from typing import Any

import timm
import torch
from timm.models import ResNet

from bench.api.errors import UsageError


def create(name: str, size: int | None = None, **options: Any) -> Any:
    """`timm.create_model`, built for `size` where the architecture is tied to one size."""
    config = timm.models.get_pretrained_cfg(name)
    if size and config and config.fixed_input_size and config.input_size[-1] != size:
        options["img_size"] = size
    return timm.create_model(name, **options)


def create_untrained(
    arch: str, seed: int, size: int | None = None, *, zero_init: bool = False, **options: Any
) -> torch.nn.Module:
    """Random weights from `seed` alone, in the classic initialisation unless `zero_init`."""
    family = inspect.getmodule(timm.models.model_entrypoint(arch.partition(".")[0]))
    if getattr(family, "ResNet", None) is ResNet:
        # timm zeroes each block's last BatchNorm, which silences every residual branch.
        options["zero_init_last"] = zero_init
    elif zero_init:
        raise UsageError(f"--zero-init is for ResNets, and {arch} is none.")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        net: torch.nn.Module = create(arch, size, pretrained=False, **options)
    return net
