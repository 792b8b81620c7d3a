"""As a model, a trained match-to-sample net is its encoder with a decision of its own."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import safetensors.numpy
from PIL import Image

import bench
from bench.api.arrays import Floats, Indices, Vectors
from bench.api.trials import MATCH_TO_SAMPLE
from bench_dmts.drawing import SIDE, draw
from bench_relational.hyperparameters import BaselineMatch, MatchHyperparameters
from bench_relational.runs import Check, Trained, stage_file

_PROBE = "Repeat(3) { Trace(turningSpeed=1/5); Turn(1) }"


class TrainedMatch(Trained):
    hyper: MatchHyperparameters

    def __init__(self, hyper: MatchHyperparameters) -> None:
        encoders = bench.resolve(hyper.encoder)
        if len(encoders) != 1:
            raise bench.UsageError(f"The encoder must be one model, but {hyper.encoder} is {len(encoders)}.")
        self.encoder = encoders[0]
        fingerprint = self.encoder.fingerprint() if self.encoder.fingerprint else None
        super().__init__(replace(hyper, encoder=self.encoder.name), fingerprint)

    @cached_property
    def probes(self) -> Vectors:
        """Return the encoder's features of a blank screen and of one drawing."""
        images = [Image.new("L", (SIDE, SIDE), "white"), draw(_PROBE)]
        return bench.embed(self.encoder, bench.Stimuli.from_images({"role": ["blank", "probe"]}, images))

    def is_current(self) -> bool:
        # A fingerprint does not cover the encoder's code, and some encoders have none.
        try:
            weights = safetensors.numpy.load_file(stage_file(self.folder, 0))
        except safetensors.SafetensorError:
            return False
        then, now = np.stack([weights["blank"], weights["probe"]]), self.probes
        return then.shape == now.shape and bool(np.abs(then - now).max() <= 1e-3 * np.abs(now).max())

    def train(self) -> list[Check]:
        from bench_relational.dmts.corpus import corpus
        from bench_relational.dmts.training import MatchLearner
        from bench_relational.loop import train

        probes, count = self.probes, self.hyper.drawings
        features = bench.embed(self.encoder, corpus(count + count // 8))
        return train(partial(MatchLearner, self.hyper, features, probes), self.folder)

    def with_weights(self, file: Path, check: Check) -> bench.Model:
        rule = "lstm, concatenated" if isinstance(self.hyper, BaselineMatch) else "lstm, relational"
        return replace(
            self.encoder,
            decisions={MATCH_TO_SAMPLE: bench.Decision(rule, partial(_choose, file), lambda: check.sha256)},
            baseline=False,
            run=None,
            trained_on=tuple(dict.fromkeys(("dmts", *self.encoder.trained_on))),
            note=f"Shares the embeddings of its frozen encoder, {self.encoder.name}, and so its other headlines. "
            "Its choices in dmts, and its headline there, are its own.",
        )


def _choose(file: Path, features: Vectors, samples: Indices, options: Indices, delay: int) -> Floats:
    from bench_relational.dmts.nets import MatchNet

    return MatchNet.read(file).double().choose(features, samples, options, delay)
