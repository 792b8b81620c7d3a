"""A trained oddball net as a model: its encoder, and its decision."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import bench
from bench.api.files import digest
from bench.api.progress import warn
from bench.api.subject import ODD_ONE_OUT, Floats, Indices
from bench_relational.runs import Trained
from bench_relational.settings import OddballSettings, SimCLR

if TYPE_CHECKING:
    from bench_relational.loop import Learner
    from bench_relational.oddball.nets import OddballNet

_TRIALS_AT_ONCE = 8192


class TrainedOddball(Trained):
    settings: OddballSettings

    def __init__(self, settings: OddballSettings) -> None:
        super().__init__(settings)
        if (reached := self.history[-1].validation_accuracy) < settings.stop:
            warn(f"{settings.spec()} ran out of epochs at a validation accuracy of {reached:.3f}, not {settings.stop}.")

    def learner(self) -> Learner:
        from bench_relational.oddball.training import OddballLearner

        return OddballLearner(self.settings)

    def model(self, epoch: int | None = None) -> bench.Model:
        file, sha256 = self.stage(epoch)
        settings, check = self.settings, self.history[-1 if epoch is None else epoch]
        objective = "with SimCLR on" if isinstance(settings, SimCLR) else "on the geometric features of"
        shapes = f"{settings.others} other quadrilaterals" if settings.others else "the oddball's own 11 shapes"
        return bench.Model(
            settings.spec(epoch),
            partial(_load, file, settings.size),
            lambda: digest(sha256, settings.size),
            {ODD_ONE_OUT: bench.Decision("feedforward on cosines", partial(choose, file), lambda: sha256)},
            series=None if epoch is None else settings.spec(),
            epoch=epoch,
            trained_on=("oddball",),
            note=f"Trained {objective} {shapes} for {check.epoch} epochs, "
            f"to a validation accuracy of {check.validation_accuracy:.2f}.",
        )


def _read(file: Path) -> OddballNet:
    import safetensors.torch

    from bench_relational.oddball.nets import OddballNet

    return OddballNet.from_weights(safetensors.torch.load_file(file))


def _load(file: Path, size: int) -> bench.Network:
    return bench.Network(_read(file).encoder, size, mean=(0, 0, 0), std=(1, 1, 1))


def choose(file: Path, features: NDArray[np.float32], trials: Indices) -> Floats:
    import torch

    from bench_relational.oddball.nets import cosine_matrices, relations
    from bench_relational.oddball.views import PANELS

    if trials.shape[1] != PANELS:
        raise bench.BenchError(f"The net chooses among {PANELS} panels, not {trials.shape[1]}.")
    decision, embeddings = _read(file).decision.double(), torch.tensor(features)
    with torch.no_grad():
        parts = torch.tensor(trials).split(_TRIALS_AT_ONCE)
        return torch.cat([decision(relations(cosine_matrices(embeddings, part))) for part in parts]).numpy()
