"""As a model, a trained oddball net is its encoder and its decision."""

from functools import partial
from pathlib import Path

import bench
from bench.api.arrays import Floats, Indices, Vectors
from bench.api.files import digest
from bench.api.trials import ODD_ONE_OUT
from bench_relational.hyperparameters import OddballHyperparameters, SimCLR
from bench_relational.runs import Check, Trained


class TrainedOddball(Trained):
    hyper: OddballHyperparameters

    def train(self) -> list[Check]:
        from bench_relational.loop import train
        from bench_relational.oddball.training import OddballLearner

        return train(partial(OddballLearner, self.hyper), self.folder)

    def with_weights(self, file: Path, check: Check) -> bench.Model:
        hyper = self.hyper
        objective = "with SimCLR on" if isinstance(hyper, SimCLR) else "on the geometric features of"
        shapes = f"{hyper.others} other quadrilaterals" if hyper.others else "the oddball's own 11 shapes"
        decision = bench.Decision("feedforward on cosines", partial(_choose, file), lambda: check.sha256)
        return bench.Model(
            hyper.net,
            partial(_load, file, hyper.size),
            lambda: digest(check.sha256, hyper.size),
            decisions={ODD_ONE_OUT: decision},
            trained_on=("oddball",),
            fingerprint_is_complete=True,
            note=f"Trained {objective} {shapes} for {check.epoch} epochs, "
            f"to a validation accuracy of {check.validation_accuracy:.2f}.",
        )


def _load(file: Path, size: int) -> bench.Network:
    from bench_relational.oddball.nets import OddballNet

    return bench.Network(OddballNet.read(file).encoder, size, mean=(0, 0, 0), std=(1, 1, 1))


def _choose(file: Path, features: Vectors, trials: Indices) -> Floats:
    from bench_relational.oddball.nets import OddballNet

    return OddballNet.read(file).choose(features, trials)
