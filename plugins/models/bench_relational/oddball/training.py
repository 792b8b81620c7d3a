"""The encoder is trained contrastively. After each epoch, the decision is fitted to the frozen embeddings."""

from functools import lru_cache

import numpy as np
import torch
from torch.nn import functional

from bench.api.arrays import Indices, Pixels
from bench.kit.devices import training_format
from bench.kit.torch_state import seeded
from bench_oddball.design import VARIANTS
from bench_oddball.shapes import Vertices, references, variants
from bench_oddball.symbolic import bits
from bench_relational.hyperparameters import OddballHyperparameters, SimCLR
from bench_relational.loop import Learner, accuracy
from bench_relational.oddball import views
from bench_relational.oddball.nets import OddballNet, cosine_matrices, relations
from bench_relational.oddball.quadrilaterals import other_shapes

SHAPES = 11
"""A batch and a check hold so many shapes, however many there are to train on."""
FITTED_VIEWS, FITTED_TRIALS, FITTING_STEPS, FITTING_RATE = 8, 2000, 60, 0.03
VALIDATION_TRIALS = 20_000


def _cosines(embeddings: torch.Tensor) -> torch.Tensor:
    unit = functional.normalize(embeddings, dim=1)
    return unit @ unit.T


def geometric_loss(embeddings: torch.Tensor, bits: torch.Tensor) -> torch.Tensor:
    """Return the squared error between each pair's cosine distance and the share of its bits that differ."""
    wanted = (bits[:, None] != bits).float().mean(dim=2)
    return functional.mse_loss(1 - _cosines(embeddings), wanted)


def simclr_loss(embeddings: torch.Tensor, temperature: float) -> torch.Tensor:
    """Return NT-Xent (Chen et al. 2020), in which rows 2i and 2i + 1 must find each other among all the rest."""
    itself = torch.eye(len(embeddings), dtype=torch.bool)
    logits = (_cosines(embeddings) / temperature).masked_fill(itself, -torch.inf)
    return functional.cross_entropy(logits, torch.arange(len(embeddings)) ^ 1)


@lru_cache(maxsize=1)
def _validation_images(shapes: bytes, size: int) -> Pixels:
    return views.render(list(np.frombuffer(shapes).reshape(-1, 4, 2)), views.VALIDATION, size)


class OddballLearner(Learner):
    def __init__(self, hyper: OddballHyperparameters) -> None:
        self.hyper: OddballHyperparameters = hyper
        # Epoch 0 takes no step, so its stream is free for the data.
        shaping, viewing, dealing = np.random.default_rng([hyper.seed, 0]).spawn(3)
        self.shapes: list[Vertices] = other_shapes(hyper.others, shaping) or list(references().values())
        layout = (len(self.shapes), len(VARIANTS), hyper.views)
        seen = views.training_views(viewing, int(np.prod(layout))).reshape(*layout, 2)
        self.images = torch.tensor(views.render(self.shapes, seen, hyper.size))
        self.bits = torch.tensor(np.array([[bits(variant) for variant in variants(shape)] for shape in self.shapes]))

        checked, fitted = min(SHAPES, len(self.shapes)), min(FITTED_VIEWS, hyper.views)
        self.fitting_images = self.images[:checked, :, :fitted]
        self.fitting = views.deal(dealing, checked, fitted, panel_views=views.shuffled(dealing, FITTED_TRIALS, fitted))
        self.validation_images = torch.tensor(_validation_images(np.array(self.shapes[:checked]).tobytes(), hyper.size))
        scales, rotations = (views.shuffled(dealing, VALIDATION_TRIALS) for _ in range(2))
        self.validation = views.deal(
            dealing, checked, len(views.VALIDATION), panel_views=views.PANELS * scales + rotations
        )

        with seeded(hyper.seed):
            self.net: OddballNet = OddballNet(hyper.width)
        self.net.encoder.to(memory_format=training_format(self.net.encoder, "cpu"))  # type: ignore[call-overload]
        self.optimizer = torch.optim.AdamW(self.net.encoder.parameters())

    def _embed(self, images: torch.Tensor) -> torch.Tensor:
        grey = images.reshape(-1, 1, *images.shape[-2:])
        return torch.cat([self.net.encoder(batch / 255) for batch in grey.split(2 * SHAPES * len(VARIANTS))])

    def loss(self, rng: np.random.Generator) -> torch.Tensor:
        shapes = rng.permutation(len(self.shapes))[:SHAPES, None, None]
        pairs = views.shuffled(rng, len(shapes) * len(VARIANTS), self.hyper.views)[:, :2]
        places = shapes, np.arange(len(VARIANTS))[:, None], pairs.reshape(len(shapes), -1, 2)
        shape, variant, view = (torch.tensor(index.ravel()) for index in np.broadcast_arrays(*places))
        embeddings = self._embed(self.images[shape, variant, view])
        if isinstance(self.hyper, SimCLR):
            return simclr_loss(embeddings, self.hyper.temperature)
        return geometric_loss(embeddings, self.bits[shape, variant])

    def rate(self, done: float) -> float:
        return self.hyper.lr

    def may_stop(self, validation_accuracy: float) -> bool:
        return validation_accuracy >= self.hyper.stop

    @torch.no_grad()
    def _relations(self, images: torch.Tensor, trials: Indices, odd: Indices) -> tuple[torch.Tensor, torch.Tensor]:
        return relations(cosine_matrices(self._embed(images), torch.tensor(trials))).float(), torch.tensor(odd)

    def check(self) -> tuple[float, float]:
        fitting = self._relations(self.fitting_images, *self.fitting)
        validation = self._relations(self.validation_images, *self.validation)
        decision = self.net.decision
        optimizer = torch.optim.Adam(decision.parameters(), FITTING_RATE)
        for _ in range(FITTING_STEPS):
            functional.cross_entropy(decision(fitting[0]), fitting[1]).backward()
            optimizer.step()
            optimizer.zero_grad()
        return accuracy(decision(fitting[0]), fitting[1]), accuracy(decision(validation[0]), validation[1])
