"""This module pools an inner layer to one vector an image, and says how a network pools its own output."""

import torch

from bench.api.errors import BenchError
from bench.api.modules import PreLogits
from bench.encoding.tokens import LearntTokens

POOLING = "d0684d4dac8832168c7ffe9f88f1f8aa1e14219fc55b3f41be1b72c71bf7c1d5"
"""This stands for the code of `Pool` in the cache's keys. Change it whenever `Pool.forward` gives other numbers."""
_TIMM_POOLS = {"token": "the class token", "avg": "the mean over positions", "map": "attention over positions"}


class Pool(torch.nn.Module):
    """This pools one layer, whose output for one image has `shape`: 1 x C x H x W, 1 x tokens x C or 1 x C."""

    def __init__(self, kind: str, name: str, *, learnt: LearntTokens, shape: tuple[int, ...]) -> None:
        super().__init__()
        if len(shape) not in (2, 3, 4):
            raise BenchError(f"The layer '{name}' gives shape {shape}, which is no map, row of tokens or vector.")
        self.kind, self.columns = kind if len(shape) > 2 else None, shape[-1]
        try:
            self.extra = learnt.leading(name, shape[1]) if len(shape) == 3 else 0
        except BenchError:
            if self.kind != "none":  # A whole layer is the same whichever tokens are positions.
                raise
            self.extra = 0
        if self.kind == "cls" and not (self.extra and learnt.include_class):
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


def describe_output(module: torch.nn.Module) -> str | None:
    """Return what a timm network's features are, if it has a choice of pooling that the same weights need not share."""
    if not (isinstance(module, PreLogits) and isinstance(pool := getattr(module.net, "global_pool", None), str)):
        return None
    if pool == "token" and hasattr(module.net, "head_dist"):
        return "pre-logits, from the class and distillation tokens"
    return f"pre-logits, from {_TIMM_POOLS.get(pool, f'global_pool={pool!r}')}"
