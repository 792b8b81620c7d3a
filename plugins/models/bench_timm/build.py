"""This module builds a timm network, and finds its features, inner layers, size and normalisation."""

import copy
import inspect
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import timm
import torch
from timm.models import ResNet

import bench
from bench.api import modules
from bench.api.model import DEFAULT_SIZE
from bench.kit.stages import submodules, timm_stages
from bench.kit.torch_state import seeded


def create(name: str, size: int | None = None, *, native_activation: bool = True, **options: Any) -> Any:
    """Create a timm model, for `size` if its architecture is tied to one, and with its weights' own activation."""
    config = timm.models.get_pretrained_cfg(name) if size else None
    if config and config.fixed_input_size and config.input_size[-1] != size:
        options["img_size"] = size
    net = timm.create_model(name, **options)
    if native_activation and (modules.needs_quick_gelu(net) or _tagged_quick_gelu(net)):
        modules.replace_modules(net, (torch.nn.GELU, timm.layers.GELU), timm.layers.get_act_layer("quick_gelu"))
    return net


def _tagged_quick_gelu(net: Any) -> bool:
    """A saved config may be older than timm's note on its tag."""
    name = f"{net.pretrained_cfg.get('architecture')}.{net.pretrained_cfg.get('tag')}"
    return name in timm.list_pretrained() and "quickgelu" in str(timm.models.get_pretrained_cfg(name).notes).lower()


def create_untrained(
    arch: str, seed: int, size: int | None = None, *, zero_init: bool = False, **options: Any
) -> torch.nn.Module:
    """Create a model with random weights from `seed` alone, in the classic initialisation unless `zero_init`."""
    family = inspect.getmodule(timm.models.model_entrypoint(arch.partition(".")[0]))
    if getattr(family, "ResNet", None) is ResNet:
        # timm zeroes each block's last BatchNorm, which silences every residual branch.
        options["zero_init_last"] = zero_init
    elif zero_init:
        raise bench.UsageError(f"--zero-init is for ResNets, and {arch} is none.")
    with seeded(seed):
        net: torch.nn.Module = create(arch, size, native_activation=False, pretrained=False, **options)
    return net


class Intermediate(torch.nn.Module):
    """This gives one of timm's stages as N x C x H x W."""

    def __init__(self, net: Any, index: int) -> None:
        super().__init__()
        self.net, self.index = net, index

    def forward(self, images: torch.Tensor) -> Any:
        # A list, because timm reads an int as "the last n". The format puts Swin's channels first.
        return self.net.forward_intermediates(
            images, indices=[self.index], stop_early=True, intermediates_only=True, output_fmt="NCHW"
        )[0]


def _inner_layers(net: Any) -> dict[str, torch.nn.Module]:
    """Return the stages that timm names in `feature_info`."""
    names = timm_stages(net)
    if hasattr(net, "forward_intermediates"):
        return {name: Intermediate(net, index) for index, name in enumerate(names) if name}
    return {name: modules.Tap(net, name) for name in names if name}


def as_network(
    net: Any,
    size: int | None = None,
    *,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    details: Mapping[str, str] | None = None,
) -> bench.Network:
    """Return the network at the `size` that it was trained at, or else at 224 px if it can, or else at its own."""
    config = net.eval().pretrained_cfg
    modules.require_colour(net)
    if not (hasattr(net, "forward_features") and hasattr(net, "forward_head")):
        raise bench.BenchError(
            f"{config.get('architecture', 'This network')} has no forward_head, so timm does not say where its "
            "features are. Create it in Python, and pass it to bench.run."
        )
    facts = {"features": "pre-logits", **(details or {}), **modules.activation_details(net)}

    def wrap(built: Any, side: int) -> bench.Network:
        normalisation = (mean or config["mean"], std or config["std"])
        layers, parts = _inner_layers(built), submodules(built)
        return bench.Network(modules.PreLogits(built), side, *normalisation, layers=layers, parts=parts, details=facts)

    def at_size(side: int) -> bench.Network:
        # Always from the weights as they were trained, so that position embeddings are resampled only once.
        built = net
        if config.get("fixed_input_size") and hasattr(net, "set_input_size") and side != _own_size(net):
            built = copy.deepcopy(net)
            built.set_input_size(img_size=(side, side))
        modules.require_size(built.eval(), side)
        return wrap(built, side)

    network = wrap(net, size or _own_size(net))
    if size is None and network.size != DEFAULT_SIZE:
        with suppress(bench.BenchError, AssertionError, RuntimeError):
            network = at_size(DEFAULT_SIZE)
    return replace(network, at_size=at_size)


def _own_size(net: Any) -> int:
    # The pretrained config describes the published weights, not the network as it was built.
    built = getattr(getattr(net, "patch_embed", None), "img_size", None)
    return int((built if isinstance(built, tuple | list) else net.pretrained_cfg["input_size"])[-1])
