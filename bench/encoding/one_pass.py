"""This module reads several layers while the network runs once, and pools each to one vector an image."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import torch

from bench.api.errors import BenchError
from bench.api.modules import OverPositions, PreLogits, Tap
from bench.encoding.eager import as_vectors
from bench.encoding.options import DEFAULT

T = TypeVar("T")
Modules = Mapping[str, torch.nn.Module]
_CLASS_TOKENS = ("cls_token", "class_token", "class_embedding")
_OTHER_TOKENS = ("reg_token", "register_tokens", "dist_token", "distillation_token")


class Pool(torch.nn.Module):
    """This pools one layer, whose output for one image has `shape`: 1 x C x H x W, 1 x tokens x C or 1 x C."""

    def __init__(self, kind: str, name: str, *, net: torch.nn.Module, shape: tuple[int, ...]) -> None:
        super().__init__()
        if len(shape) not in (2, 3, 4):
            raise BenchError(f"The layer '{name}' gives shape {shape}, which is no map, row of tokens or vector.")
        self.kind, self.columns = kind if len(shape) > 2 else None, shape[-1]
        has_class, self.extra = _extra_tokens(net, name, shape[1]) if len(shape) == 3 else (False, 0)
        if self.kind == "cls" and not has_class:
            raise BenchError(f"The layer '{name}' has no class token. Use --pool mean or --pool none.")

    def forward(self, value: torch.Tensor) -> torch.Tensor:
        if self.kind == "mean" and value.ndim == 4:
            # Rows first: one float32 sum over 10,000 equal values drifts by more than stimuli differ.
            rows = torch.nn.functional.avg_pool2d(value, (1, self.columns))
            return torch.nn.functional.adaptive_avg_pool2d(rows, 1).flatten(1)
        if self.kind == "mean":
            return value[:, self.extra :].mean(1)
        # A later in-place ReLU would change a view.
        return (value[:, 0] if self.kind == "cls" else value.flatten(1)).clone()

    def describe(self, name: str) -> str:
        kept = {"mean": ", averaged over positions", "cls": ", its class token", "none": ", whole", None: ""}
        return name + kept[self.kind]

    def extra_repr(self) -> str:
        return f"{self.kind}, extra={self.extra}"


def _extra_tokens(net: torch.nn.Module, name: str, tokens: int) -> tuple[bool, int]:
    """Return whether a class token comes first, and how many tokens stand before the square of positions."""
    learnt = {
        key.rpartition(".")[2]: value.numel() // value.shape[-1] for key, value in net.named_parameters() if value.ndim
    }
    extra = sum(learnt.get(key, 0) for key in (*_CLASS_TOKENS, *_OTHER_TOKENS))
    if not (0 < extra < tokens and _is_square(tokens - extra)):
        return False, 0  # Some layers come before those tokens are added.
    if _is_square(tokens):
        raise BenchError(f"Nothing shows which of the {tokens} tokens of '{name}' are positions. Use a larger --size.")
    return any(key in learnt for key in _CLASS_TOKENS), extra


def _is_square(count: int) -> bool:
    return math.isqrt(count) ** 2 == count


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
