"""A trained match-to-sample net as a model: its encoder, with a decision of its own."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy
from PIL import Image

import bench
from bench.api.arrays import Floats, Indices, Vectors
from bench.api.trials import MATCH_TO_SAMPLE
from bench_dmts.drawing import SIDE, draw
from bench_relational.hyperparameters import BaselineMatch, MatchHyperparameters
from bench_relational.runs import Trained
from bench_relational.stages import stage_file

if TYPE_CHECKING:
    from bench_relational.loop import Learner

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
        """The encoder's features of a blank screen and of one drawing."""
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

    def learner(self) -> Learner:
        from bench_relational.dmts.corpus import corpus
        from bench_relational.dmts.training import MatchLearner

        probes, count = self.probes, self.hyper.drawings
        return MatchLearner(self.hyper, bench.embed(self.encoder, corpus(count + count // 8)), probes)

    def model(self, epoch: int | None = None) -> bench.Model:
        file, sha256 = self.stage(epoch)
        rule = "lstm, concatenated" if isinstance(self.hyper, BaselineMatch) else "lstm, relational"
        return replace(
            self.encoder,
            name=self.hyper.spec(epoch),
            decisions={MATCH_TO_SAMPLE: bench.Decision(rule, partial(choose, file), lambda: sha256)},
            series=None if epoch is None else self.hyper.spec(),
            epoch=epoch,
            baseline=False,
            run=None,
            validation_accuracy=self.history[-1 if epoch is None else epoch].validation_accuracy,
            trained_on=tuple(dict.fromkeys(("dmts", *self.encoder.trained_on))),
            note=f"Shares the embeddings of its frozen encoder, {self.encoder.name}, and so its other headlines. "
            "Its choices in dmts, and its headline there, are its own.",
        )


def choose(file: Path, features: Vectors, samples: Indices, options: Indices, delay: int) -> Floats:
    import safetensors.torch
    import torch

    from bench_relational.dmts.nets import OPTIONS, MatchNet

    net = MatchNet.from_weights(safetensors.torch.load_file(file)).double()
    if features.shape[1] != len(net.centre):
        raise bench.BenchError(f"The net learnt from {len(net.centre)} features, and is given {features.shape[1]}.")
    if options.shape[1] != OPTIONS:
        raise bench.BenchError(f"The net chooses among {OPTIONS} options, not {options.shape[1]}.")
    with torch.no_grad():
        projected = net.project(torch.tensor(features, dtype=torch.float64))
        distinct, place = torch.tensor(samples).unique(return_inverse=True)
        memory = net.remember(projected[distinct], delay)[place]
        scores: Floats = net.decision(memory, projected[torch.tensor(options)]).numpy()
    return scores
