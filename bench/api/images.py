"""Reading image files as people save them, and showing a whole stimulus to a model."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from bench.api.errors import BenchError
from bench.api.files import is_clutter

MAX_PIXELS = 25_000_000
SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}


def find_images(folder: Path) -> list[Path]:
    """Every image below `folder`, through linked folders too, in a fixed order."""
    if not folder.is_dir():
        raise BenchError(f"{folder} is not a folder.")
    found: list[Path] = []
    for path in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if is_clutter(Path(path.name)):
            continue
        if path.is_dir():
            found += find_images(path)
        elif path.suffix.lower() in SUFFIXES:
            found.append(path)
    return found


def read_image(path: Path, background: int = 255) -> Image.Image:
    """The upright RGB picture in a file, with transparency laid on the grey `background`."""
    too_large = f"{path} has more than {MAX_PIXELS:,} pixels. Scale it down."
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            opened = Image.open(path)
        with opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise BenchError(too_large)
            image = _eight_bit(ImageOps.exif_transpose(opened), path)
    except Image.DecompressionBombError:
        raise BenchError(too_large) from None
    except FileNotFoundError:
        raise BenchError(f"{path} is missing.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise BenchError(f"{path} cannot be read as an image: {error}") from error
    if image.has_transparency_data:
        ground = Image.new("RGBA", image.size, (background, background, background, 255))
        image = Image.alpha_composite(ground, image.convert("RGBA"))
    return image.convert("RGB")


def _eight_bit(image: Image.Image, path: Path) -> Image.Image:
    if image.mode == "F":
        raise BenchError(f"{path} holds floating-point pixels, whose white is ambiguous. Save it with 8 or 16 bits.")
    if not image.mode.startswith("I"):
        return image
    # Pillow clips 16-bit grey at 255 instead of scaling it.
    levels = np.asarray(image)
    if levels.min() < 0 or levels.max() > 65535:
        raise BenchError(f"{path} holds 32-bit pixels, whose white is ambiguous. Save it with 8 or 16 bits.")
    grey = Image.fromarray(np.rint(levels / 257).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(levels != image.info["transparency"]).convert("L"))
    return grey


def border_colour(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The background of a picture: the median of its outermost pixels, one value a channel."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return np.atleast_1d(np.median(border, axis=0)).astype(np.uint8)


def fit_square(image: Image.Image, size: int) -> NDArray[np.uint8]:
    """The whole picture as RGB of `size` x `size`: padded with its background, never cropped."""
    if image.width != image.height:
        side = max(image.size)
        square = Image.new(image.mode, (side, side), tuple(border_colour(np.asarray(image)).tolist()))
        square.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
        image = square
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC).convert("RGB"))
