"""An LSTM that holds the sample over blank steps, and the two ways to choose with it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

OPTIONS = 6


class Relational(nn.Module):
    """The bottleneck: nothing but the six cosines between memory and options reaches the choice."""

    def __init__(self) -> None:
        super().__init__()
        self.log_gain = nn.Parameter(torch.tensor(2.0))

    def forward(self, memory: Tensor, options: Tensor) -> Tensor:
        cosines = (nn.functional.normalize(options, dim=-1) * nn.functional.normalize(memory, dim=-1)[:, None]).sum(-1)
        return self.log_gain.exp() * cosines


class Concatenated(nn.Module):
    """The baseline. It needs a hidden layer, since no linear map can compare the memory with an option."""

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
    """The encoder's features of an empty screen."""
    probe: Tensor
    """Its features of one drawing, which show later whether it is still the same encoder."""

    def __init__(self, features: int, width: int, hidden: int | None) -> None:
        """With `hidden`, the baseline; without, the relational net."""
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
    def from_weights(cls, weights: Mapping[str, Tensor]) -> "MatchNet":
        hidden = weights.get("decision.hidden.bias")
        features, width = weights["axes"].shape
        with torch.device("meta"):
            net = cls(features, width, None if hidden is None else len(hidden))
        net.load_state_dict(weights, assign=True)
        return net.eval()

    def project(self, features: Tensor) -> Tensor:
        """The encoder's features on fixed principal axes. The sample, the blanks and the options all pass here."""
        return (nn.functional.normalize(features, dim=-1) - self.centre) @ self.axes

    def remember(self, samples: Tensor, delay: int) -> Tensor:
        """The LSTM's output after the projected samples and `delay` blank steps."""
        state, blank = self.lstm(samples), self.project(self.blank).expand_as(samples)
        for _ in range(delay):
            state = self.lstm(blank, state)
        memory: Tensor = state[0]
        return memory

    def forward(self, samples: Tensor, options: Tensor, delay: int) -> Tensor:
        logits: Tensor = self.decision(self.remember(samples, delay), options)
        return logits
