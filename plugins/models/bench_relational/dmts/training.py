"""Training on random trials from the corpus."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from bench.api.errors import BenchError
from bench_relational.dmts.nets import OPTIONS, MatchNet
from bench_relational.loop import Learner, one_thread, seeded
from bench_relational.settings import BaselineMatch, MatchSettings

Indices = NDArray[np.intp]

BATCH, DELAY, CHECKED = 128, 3, 4000
WARM_UP = 0.05
NEAR, NEAR_SHARE = 2, 0.05
"""A validation trial has two distractors from the twentieth that is nearest the target, since people's were hard."""


@dataclass(frozen=True)
class Trials:
    targets: Indices
    options: Indices


def deal(rng: np.random.Generator, drawings: int, count: int, neighbours: Indices | None = None) -> Trials:
    """Trials of six different drawings in random positions. Distractors are random, but for some `neighbours`."""
    shown = np.zeros((count, OPTIONS), dtype=np.intp)
    shown[:, 0] = rng.integers(drawings, size=count)
    while len(again := np.flatnonzero((np.diff(np.sort(shown), axis=1) == 0).any(axis=1))):
        shown[again, 1:] = rng.integers(drawings, size=(len(again), OPTIONS - 1))
        if neighbours is not None:
            shown[again, 1 : 1 + NEAR] = rng.permuted(neighbours[shown[again, 0]], axis=1)[:, :NEAR]
    return Trials(shown[:, 0], rng.permuted(shown, axis=1))


def principal_axes(features: torch.Tensor, width: int, whiten: float) -> tuple[torch.Tensor, torch.Tensor]:
    """The centre of the unit features, and axes on which the components have a mean variance of 1."""
    unit = torch.nn.functional.normalize(features.double(), dim=1)
    centre = unit.mean(dim=0)
    _, spread, directions = torch.linalg.svd((unit - centre) / len(unit) ** 0.5, full_matrices=False)
    if spread[0] < 1e-7:
        raise BenchError("The encoder gives the same features for every drawing, so there is nothing to learn.")
    # An encoder may span fewer dimensions than asked for. The rest stay zero.
    rank = min(width, int((spread > 1e-5 * spread[0]).sum()))
    gains = spread[:rank] ** -whiten
    gains *= width**0.5 / (gains * spread[:rank]).norm()
    axes = torch.nn.functional.pad(directions[:rank].T * gains, (0, width - rank))
    return centre.float(), axes.float()


class MatchLearner(Learner):
    def __init__(self, settings: MatchSettings, corpus: NDArray[np.float32], probes: NDArray[np.float32]) -> None:
        """`corpus` holds each drawing's features as an option and as a sample, the training drawings first."""
        self.settings, self.seed, self.epochs, self.steps = settings, settings.seed, settings.epochs, settings.steps
        features, count = torch.tensor(corpus), settings.drawings
        hidden = settings.hidden if isinstance(settings, BaselineMatch) else None
        with seeded(settings.seed):
            self.net: MatchNet = MatchNet(features.shape[1], settings.width, hidden)
        with one_thread():
            self.net.centre, self.net.axes = principal_axes(features[: 2 * count], settings.width, settings.whiten)
            self.net.blank, self.net.probe = (torch.tensor(row) for row in probes)
            projected = self.net.project(features).unflatten(0, (-1, 2))
        self.training, self.validation = projected[:count], projected[count:]
        # Every net is checked on the same trials, which depend on neither its seed nor its projection.
        rng = np.random.default_rng(0)
        unit = torch.nn.functional.normalize(features[2 * count :: 2].double(), dim=1)
        ranked = (unit @ unit.T).fill_diagonal_(-2).argsort(dim=1, descending=True, stable=True).numpy()
        neighbours = ranked[:, : max(NEAR, round(NEAR_SHARE * len(unit)))]
        self.checks = deal(rng, count, CHECKED), deal(rng, len(unit), CHECKED, neighbours)
        weights, others = ([p for p in self.net.parameters() if (p.ndim > 1) == matrix] for matrix in (True, False))
        groups = [{"params": weights, "weight_decay": settings.decay}, {"params": others, "weight_decay": 0}]
        self.optimizer = torch.optim.AdamW(groups, fused=True)

    def _run(self, drawings: torch.Tensor, trials: Trials) -> tuple[torch.Tensor, torch.Tensor]:
        targets, options = torch.tensor(trials.targets), torch.tensor(trials.options)
        answers = (options == targets[:, None]).int().argmax(dim=1)
        return self.net(drawings[targets, 1], drawings[options, 0], DELAY), answers

    def loss(self, rng: np.random.Generator) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(*self._run(self.training, deal(rng, len(self.training), BATCH)))

    def rate(self, done: float) -> float:
        return self.settings.lr * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))

    @torch.no_grad()
    def check(self) -> tuple[float, float]:
        outcomes = map(self._run, (self.training, self.validation), self.checks)
        training, validation = (
            (logits.argmax(dim=1) == answers).double().mean().item() for logits, answers in outcomes
        )
        return training, validation
