"""A sketch shows whether a pool is the suite's but for rounding, as another platform may draw it."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from bench.api.arrays import Indices
from bench.api.files import digest, file_digest
from bench.api.stimuli import Stimuli
from bench.api.task import Settings, Task
from bench.engine.registry import registry
from bench.kit.archives import cached_files

SUMS = 6
TOLERANCE = 32
"""Two images' RGB values may lie this far apart, which is one grey level in 340 pixels, or 18 in a single one."""


def sketch(stimuli: Stimuli) -> Indices:
    """Return for each image a few sums of its pixels under random signs.

    Between two images, the root mean square of these sums' differences is about the length of their difference.
    """
    return np.array([_sums(image) for image in stimuli.images()])


def _sums(image: Image.Image) -> Indices:
    pixels = np.asarray(image.convert("RGB")).ravel()
    # Relative to one corner, so that only the ink has to be summed.
    ink = np.flatnonzero(pixels != pixels[0])
    signs, totals = _signs(image.size)
    sums: Indices = (pixels[ink].astype(np.intp) - pixels[0]) @ signs[ink] + int(pixels[0]) * totals
    return sums


@cache
def _signs(size: tuple[int, int]) -> tuple[Indices, Indices]:
    # From a hash, since NumPy's generators may change between releases.
    count = 3 * size[0] * size[1] * SUMS
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(repr(size).encode()).digest(count // 8 + 1), np.uint8))
    signs = (2 * bits[:count].astype(np.int8) - 1).reshape(-1, SUMS)
    return signs, signs.sum(axis=0)  # type: ignore[return-value]


def standard_hash(task: Task, settings: Settings, pool: Stimuli) -> str | None:
    """Return the hash of the suite's pool, if that is what the task has drawn here."""
    standard, usual = registry().suite().standards.get(task.name), task.settings()
    is_default = (settings.seed, settings.quick, settings.options) == (usual.seed, usual.quick, usual.options)
    if not (standard and standard.sketch and is_default and standard.version == str(task.version)):
        return None
    return standard.stimuli if pool.digest() == standard.stimuli or match(pool, standard.sketch) else None


def match(stimuli: Stimuli, stored: Path) -> bool:
    def compare() -> dict[str, bytes]:
        theirs = np.load(stored)
        near = len(theirs) == len(stimuli) and (((sketch(stimuli) - theirs) ** 2.0).mean(axis=1) <= TOLERANCE**2).all()
        return {"near": bytes([bool(near)])}

    return bool(
        cached_files("stimuli", digest(list(stimuli.digests), file_digest(stored), TOLERANCE), compare)["near"][0]
    )
