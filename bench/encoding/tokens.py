"""This module tells a transformer's learnt tokens, such as its class token and its registers, from its patches."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from bench.api.errors import BenchError

_CLASS_TOKENS = ("cls_token", "class_token", "class_embedding")


@dataclass(frozen=True)
class LearntTokens:
    """Whatever their names, these are the tokens that are the same for any image when they enter the network."""

    net: torch.nn.Module
    size: int

    @property
    def include_class(self) -> bool:
        return any(name.rpartition(".")[2] in _CLASS_TOKENS for name, _ in self.net.named_parameters())

    def leading(self, layer: str, tokens: int) -> int:
        """Return how many of a layer's tokens stand before its square of positions."""
        count = len(self._places)
        if not (0 < count < tokens and _is_square(tokens - count)):
            return 0  # Some layers come before those tokens are added.
        if _is_square(tokens):
            raise BenchError(
                f"Nothing shows which of the {tokens} tokens of '{layer}' are positions. Use a larger --size."
            )
        if self._places != list(range(count)):
            raise BenchError(
                f"The layer '{layer}' has {count} class or register tokens, and they do not all come before its "
                "patches. Use --pool none, or give Network(layers=...) a module that returns the patches alone."
            )
        return count

    @cached_property
    def _places(self) -> list[int]:
        found: list[int] = []

        def look(_: torch.nn.Module, inputs: tuple[Any, ...]) -> None:
            if not found and inputs and isinstance(inputs[0], torch.Tensor):
                found.extend(_same_in_both(inputs[0]))

        with torch.no_grad(), ExitStack() as hooks:
            for part in self.net.modules():
                if not isinstance(part, torch.jit.ScriptModule):  # These take no hooks.
                    hooks.enter_context(part.register_forward_pre_hook(look))
            self.net(torch.randn(2, 3, self.size, self.size, generator=torch.Generator().manual_seed(0)))
        return found


def _same_in_both(value: torch.Tensor) -> list[int]:
    """Return the places of the tokens that two images share, if those leave a square of others."""
    if value.ndim != 3 or 2 not in value.shape[:2]:
        return []
    one, other = value.unbind(value.shape.index(2))
    places: list[int] = (one == other).all(dim=1).nonzero().flatten().tolist()
    return places if len(places) < len(one) and _is_square(len(one) - len(places)) else []


def _is_square(count: int) -> bool:
    return math.isqrt(count) ** 2 == count
