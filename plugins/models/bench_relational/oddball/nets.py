"""A narrow ResNet feeds a decision that sees only the cosines between its embeddings."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from bench.api.arrays import Floats, Indices, Vectors
from bench.api.errors import BenchError
from bench.api.responses import TIE
from bench_relational.oddball.views import PANELS

HIDDEN = 16
_TRIALS_AT_ONCE = 8192


def _convolution(inputs: int, outputs: int, *, kernel: int, stride: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.first = _convolution(inputs, outputs, kernel=3, stride=stride)
        self.second = _convolution(outputs, outputs, kernel=3, stride=1)
        self.shortcut = nn.Identity() if stride == 1 else _convolution(inputs, outputs, kernel=1, stride=stride)

    def forward(self, value: Tensor) -> Tensor:
        output: Tensor = (self.second(self.first(value).relu()) + self.shortcut(value)).relu()
        return output


class ResNet(nn.Module):
    """This is a ResNet-10 on grey images from 0 to 1. Colour is averaged away."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(*_convolution(1, width, kernel=7, stride=2), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
        self.stages = nn.Sequential(Block(width, width), *(Block(width * 2**i, width * 2 ** (i + 1)) for i in range(3)))

    def forward(self, images: Tensor) -> Tensor:
        embeddings: Tensor = self.stages(self.stem(images.mean(dim=1, keepdim=True))).mean(dim=(2, 3))
        return embeddings


def relations(cosines: Tensor) -> Tensor:
    """Turn 6 x 6 cosine matrices into each panel's five cosines with the others (trials x 6 x 5).

    They are sorted, so that position cannot matter, and standardised within the trial, since their spread changes
    by orders of magnitude between stages of training and between tasks.
    """
    rows = cosines[:, ~torch.eye(PANELS, dtype=torch.bool)]
    rows = rows - rows.mean(dim=1, keepdim=True)
    spread = rows.square().mean(dim=1, keepdim=True).sqrt()
    rows = torch.where(spread > TIE, rows / spread, 0)
    return rows.reshape(-1, PANELS, PANELS - 1).sort(dim=2).values


def cosine_matrices(embeddings: Tensor, trials: Tensor) -> Tensor:
    """Return each trial's 6 x 6 cosines, in float64."""
    present = torch.zeros(len(embeddings), dtype=torch.bool)
    present[trials] = True
    unit = nn.functional.normalize(embeddings[present].double(), dim=1, eps=1e-300)
    local = (present.cumsum(0) - 1)[trials]
    if len(unit) > 2048:  # Too many images for one matrix of them all.
        return torch.cat([unit[part] @ unit[part].mT for part in local.split(1024)])
    return (unit @ unit.T)[local[:, :, None], local[:, None, :]]


class OddballNet(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = ResNet(width)
        self.decision = nn.Sequential(
            nn.Linear(PANELS - 1, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1, bias=False), nn.Flatten()
        )

    @classmethod
    def read(cls, file: Path) -> "OddballNet":
        weights = load_file(file)
        with torch.device("meta"):
            net = cls(len(weights["encoder.stem.0.weight"]))
        net.load_state_dict(weights, assign=True)
        return net.eval()

    @torch.no_grad()
    def choose(self, features: Vectors, trials: Indices) -> Floats:
        """Return a score for each panel. The decision is left in double precision."""
        if trials.shape[1] != PANELS:
            raise BenchError(f"The net chooses among {PANELS} panels, not {trials.shape[1]}.")
        decision, embeddings = self.decision.double(), torch.tensor(features)
        parts = torch.tensor(trials).split(_TRIALS_AT_ONCE)
        return torch.cat([decision(relations(cosine_matrices(embeddings, part))) for part in parts]).numpy()
