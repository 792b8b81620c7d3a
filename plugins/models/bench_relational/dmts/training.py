"""The nets train on random trials from the corpus."""

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from bench.api.arrays import Indices, Vectors
from bench.api.errors import BenchError
from bench.kit.torch_state import one_thread, seeded
from bench_relational.dmts.nets import OPTIONS, MatchNet
from bench_relational.hyperparameters import BaselineMatch, MatchHyperparameters
from bench_relational.loop import Learner, accuracy

BATCH, DELAY, CHECKED = 128, 3, 4000
WARM_UP = 0.05
NEAR, NEAR_SHARE = 2, 0.05
"""A validation trial has two distractors from the twentieth that is nearest the target, since people's were hard."""
Batch = tuple[Indices, Indices]
"""A batch holds each trial's target, and its options."""


def deal(rng: np.random.Generator, drawings: int, count: int, *, neighbours: Indices | None = None) -> Batch:
    """Deal trials of six different drawings in random positions. Some distractors may be `neighbours`."""
    options = np.zeros((count, OPTIONS), dtype=np.intp)
    options[:, 0] = rng.integers(drawings, size=count)
    while len(again := np.flatnonzero((np.diff(np.sort(options), axis=1) == 0).any(axis=1))):
        options[again, 1:] = rng.integers(drawings, size=(len(again), OPTIONS - 1))
        if neighbours is not None:
            options[again, 1 : 1 + NEAR] = rng.permuted(neighbours[options[again, 0]], axis=1)[:, :NEAR]
    return options[:, 0], rng.permuted(options, axis=1)


def principal_axes(features: torch.Tensor, width: int, whiten: float) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the centre of the unit features, and axes on which the components have a mean variance of 1."""
    unit = normalize(features.double().numpy())
    if unit.std(axis=0).max() < 1e-7:
        raise BenchError("The encoder gives the same features for every drawing, so there is nothing to learn.")
    pca = PCA(svd_solver="full").fit(unit)
    spread = pca.singular_values_ / np.sqrt(len(unit))
    # An encoder may span fewer dimensions than asked for. The rest stay zero.
    rank = min(width, int((spread > 1e-5 * spread[0]).sum()))
    gains = spread[:rank] ** -whiten
    gains *= np.sqrt(width) / np.linalg.norm(gains * spread[:rank])
    axes = np.pad(pca.components_[:rank].T * gains, ((0, 0), (0, width - rank)))
    return torch.tensor(pca.mean_).float(), torch.tensor(axes).float()


class MatchLearner(Learner):
    def __init__(self, hyper: MatchHyperparameters, corpus: Vectors, probes: Vectors) -> None:
        """`corpus` holds each drawing's features as an option and as a sample, the training drawings first."""
        self.hyper: MatchHyperparameters = hyper
        features, count = torch.tensor(corpus), hyper.drawings
        hidden = hyper.hidden if isinstance(hyper, BaselineMatch) else None
        with seeded(hyper.seed):
            self.net: MatchNet = MatchNet(features.shape[1], hyper.width, hidden)
        with one_thread(), threadpool_limits(1):
            self.net.centre, self.net.axes = principal_axes(features[: 2 * count], hyper.width, hyper.whiten)
            self.net.blank, self.net.probe = (torch.tensor(row) for row in probes)
            projected = self.net.project(features).unflatten(0, (-1, 2))
        self.training, self.validation = projected[:count], projected[count:]
        # Every net is checked on the same trials, which depend on neither its seed nor its projection.
        rng = np.random.default_rng(0)
        unit = torch.nn.functional.normalize(features[2 * count :: 2].double(), dim=1)
        ranked = (unit @ unit.T).fill_diagonal_(-2).argsort(dim=1, descending=True, stable=True).numpy()
        neighbours = ranked[:, : max(NEAR, round(NEAR_SHARE * len(unit)))]
        self.checks = deal(rng, count, CHECKED), deal(rng, len(unit), CHECKED, neighbours=neighbours)
        weights, others = ([p for p in self.net.parameters() if (p.ndim > 1) == matrix] for matrix in (True, False))
        groups = [{"params": weights, "weight_decay": hyper.decay}, {"params": others, "weight_decay": 0}]
        self.optimizer = torch.optim.AdamW(groups, fused=True)

    def _run(self, drawings: torch.Tensor, trials: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        targets, options = map(torch.tensor, trials)
        answers = (options == targets[:, None]).int().argmax(dim=1)
        return self.net(drawings[targets, 1], drawings[options, 0], DELAY), answers

    def loss(self, rng: np.random.Generator) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(*self._run(self.training, deal(rng, len(self.training), BATCH)))

    def rate(self, done: float) -> float:
        return self.hyper.lr * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))

    @torch.no_grad()
    def check(self) -> tuple[float, float]:
        training, validation = map(self._run, (self.training, self.validation), self.checks)
        return accuracy(*training), accuracy(*validation)
