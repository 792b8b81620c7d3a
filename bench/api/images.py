"""This module reads image files as people save them, and fits a whole stimulus to a model's input."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from bench.api.arrays import Pixels
from bench.api.errors import BenchError
from bench.api.files import is_clutter
from bench.api.progress import progress

ANSWER = (0, 158, 115)
"""A frame of this colour marks the right answer."""
MAX_PIXELS = 25_000_000
_LARGEST_SQUARE = 8000
_FAINT = 8
"""Ink within this many grey levels of the background cannot be seen."""
_BITS, _PHOTOMETRIC, _WHITE_IS_ZERO = 258, 262, 0
_MOST_NAMED = 10
SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}


class _TooLarge(BenchError):
    """A picture has more pixels than the limit."""


def find_images(folder: Path) -> list[Path]:
    """Return every image below `folder`, through linked folders too, in a fixed order."""
    if not folder.is_dir():
        raise BenchError(f"{folder} is not a folder.")
    images: list[Path] = []
    for path in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if is_clutter(Path(path.name)):
            continue
        if path.is_dir():
            images += find_images(path)
        elif path.suffix.lower() in SUFFIXES:
            images.append(path)
    return images


def check_images(paths: Sequence[Path], read: Callable[[Path], str]) -> list[str]:
    """Return what `read` makes of each file, or name the first bad files and count the rest.

    If any is past the limit on pixels, only the files' headers are read, so that the refusal is quick.
    """

    def header(path: Path) -> str:
        with _opened(path, MAX_PIXELS):
            return ""

    for step in (header, read):
        values, faults = [], []
        with progress("reading", len(paths)) as advance:
            for path in paths:
                try:
                    values.append(step(path))
                except BenchError as error:
                    faults.append(error)
                advance(1)
        if faults and (step is read or any(isinstance(fault, _TooLarge) for fault in faults)):
            rest = [f"{len(faults) - _MOST_NAMED:,} more cannot be read."] if len(faults) > _MOST_NAMED else []
            raise BenchError("\n".join([*map(str, faults[:_MOST_NAMED]), *rest]))
    return values


def read_image(path: Path, background: int = 255) -> Image.Image:
    """Return the upright RGB stimulus in a file, with transparency laid on the grey `background`."""
    image = _upright(path, MAX_PIXELS)
    flat = _flatten(image, background)
    if image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        if np.ptp(alpha) > _FAINT and np.ptp(np.asarray(flat)) <= _FAINT:
            raise BenchError(
                f"{path} would be blank: its ink lies on transparency, and has the colour of the task's background. "
                "Save it on a background of its own."
            )
    return flat


def longest_side(path: Path) -> int:
    """Return a picture's longest side in pixels, from the file's header alone."""
    with _opened(path, MAX_PIXELS) as file:
        return max(file.size)


def read_photo(path: Path) -> Image.Image:
    """Return a photo to train on. It may be as large as Pillow allows."""
    return _flatten(_upright(path, None), 255)


def _upright(path: Path, most_pixels: int | None) -> Image.Image:
    with _opened(path, most_pixels) as file:
        tags = getattr(file, "tag_v2", {})
        if file.mode.startswith("I") and tags.get(_BITS) == (32,):
            raise BenchError(f"{path} holds 32-bit pixels, whose white is ambiguous. Save it with 8 or 16 bits.")
        negative = tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO
        return _eight_bit(ImageOps.exif_transpose(file), path, negative=negative)


@contextmanager
def _opened(path: Path, most_pixels: int | None) -> Iterator[Image.Image]:
    too_large = f"{path} has more than {most_pixels or 2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels. Scale it down."
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path) as file,
        ):
            if most_pixels and file.width * file.height > most_pixels:
                raise _TooLarge(too_large)
            yield file
    except Image.DecompressionBombError:
        raise _TooLarge(too_large) from None
    except FileNotFoundError:
        raise BenchError(f"{path} is missing.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise BenchError(f"{path} cannot be read as an image: {error}") from error


def _flatten(image: Image.Image, background: int) -> Image.Image:
    if image.has_transparency_data:
        ground = Image.new("RGBA", image.size, (background, background, background, 255))
        image = Image.alpha_composite(ground, image.convert("RGBA"))
    return image.convert("RGB")


def _eight_bit(image: Image.Image, path: Path, *, negative: bool) -> Image.Image:
    if image.mode == "F":
        raise BenchError(f"{path} holds floating-point pixels, whose white is ambiguous. Save it with 8 or 16 bits.")
    if not image.mode.startswith("I"):
        return image
    # Pillow clips 16-bit grey at 255 instead of scaling it, and turns a negative over only at 8 bits or fewer.
    levels = np.asarray(image)
    if levels.min() < 0 or levels.max() > 65535:
        raise BenchError(f"{path} holds 32-bit pixels, whose white is ambiguous. Save it with 8 or 16 bits.")
    if 0 < levels.max() <= 255:
        raise BenchError(f"{path} has 16 bits but no value above 255, so it would be blank. Save it with 8 bits.")
    grey = Image.fromarray(np.rint((65535 - levels if negative else levels) / 257).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(levels != image.info["transparency"]).convert("L"))
    return grey


def border_colour(pixels: Pixels) -> Pixels:
    """Return a picture's background, which is the median of its outermost pixels in each channel."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return np.atleast_1d(np.median(border, axis=0)).astype(np.uint8)


def on_canvas(image: Image.Image, size: tuple[int, int], grey: int | None = None) -> Image.Image:
    """Return the picture in the middle of a canvas of that grey level, or else of its own background."""
    colour = border_colour(np.asarray(image)).tolist() if grey is None else [grey] * len(image.getbands())
    canvas = Image.new(image.mode, size, tuple(colour))
    canvas.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    return canvas


def fit_square(image: Image.Image, size: int) -> Pixels:
    """Return the whole picture as RGB of `size` x `size`, padded with its background and never cropped."""
    if image.width != image.height:
        if max(image.size) > _LARGEST_SQUARE:  # The square around a long strip would take gigabytes.
            image = image.reduce(-(-max(image.size) // _LARGEST_SQUARE))
        image = on_canvas(image, (max(image.size), max(image.size)))
    return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC).convert("RGB"))
