"""A few fixed images that show how an encoder behaves."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bench.api.arrays import Pixels, Vectors
from bench.api.errors import BenchError

Embed = Callable[[Pixels], ArrayLike]
_ROUNDING = 1e-3
BATCH_DEPENDENT = (
    "An image's features depend on the other images in its batch. "
    "Put the network in eval mode, and normalise each image by itself."
)


@dataclass(frozen=True)
class Behaviour:
    signature: str
    """A hash of the probes' vectors, which changes with nearly any change to code or weights."""
    sizes: tuple[float, ...]
    """The lengths of those vectors and the distances between them, which any machine finds nearly the same."""
    features: int
    random: bool
    batch_dependent: bool
    constant: bool


def probe_images(size: int) -> Pixels:
    """A dark disc, a light wedge and coloured noise."""
    y, x = (np.mgrid[:size, :size] + 0.5) / size
    disc = np.where((x - 0.4) ** 2 + (y - 0.55) ** 2 < 0.05, 0, 255)
    wedge = np.where((y > 0.2) & (x > y) & (x < 0.85), 255, 0)
    noise = np.random.default_rng(0).integers(0, 256, (size, size, 3))
    return np.stack([*(np.dstack([grey] * 3) for grey in (disc, wedge)), noise]).astype(np.uint8)


def vectors(embed: Embed, pixels: Pixels) -> Vectors:
    """An encoder's answer, checked: one finite vector for each image."""
    answer = embed(pixels)
    try:
        with np.errstate(over="ignore"):
            found = np.array(answer, dtype=np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise BenchError(
            f"The model gives a {type(answer).__name__} that is no array of numbers ({error}). "
            "Return a NumPy array, N x features."
        ) from error
    if found.ndim != 2 or len(found) != len(pixels) or not found.size:
        raise BenchError(
            f"The model gives shape {found.shape} for a batch of {len(pixels)}. Return one vector an image, "
            f"shape ({len(pixels)}, features): pool or flatten the other axes, and do not squeeze the first."
        )
    if not np.isfinite(found).all():
        raise BenchError(
            "The model's features are not finite (NaN or infinity). "
            "Look for damaged weights, a division by zero, or an overflow in half precision."
        )
    return found


def observe(embed: Embed, size: int, columns: Sequence[slice] = (slice(None),)) -> list[Behaviour]:
    """Show the probes together, then one of them alone, twice. Each layer's columns are judged by themselves."""
    images = probe_images(size)
    together = vectors(embed, images.copy())
    alone, again = (vectors(embed, images[1:2].copy())[0] for _ in range(2))
    if alone.shape != together[1].shape:
        raise BenchError("The number of features depends on the batch. Return the same number for every image.")
    return [_behaviour(together[:, own], alone[own], again[own]) for own in columns]


def _behaviour(together: Vectors, alone: Vectors, again: Vectors) -> Behaviour:
    slack = _ROUNDING * np.abs(together[1]).max()
    random = bool(np.abs(alone - again).max() > slack)
    sizes = np.linalg.norm(np.vstack([together, together - np.roll(together, 1, axis=0)]).astype(np.float64), axis=1)
    return Behaviour(
        signature=hashlib.sha256(together.tobytes()).hexdigest(),
        sizes=() if random else tuple(float(f"{size:.6g}") for size in sizes),
        features=together.shape[1],
        random=random,
        batch_dependent=not random and bool(np.abs(alone - together[1]).max() > slack),
        constant=bool(np.ptp(together, axis=0).max() <= 1e-7 * np.abs(together).max()),
    )
