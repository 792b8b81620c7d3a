"""A trained oddball net as a model: its encoder, and its decision."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import bench
from bench.api.arrays import Floats, Indices, Vectors
from bench.api.files import digest
from bench.api.trials import ODD_ONE_OUT
from bench_relational.hyperparameters import OddballHyperparameters, SimCLR
from bench_relational.runs import Trained

if TYPE_CHECKING:
    from bench_relational.loop import Learner
    from bench_relational.oddball.nets import OddballNet

_TRIALS_AT_ONCE = 8192


class TrainedOddball(Trained):
    hyper: OddballHyperparameters

    def learner(self) -> Learner:
        from bench_relational.oddball.training import OddballLearner

        return OddballLearner(self.hyper)

    def model(self, epoch: int | None = None) -> bench.Model:
        file, sha256 = self.stage(epoch)
        hyper, check = self.hyper, self.history[-1 if epoch is None else epoch]
        objective = "with SimCLR on" if isinstance(hyper, SimCLR) else "on the geometric features of"
        shapes = f"{hyper.others} other quadrilaterals" if hyper.others else "the oddball's own 11 shapes"
        return bench.Model(
            hyper.spec(epoch),
            partial(_load, file, hyper.size),
            lambda: digest(sha256, hyper.size),
            decisions={ODD_ONE_OUT: bench.Decision("feedforward on cosines", partial(choose, file), lambda: sha256)},
            series=None if epoch is None else hyper.spec(),
            epoch=epoch,
            trained_on=("oddball",),
            fingerprint_is_complete=True,
            validation_accuracy=check.validation_accuracy,
            note=f"Trained {objective} {shapes} for {check.epoch} epochs, "
            f"to a validation accuracy of {check.validation_accuracy:.2f}.",
        )


def _read(file: Path) -> OddballNet:
    import safetensors.torch

    from bench_relational.oddball.nets import OddballNet

    return OddballNet.from_weights(safetensors.torch.load_file(file))


def _load(file: Path, size: int) -> bench.Network:
    return bench.Network(_read(file).encoder, size, mean=(0, 0, 0), std=(1, 1, 1))


def choose(file: Path, features: Vectors, trials: Indices) -> Floats:
    import torch

    from bench_relational.oddball.nets import cosine_matrices, relations
    from bench_relational.oddball.views import PANELS

    if trials.shape[1] != PANELS:
        raise bench.BenchError(f"The net chooses among {PANELS} panels, not {trials.shape[1]}.")
    decision, embeddings = _read(file).decision.double(), torch.tensor(features)
    with torch.no_grad():
        parts = torch.tensor(trials).split(_TRIALS_AT_ONCE)
        return torch.cat([decision(relations(cosine_matrices(embeddings, part))) for part in parts]).numpy()
