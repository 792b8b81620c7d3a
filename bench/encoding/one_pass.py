"""This module reads several layers while the network runs once, and pools each to one vector an image."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import torch

from bench.api.modules import OverPositions, PreLogits, Tap
from bench.encoding.eager import as_vectors
from bench.encoding.options import DEFAULT
from bench.encoding.pooling import Pool

T = TypeVar("T")
Modules = Mapping[str, torch.nn.Module]


@dataclass(frozen=True)
class Layer:
    module: torch.nn.Module
    pool: Pool
    width: int
    """This is the length of its vector."""
    depth: float | None


def read_layers(layers: Modules, images: torch.Tensor, reduce: Callable[[str, torch.Tensor], T]) -> dict[str, T]:
    """Return what `reduce` makes of each layer's value as it is computed. All the taps of a network share one pass."""
    reduced: dict[str, T] = {}
    waiting: dict[torch.nn.Module, dict[str, Tap]] = defaultdict(dict)
    for name, layer in layers.items():
        if isinstance(layer, Tap) and name != DEFAULT:
            waiting[layer.net][name] = layer
        elif name != DEFAULT:
            reduced[name] = reduce(name, layer(images))

    def keep(name: str, value: torch.Tensor) -> None:
        reduced[name] = reduce(name, value)

    def run(module: torch.nn.Module, taps: dict[str, Tap]) -> object:
        with ExitStack() as hooks:
            for name, tap in taps.items():
                hooks.enter_context(tap.watch(partial(keep, name)))
            return module(images)

    if DEFAULT in layers:
        keep(DEFAULT, as_vectors(run(layers[DEFAULT], waiting[_unwrapped(layers[DEFAULT])])))
    for net, taps in waiting.items():
        if unread := {name: tap for name, tap in taps.items() if name not in reduced}:
            run(net, unread)
    return reduced


def _unwrapped(module: torch.nn.Module) -> torch.nn.Module:
    """Return the network behind wrappers that pass their images on unchanged."""
    return _unwrapped(module.net) if isinstance(module, OverPositions | PreLogits | Tap) else module


class SideBySide(torch.nn.Module):
    """This module joins the pooled vectors of several layers into one."""

    def __init__(self, layers: Mapping[str, Layer]) -> None:
        super().__init__()
        self.layers = layers
        self.parts = torch.nn.ModuleList(part for layer in layers.values() for part in (layer.module, layer.pool))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        modules = {name: layer.module for name, layer in self.layers.items()}
        pooled = read_layers(modules, images, lambda name, value: self.layers[name].pool(value))
        return torch.cat([pooled[name].float() for name in modules], dim=1)
