"""`bench check` says what is wrong with a model plugin, and how to mend it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bench.api.errors import PLUGIN_FAULTS
from bench.api.model import Model
from bench.api.progress import cause
from bench.api.stimuli import Stimuli
from bench.api.subject import Subject
from bench.api.trials import MATCH_TO_SAMPLE, WHICH_HAS_MORE, Trials
from bench.encoding.loading import Adopt, load_backend
from bench.encoding.options import DEFAULT, EncodingOptions
from bench.encoding.probes import BATCH_DEPENDENT, probe_images, vectors


@dataclass(frozen=True)
class Finding:
    check: str
    passed: bool
    message: str


def check_model(model: Model, adopt: Adopt) -> Iterator[Finding]:
    options = EncodingOptions(device="cpu", eager=True)
    try:
        fingerprints = [model.fingerprint() for _ in range(2)] if model.fingerprint else [None, None]
        backend, second = (load_backend(model, options, adopt) for _ in range(2))
        images = probe_images(backend.size)
        embed = backend.runtime(images).embed
        blanks = np.stack([np.zeros_like(images[0]), np.full_like(images[0], 255)])
        features = vectors(embed, np.concatenate([images, blanks]))
    except PLUGIN_FAULTS as error:
        yield Finding("loads, and gives one finite vector an image", False, cause(error))
        return
    record = backend.records[DEFAULT]
    yield Finding("loads, and gives one finite vector an image", True, f"{record.width} features at {backend.size} px")
    yield _finding(
        "gives the same features twice",
        record.random,
        "The same image gave two different vectors. Turn off dropout and augmentation, or seed the noise by image.",
    )
    if not record.random:
        yield _finding("does not depend on the batch", record.batch_dependent, BATCH_DEPENDENT)
        again = vectors(second.runtime(images).embed, images)
        yield _finding(
            "loads the same weights twice",
            not record.batch_dependent and not np.allclose(again, features[:3], atol=1e-4 * np.abs(again).max()),
            "Two loads gave different features. Load the trained weights, or seed the initialisation.",
        )
    yield _finding(
        "tells images apart",
        bool(np.ptp(Subject(features[:3]).similarity(range(3))) < 1e-12) or record.constant,
        "Different images gave vectors in one direction, so every cosine is the same and every score is chance. "
        "Check that the images reach the network, and that it gives more than one feature.",
    )
    if model.fingerprint:
        yield _finding(
            "has a steady fingerprint",
            fingerprints[0] != fingerprints[1],
            "Two calls gave two fingerprints, so nothing would be cached. Hash the weights file.",
        )
    elif record.sources is None:
        yield Finding("caching", True, "off: give the Model a `fingerprint` of its weights to cache its vectors")
    stimuli = Stimuli.from_images({"probe": range(len(features))}, map(Image.fromarray, [*images, *blanks]))
    for paradigm in model.decisions:
        try:
            Subject(features, model.decisions).respond(_one_trial(paradigm), stimuli)
            yield Finding(f"decides in {paradigm}", True, "")
        except Exception as error:
            yield Finding(f"decides in {paradigm}", False, cause(error))


def _one_trial(paradigm: str) -> Trials:
    options = np.array([[0, 1] if paradigm == WHICH_HAS_MORE else [0, 1, 2, 3, 4, 0]])
    samples, delays = (np.array([0]), np.array([3])) if paradigm == MATCH_TO_SAMPLE else (None, None)
    return Trials(paradigm, "", options, np.array([0]), {"trial kind": ["probe"]}, samples, delays)


def _finding(check: str, failed: bool, advice: str) -> Finding:
    return Finding(check, not failed, advice if failed else "")
