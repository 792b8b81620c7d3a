"""A few fixed images show how an encoder behaves."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from bench.api.arrays import Pixels, Vectors
from bench.api.errors import BenchError
from bench.encoding.options import DEFAULT

Embed = Callable[[Pixels], ArrayLike]
_ROUNDING = 1e-3
BATCH_DEPENDENT = (
    "An image's features depend on the other images in its batch. "
    "Put the network in eval mode, and normalise each image by itself."
)


class Behaviour(BaseModel):
    """The probe images show this much of one layer."""

    signature: str | None
    """This is a hash of their exact vectors, which another processor may round otherwise, or None for random ones."""
    probes: tuple[float, ...]
    """These are the lengths of those vectors and the distances between them, which any machine finds nearly equal."""
    width: int
    batch_dependent: bool
    constant: bool
    finite: bool = True

    @property
    def random(self) -> bool:
        return self.signature is None


def probe_images(size: int) -> Pixels:
    """Return three images: a dark disc, a light wedge and coloured noise."""
    y, x = (np.mgrid[:size, :size] + 0.5) / size
    disc = np.where((x - 0.4) ** 2 + (y - 0.55) ** 2 < 0.05, 0, 255)
    wedge = np.where((y > 0.2) & (x > y) & (x < 0.85), 255, 0)
    noise = np.random.default_rng(0).integers(0, 256, (size, size, 3))
    return np.stack([*(np.dstack([grey] * 3) for grey in (disc, wedge)), noise]).astype(np.uint8)


def vectors(embed: Embed, pixels: Pixels) -> Vectors:
    """Return an encoder's answer, after checking that it is one finite vector for each image."""
    if not np.isfinite(features := any_vectors(embed, pixels)).all():
        raise not_finite()
    return features


def not_finite(layer: str = DEFAULT) -> BenchError:
    whose = "The model's features" if layer == DEFAULT else f"The features of the layer '{layer}'"
    return BenchError(
        f"{whose} are not finite (NaN or infinity). "
        "Look for damaged weights, a division by zero, or an overflow in half precision."
    )


def any_vectors(embed: Embed, pixels: Pixels) -> Vectors:
    """Return an encoder's answer, after checking that it is one vector for each image, whether finite or not."""
    answer = embed(pixels)
    try:
        with np.errstate(over="ignore"):
            features = np.array(answer, dtype=np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise BenchError(
            f"The model gives a {type(answer).__name__} that is no array of numbers ({error}). "
            "Return a NumPy array, N x features."
        ) from error
    if features.ndim != 2 or len(features) != len(pixels) or not features.size:
        raise BenchError(
            f"The model gives shape {features.shape} for a batch of {len(pixels)}. Return one vector an image, "
            f"shape ({len(pixels)}, features): pool or flatten the other axes, and do not squeeze the first."
        )
    return features


def by_layer(features: Vectors, widths: Sequence[int]) -> list[Vectors]:
    """Split the features of layers that stand side by side. The last layer takes all that is left."""
    return np.split(features, list(accumulate(widths[:-1])), axis=-1)


def observe(embed: Embed, size: int, widths: Sequence[int] = ()) -> list[Behaviour]:
    """Show the probes together, then one of them alone, twice. Each layer is judged by itself."""
    images = probe_images(size)
    together = any_vectors(embed, images.copy())
    alone, again = (any_vectors(embed, images[1:2].copy())[0] for _ in range(2))
    if alone.shape != together[1].shape:
        raise BenchError("The number of features depends on the batch. Return the same number for every image.")
    return list(map(_behaviour, *(by_layer(features, widths) for features in (together, alone, again))))


def _behaviour(together: Vectors, alone: Vectors, again: Vectors) -> Behaviour:
    if not all(np.isfinite(features).all() for features in (together, alone, again)):
        width = together.shape[1]
        return Behaviour(signature="", probes=(), width=width, batch_dependent=False, constant=False, finite=False)
    slack = _ROUNDING * np.abs(together[1]).max()
    random = bool(np.abs(alone - again).max() > slack)
    sizes = np.linalg.norm(np.vstack([together, together - np.roll(together, 1, axis=0)]).astype(np.float64), axis=1)
    return Behaviour(
        signature=None if random else hashlib.sha256(together.tobytes()).hexdigest(),
        probes=() if random else tuple(float(f"{size:.6g}") for size in sizes),
        width=together.shape[1],
        batch_dependent=not random and bool(np.abs(alone - together[1]).max() > slack),
        constant=bool(np.ptp(together, axis=0).max() <= 1e-7 * np.abs(together).max()),
    )
