"""Contrastive training of the encoder. After each epoch, the decision is fitted to the frozen embeddings."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray

from bench_oddball.shapes import VARIANTS, Vertices, references, variants
from bench_oddball.symbolic import bits
from bench_relational.loop import Learner, seeded
from bench_relational.oddball import objectives, views
from bench_relational.oddball.nets import OddballNet, cosine_matrices, relations
from bench_relational.oddball.quadrilaterals import other_shapes
from bench_relational.settings import OddballSettings, SimCLR

SHAPES = 11
"""In a batch, and in a check, however many there are to train on."""
FITTED_VIEWS, FITTED_TRIALS, FITTING_STEPS, FITTING_RATE = 8, 2000, 60, 0.03
VALIDATION_TRIALS = 20_000


@lru_cache(maxsize=1)
def _validation_images(shapes: bytes, size: int) -> NDArray[np.uint8]:
    return views.render(list(np.frombuffer(shapes).reshape(-1, 4, 2)), views.VALIDATION, size)


class OddballLearner(Learner):
    def __init__(self, settings: OddballSettings) -> None:
        self.settings, self.seed, self.epochs, self.steps = settings, settings.seed, settings.epochs, settings.steps
        # Epoch 0 takes no step, so its stream is free for the data.
        shaping, viewing, dealing = np.random.default_rng([settings.seed, 0]).spawn(3)
        self.shapes: list[Vertices] = other_shapes(settings.others, shaping) or list(references().values())
        layout = (len(self.shapes), len(VARIANTS), settings.views)
        seen = views.training_views(viewing, int(np.prod(layout))).reshape(*layout, 2)
        self.images = torch.tensor(views.render(self.shapes, seen, settings.size))
        self.bits = torch.tensor(np.array([[bits(each) for each in variants(shape)] for shape in self.shapes]))

        checked, fitted = min(SHAPES, len(self.shapes)), min(FITTED_VIEWS, settings.views)
        self.fitting_images = self.images[:checked, :, :fitted]
        self.fitting = views.deal(dealing, checked, fitted, views.shuffled(dealing, FITTED_TRIALS, fitted))
        self.validation_images = torch.tensor(
            _validation_images(np.array(self.shapes[:checked]).tobytes(), settings.size)
        )
        scales, rotations = (views.shuffled(dealing, VALIDATION_TRIALS) for _ in range(2))
        self.validation = views.deal(dealing, checked, len(views.VALIDATION), views.PANELS * scales + rotations)

        with seeded(settings.seed):
            self.net: OddballNet = OddballNet(settings.width)
        self.net.encoder.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimizer = torch.optim.AdamW(self.net.encoder.parameters())

    def _embed(self, images: torch.Tensor) -> torch.Tensor:
        grey = images.reshape(-1, 1, *images.shape[-2:])
        return torch.cat([self.net.encoder(batch / 255) for batch in grey.split(2 * SHAPES * len(VARIANTS))])

    def loss(self, rng: np.random.Generator) -> torch.Tensor:
        shapes = rng.permutation(len(self.shapes))[:SHAPES, None, None]
        pairs = views.shuffled(rng, len(shapes) * len(VARIANTS), self.settings.views)[:, :2]
        places = shapes, np.arange(len(VARIANTS))[:, None], pairs.reshape(len(shapes), -1, 2)
        shape, variant, view = (torch.tensor(index.ravel()) for index in np.broadcast_arrays(*places))
        embeddings = self._embed(self.images[shape, variant, view])
        if isinstance(self.settings, SimCLR):
            return objectives.simclr(embeddings, self.settings.temperature)
        return objectives.geometric(embeddings, self.bits[shape, variant])

    def rate(self, done: float) -> float:
        return self.settings.lr

    def may_stop(self, validation_accuracy: float) -> bool:
        return validation_accuracy >= self.settings.stop

    def check(self) -> tuple[float, float]:
        with torch.no_grad():
            fitting, validation = (
                (relations(cosine_matrices(self._embed(images), torch.tensor(trials))).float(), torch.tensor(odd))
                for images, (trials, odd) in (
                    (self.fitting_images, self.fitting),
                    (self.validation_images, self.validation),
                )
            )
        decision = self.net.decision
        optimizer = torch.optim.Adam(decision.parameters(), FITTING_RATE)
        for _ in range(FITTING_STEPS):
            torch.nn.functional.cross_entropy(decision(fitting[0]), fitting[1]).backward()
            optimizer.step()
            optimizer.zero_grad()
        with torch.no_grad():
            first, second = (
                (decision(seen).argmax(dim=1) == odd).double().mean() for seen, odd in (fitting, validation)
            )
        return first.item(), second.item()
