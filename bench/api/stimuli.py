"""A task's stimuli are a pool of images."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from bench.api.errors import BenchError
from bench.api.files import digest
from bench.api.images import check_images, read_image
from bench.api.progress import progress

if TYPE_CHECKING:
    import pandas as pd


def pixel_digest(image: Image.Image) -> str:
    """Return a hash of what a picture shows, whichever way it is stored."""
    if image.mode != "L":
        red, green, blue = (band.tobytes() for band in image.convert("RGB").split())
        pixels = red if red == green == blue else red + green + blue
    else:
        pixels = image.tobytes()
    return hashlib.sha256(f"{image.size}".encode() + pixels).hexdigest()


def decode(png: bytes) -> Image.Image:
    return Image.open(BytesIO(png))


@dataclass(frozen=True)
class Stimuli:
    """A pool holds distinct images, and a table with a row for each. Trials are indices into it.

    Images stay compressed, or in their files, until `image` is called.
    """

    table: pd.DataFrame
    """The table holds only text, numbers and Booleans. Its `file` is each image's path in `bench stimuli`."""
    digests: Sequence[str]
    sources: Sequence[bytes | Callable[[], Image.Image]]

    def __post_init__(self) -> None:
        if len(self.table) != len(self.sources) or not len(self.sources):
            raise BenchError(f"The task has {len(self.sources)} images for {len(self.table)} rows of stimuli.")
        if "file" not in self.table or not self.table["file"].is_unique:
            raise BenchError("A table of stimuli needs a `file` column with a distinct name for each image.")

    @classmethod
    def from_images(cls, rows: Any, images: Iterable[Image.Image]) -> Stimuli:
        """Return a pool of drawn images (mode L or RGB) and a table's rows. A generator keeps the memory flat."""
        import pandas as pd

        table = pd.DataFrame(rows).reset_index(drop=True)
        if "file" not in table:
            table.insert(0, "file", [f"{index:05d}.png" for index in range(len(table))])
        packed: list[tuple[str, bytes]] = []
        with progress("drawing", len(table)) as advance, ThreadPoolExecutor(1) as packer:
            # One image is compressed while the next is drawn.
            pending = None
            for image in images:
                if image.mode not in ("L", "RGB"):
                    raise BenchError(f"A stimulus must be drawn in mode L or RGB, not {image.mode}.")
                packed += [pending.result()] if pending else []
                pending = packer.submit(_pack, image.copy())
                advance(1)
            packed += [pending.result()] if pending else []
        return cls(table, [name for name, _ in packed], [png for _, png in packed])

    @classmethod
    def from_files(cls, rows: Any, paths: Sequence[Path], background: int = 255) -> Stimuli:
        """Return a pool of a lab's files. Each is read now, so that a bad one stops the run before a model loads."""
        import pandas as pd

        digests = check_images(paths, lambda path: pixel_digest(read_image(path, background)))
        sources = [partial(_read_again, path, background, seen) for path, seen in zip(paths, digests, strict=True)]
        return cls(pd.DataFrame(rows).reset_index(drop=True), digests, sources)

    def digest(self) -> str:
        """Return a hash of the pictures and of their table, whatever their files are called."""
        # Rounding keeps the last bits of a measured column, which differ between platforms, out of the identity.
        return digest(
            list(self.digests), self.table.drop(columns="file").to_csv(float_format="%.6g", lineterminator="\n")
        )

    def __len__(self) -> int:
        return len(self.sources)

    def image(self, index: int) -> Image.Image:
        source = self.sources[index]
        return decode(source) if isinstance(source, bytes) else source()

    def images(self) -> Iterator[Image.Image]:
        return map(self.image, range(len(self)))


def _pack(image: Image.Image) -> tuple[str, bytes]:
    png = BytesIO()
    image.save(png, "PNG", compress_level=1)
    return pixel_digest(image), png.getvalue()


def _read_again(path: Path, background: int, seen: str) -> Image.Image:
    image = read_image(path, background)
    if pixel_digest(image) != seen:
        raise BenchError(f"{path} changed during the run. Run again.")
    return image
