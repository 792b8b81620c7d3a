"""Torch modules that read a vector out of another network."""

from typing import Any

import torch


class PreLogits(torch.nn.Module):
    """The vector before the classifier, of a network with timm's `forward_features` and `forward_head`."""

    def __init__(self, net: Any) -> None:
        super().__init__()
        self.net = net

    def forward(self, images: torch.Tensor) -> Any:
        return self.net.forward_head(self.net.forward_features(images), pre_logits=True)


class Tap(torch.nn.Module):
    """What leaves a named submodule, or what enters it. A submodule that runs twice gives its last pass."""

    def __init__(self, net: torch.nn.Module, name: str, entering: bool = False) -> None:
        super().__init__()
        self.net, self.name, self.entering = net, name, entering

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        seen = []

        def keep(_: torch.nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
            value = inputs[0] if self.entering else output
            # A later in-place ReLU would change it.
            seen.append((value[0] if isinstance(value, tuple | list) else value).clone())

        with self.net.get_submodule(self.name).register_forward_hook(keep):
            self.net(images)
        if not seen:
            raise ValueError(f"the layer '{self.name}' never runs")
        last: torch.Tensor = seen[-1]
        return last


class OverPositions(torch.nn.Module):
    """The mean over positions of N x C x H x W, or over tokens of N x tokens x C."""

    def __init__(self, net: torch.nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        value: torch.Tensor = self.net(images)
        return value.mean((2, 3)) if value.ndim == 4 else value.mean(1) if value.ndim == 3 else value
