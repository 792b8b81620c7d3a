"""An LSTM holds the sample over blank steps, and there are two ways to choose with it."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from bench.api.arrays import Floats, Indices, Vectors
from bench.api.errors import BenchError

OPTIONS = 6


class Relational(nn.Module):
    """This is the bottleneck: nothing but the six cosines between memory and options reaches the choice."""

    def __init__(self) -> None:
        super().__init__()
        self.log_gain = nn.Parameter(torch.tensor(2.0))

    def forward(self, memory: Tensor, options: Tensor) -> Tensor:
        cosines = (nn.functional.normalize(options, dim=-1) * nn.functional.normalize(memory, dim=-1)[:, None]).sum(-1)
        return self.log_gain.exp() * cosines


class Concatenated(nn.Module):
    """The baseline needs a hidden layer, since no linear map can compare the memory with an option."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.hidden = nn.Linear((1 + OPTIONS) * width, hidden)
        self.output = nn.Linear(hidden, OPTIONS)

    def forward(self, memory: Tensor, options: Tensor) -> Tensor:
        logits: Tensor = self.output(self.hidden(torch.cat([memory, options.flatten(1)], dim=1)).relu())
        return logits


class MatchNet(nn.Module):
    centre: Tensor
    axes: Tensor
    blank: Tensor
    """These are the encoder's features of an empty screen."""
    probe: Tensor
    """These are its features of one drawing, which show later whether it is still the same encoder."""

    def __init__(self, features: int, width: int, hidden: int | None) -> None:
        """Build the baseline if `hidden` is given, and otherwise the relational net."""
        super().__init__()
        for name in ("centre", "blank", "probe"):
            self.register_buffer(name, torch.zeros(features))
        self.register_buffer("axes", torch.zeros(features, width))
        self.lstm = nn.LSTMCell(width, width)
        with torch.no_grad():
            # The forget gate starts open, so that the sample outlasts the delay from the first step on.
            self.lstm.bias_ih[width : 2 * width] += 1
        self.decision = Concatenated(width, hidden) if hidden else Relational()

    @classmethod
    def read(cls, file: Path) -> "MatchNet":
        weights = load_file(file)
        hidden = weights.get("decision.hidden.bias")
        features, width = weights["axes"].shape
        with torch.device("meta"):
            net = cls(features, width, None if hidden is None else len(hidden))
        net.load_state_dict(weights, assign=True)
        return net.eval()

    def project(self, features: Tensor) -> Tensor:
        """Put the encoder's features on fixed principal axes. The sample, the blanks and the options all pass here."""
        return (nn.functional.normalize(features, dim=-1) - self.centre) @ self.axes

    def remember(self, samples: Tensor, delay: int) -> Tensor:
        """Return the LSTM's output after the projected samples and `delay` blank steps."""
        state, blank = self.lstm(samples), self.project(self.blank).expand_as(samples)
        for _ in range(delay):
            state = self.lstm(blank, state)
        memory: Tensor = state[0]
        return memory

    def forward(self, samples: Tensor, options: Tensor, delay: int) -> Tensor:
        logits: Tensor = self.decision(self.remember(samples, delay), options)
        return logits

    @torch.no_grad()
    def choose(self, features: Vectors, samples: Indices, options: Indices, delay: int) -> Floats:
        if features.shape[1] != len(self.centre):
            raise BenchError(f"The net learnt from {len(self.centre)} features, and is given {features.shape[1]}.")
        if options.shape[1] != OPTIONS:
            raise BenchError(f"The net chooses among {OPTIONS} options, not {options.shape[1]}.")
        projected = self.project(torch.tensor(features, dtype=self.centre.dtype))
        distinct, place = torch.tensor(samples).unique(return_inverse=True)
        memory = self.remember(projected[distinct], delay)[place]
        scores: Floats = self.decision(memory, projected[torch.tensor(options)]).numpy()
        return scores
