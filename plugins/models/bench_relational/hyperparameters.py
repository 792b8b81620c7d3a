"""A net's hyperparameters are its spec's `#key=value` pairs, its `bench train` options and its cache key."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import bench


def _setting(default: Any, meaning: str, *, low: float | None = None, high: float | None = None) -> Any:
    return field(default=default, metadata={"meaning": meaning, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    net: ClassVar[str]
    summary: ClassVar[str]

    seed: int = _setting(0, "Seeds the first weights and the order of training.", low=0, high=999_999_999)

    def changed(self, values: Mapping[str, object]) -> Self:
        """Return these settings with some replaced, from text or from numbers."""
        known = {setting.name: setting for setting in fields(self)}
        return replace(self, **{key: _read(known[key], str(value)) for key, value in values.items()})

    def spec(self, epoch: int | None = None) -> str:
        """Return the net's name. It holds every setting that is not at its default, so two nets never share one."""
        name = self.net + ("" if epoch is None else f"@ep{epoch}")
        for setting in fields(self):
            if (value := getattr(self, setting.name)) != setting.default:
                bracketed = set(str(value)) & set("@#=[]/\\")
                name += f"#{setting.name}=[{value}]" if bracketed else f"#{setting.name}={value}"
        return name


def _read(setting: Field[Any], text: str) -> Any:
    kind: Any = type(setting.default)
    low, high = setting.metadata["low"], setting.metadata["high"]
    if kind is str:
        return text
    try:
        if low <= (value := kind(text)) <= high:
            return value
    except ValueError:
        pass
    wanted = "a whole number" if kind is int else "a number"
    raise bench.UsageError(f"{setting.name} must be {wanted} from {low} to {high}, not '{text}'.")


@dataclass(frozen=True, kw_only=True)
class MatchHyperparameters(Hyperparameters):
    encoder: str = _setting("resnet18.tv_in1k", "The spec of the frozen encoder: any one model.")
    drawings: int = _setting(2400, "Training drawings. An eighth as many more are for validation.", low=48, high=20_000)
    width: int = _setting(
        128, "Principal components kept of the encoder's features, and the LSTM's size.", low=2, high=2048
    )
    whiten: float = _setting(0.0, "From 0, components as they are, to 1, all with the same variance.", low=0, high=1)
    epochs: int = _setting(20, "Epochs to train.", low=1, high=1000)
    steps: int = _setting(200, "Steps an epoch, of 128 trials each.", low=1, high=100_000)
    lr: float = _setting(0.003, "AdamW's highest learning rate.", low=1e-6, high=1)
    decay: float = _setting(1.0, "AdamW's weight decay.", low=0, high=10)


@dataclass(frozen=True, kw_only=True)
class RelationalMatch(MatchHyperparameters):
    net = "relnet-dmts"
    summary = "a frozen encoder and an LSTM, choosing from six cosines alone"


@dataclass(frozen=True, kw_only=True)
class BaselineMatch(MatchHyperparameters):
    net = "lstm-dmts"
    summary = "a frozen encoder and an LSTM, choosing from memory and options concatenated"

    hidden: int = _setting(512, "Hidden units of the feedforward decision.", low=1, high=16_384)


@dataclass(frozen=True, kw_only=True)
class OddballHyperparameters(Hyperparameters):
    others: int = _setting(0, "Train on this many other quadrilaterals. With 0, on the task's own 11.", low=0, high=200)
    views: int = _setting(32, "Training images of each variant, at random scales and rotations.", low=6, high=500)
    size: int = _setting(64, "Pixels a side.", low=32, high=224)
    width: int = _setting(
        16, "Channels in the ResNet's first stage. The embedding has 8 times as many.", low=2, high=128
    )
    stop: float = _setting(0.77, "Stop at the first epoch whose validation accuracy reaches this.", low=0.2, high=1)
    epochs: int = _setting(150, "Give up after this many epochs.", low=1, high=1000)
    steps: int = _setting(10, "Steps an epoch, of 110 images each.", low=1, high=100_000)
    lr: float = _setting(0.001, "AdamW's learning rate.", low=1e-6, high=1)


@dataclass(frozen=True, kw_only=True)
class Geometric(OddballHyperparameters):
    net = "relnet-geometric"
    summary = "a ResNet trained on distances between geometric features, choosing from a cosine matrix"


@dataclass(frozen=True, kw_only=True)
class SimCLR(OddballHyperparameters):
    net = "relnet-simclr"
    summary = "a ResNet trained with SimCLR, choosing from a cosine matrix"

    # It learns so fast that, with longer epochs, the first check past the rule would lie far past it.
    steps: int = _setting(2, "Steps an epoch, of 110 images each.", low=1, high=100_000)
    temperature: float = _setting(0.1, "The temperature of the contrastive loss.", low=0.01, high=10)


NETS: dict[str, Hyperparameters] = {kind.net: kind() for kind in (RelationalMatch, BaselineMatch, Geometric, SimCLR)}
