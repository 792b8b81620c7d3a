"""Reading several layers while the network runs once."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial

import torch

from bench.api.modules import OverPositions, PreLogits, Tap
from bench.encoding.eager import as_vectors
from bench.encoding.options import DEFAULT


def read_layers(
    layers: Mapping[str, torch.nn.Module], images: torch.Tensor, keep: Callable[[str, torch.Tensor], object]
) -> None:
    """Hands each layer's value to `keep` as it is computed. Only a layer that is no `Tap` costs a pass of its own."""
    waiting: dict[torch.nn.Module, dict[str, Tap]] = defaultdict(dict)
    for name, layer in layers.items():
        if isinstance(layer, Tap) and name != DEFAULT:
            waiting[layer.net][name] = layer
        elif name != DEFAULT:
            keep(name, layer(images))

    def seen(taps: dict[str, Tap], name: str, value: torch.Tensor) -> None:
        taps.pop(name, None)
        keep(name, value)

    def run(module: torch.nn.Module, taps: dict[str, Tap]) -> object:
        with ExitStack() as hooks:
            for name, tap in taps.items():
                hooks.enter_context(tap.watch(partial(seen, taps, name)))
            return module(images)

    if DEFAULT in layers:
        keep(DEFAULT, as_vectors(run(layers[DEFAULT], waiting[_unwrapped(layers[DEFAULT])])))
    for net, taps in waiting.items():
        if taps:
            run(net, taps)


def _unwrapped(module: torch.nn.Module) -> torch.nn.Module:
    """The network behind wrappers that pass their images on unchanged."""
    return _unwrapped(module.net) if isinstance(module, OverPositions | PreLogits | Tap) else module


class SideBySide(torch.nn.Module):
    """The layers' vectors, joined into one."""

    def __init__(self, layers: Mapping[str, torch.nn.Module], pools: Mapping[str, torch.nn.Module]) -> None:
        super().__init__()
        self.layers, self.pools = dict(layers), dict(pools)
        self.parts = torch.nn.ModuleList([*layers.values(), *pools.values()])

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        found: dict[str, torch.Tensor] = {}
        read_layers(self.layers, images, lambda name, value: found.update({name: self.pools[name](value)}))
        return torch.cat([found[name].float() for name in self.layers], dim=1)
