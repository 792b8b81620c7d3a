"""A trained match-to-sample net as a model: its encoder, with a decision of its own."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from PIL import Image

import bench
from bench.api.subject import MATCH_TO_SAMPLE, Floats, Indices
from bench_dmts.drawing import SIDE, draw
from bench_relational.runs import Trained, stage_file
from bench_relational.settings import BaselineMatch, MatchSettings

if TYPE_CHECKING:
    from bench_relational.loop import Learner

_PROBE = "Repeat(3) { Trace(turningSpeed=1/5); Turn(1) }"


class TrainedMatch(Trained):
    settings: MatchSettings

    def __init__(self, settings: MatchSettings) -> None:
        encoders = bench.resolve(settings.encoder)
        if len(encoders) != 1:
            raise bench.UsageError(f"The encoder must be one model, but {settings.encoder} is {len(encoders)}.")
        self.encoder = encoders[0]
        fingerprint = self.encoder.fingerprint() if self.encoder.fingerprint else None
        super().__init__(replace(settings, encoder=self.encoder.name), fingerprint)

    @cached_property
    def probes(self) -> NDArray[np.float32]:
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

        probes, count = self.probes, self.settings.drawings
        return MatchLearner(self.settings, bench.embed(self.encoder, corpus(count + count // 8)), probes)

    def model(self, epoch: int | None = None) -> bench.Model:
        file, sha256 = self.stage(epoch)
        rule = "lstm, concatenated" if isinstance(self.settings, BaselineMatch) else "lstm, relational"
        return replace(
            self.encoder,
            name=self.settings.spec(epoch),
            decisions={MATCH_TO_SAMPLE: bench.Decision(rule, partial(choose, file), lambda: sha256)},
            series=None if epoch is None else self.settings.spec(),
            epoch=epoch,
            baseline=False,
            trained_on=tuple(dict.fromkeys(("dmts", *self.encoder.trained_on))),
            note=f"Shares the embeddings of its frozen encoder, {self.encoder.name}, and so its headlines. "
            "Only its choices in dmts are its own.",
        )


def choose(file: Path, features: NDArray[np.float32], samples: Indices, options: Indices, delay: int) -> Floats:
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
