"""Features that are too long to hold, such as a whole early layer, become short vectors with the same dot products."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bench.api.arrays import Vectors
from bench.api.errors import BenchError
from bench.api.files import cache_dir, unless_read_only

MOST_BYTES = 600e6
"""One layer's vectors may take this much memory. Scoring copies them in float64, and the network needs room too."""
MOST_TOGETHER = 1.5e9
"""All the layers that one pass reads may take this much."""
MOST_IMAGES = 6000
"""Past this, the dot products themselves would not fit."""
_BLOCK_BYTES = 200e6


def layers_to_shorten(widths: Mapping[str, int], images: int, *, whole: bool, dot_products_suffice: bool) -> list[str]:
    """Return the layers whose vectors must go through the disk. What cannot fit in any way is refused."""
    possible = whole and dot_products_suffice and images <= MOST_IMAGES
    long = [name for name, width in widths.items() if possible and width > images]
    held = {name: 4 * images * (images if name in long else width) for name, width in widths.items()}
    too_long = [name for name, size in held.items() if whole and size > MOST_BYTES]
    if too_long or (len(held) > 1 and sum(held.values()) > MOST_TOGETHER):
        fitting = [name for name in held if name not in too_long]
        ways = ["--pool mean"] if whole else []
        if whole and dot_products_suffice:
            ways.append(f"a pool of at most {MOST_IMAGES:,} images")
        narrower = f"a layer of at most {MOST_BYTES / 4 / images:,.0f} values"
        ways.append(f"one of these layers at a time: {', '.join(fitting)}" if fitting else narrower)
        raise BenchError(
            f"The features of {images:,} images at {', '.join(too_long or held)} would take "
            f"{sum(held[name] for name in too_long or held) / 1e9:.1f} GB of memory. What would fit: {'; '.join(ways)}."
        )
    return long


class Spool:
    """A spool holds rows of features in a file with no name, which is gone when the process is."""

    def __init__(self, widths: Mapping[str, int], images: int) -> None:
        folder = Path(tempfile.gettempdir())
        with unless_read_only():  # The cache is preferred, since a temporary folder may itself lie in memory.
            cache_dir("embeddings").mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=cache_dir("embeddings")).close()
            folder = cache_dir("embeddings")
        free, needed = shutil.disk_usage(folder).free, {name: 4 * width * images for name, width in widths.items()}
        if sum(needed.values()) > 0.9 * free:
            fitting = ", ".join(name for name, size in needed.items() if size <= 0.9 * free) or "none"
            raise BenchError(
                f"--pool none needs {sum(needed.values()) / 1e9:.1f} GB of disk for a while, and {folder} has "
                f"{free / 1e9:.1f} GB free. Set BENCH_CACHE to a larger disk, or use --pool mean. "
                f"Layers that would fit one at a time: {fitting}."
            )
        self.widths, self.images = widths, images
        self.files = {name: tempfile.TemporaryFile(dir=folder) for name in widths}  # noqa: SIM115

    def add(self, layer: str, rows: Vectors) -> None:
        self.files[layer].write(np.ascontiguousarray(rows).data)

    def shortened(self, layer: str) -> Vectors:
        """Return vectors with the layer's dot products, and no more values than there are images."""
        from scipy.linalg import blas, lapack

        width, step = self.widths[layer], max(1, int(_BLOCK_BYTES / 8 / self.images))
        products = np.zeros((self.images, self.images), order="F")
        with self.files.pop(layer) as file:
            for start in range(0, width, step):
                block = np.empty((self.images, min(step, width - start)))
                for place, row in enumerate(block):
                    file.seek(4 * (place * width + start))
                    row[:] = np.frombuffer(file.read(4 * len(row)), dtype=np.float32)
                products = blas.dsyrk(1.0, block.T, 1.0, products, trans=1, lower=1, overwrite_c=1)
        # A Cholesky factor's rows have those dot products. Pivoting allows for images with the same features.
        factor, order, rank, _ = lapack.dpstrf(products, tol=1e-15 * products.diagonal().max(), lower=1, overwrite_a=1)
        short = np.zeros((self.images, max(rank, 1)), dtype=np.float32)
        short[order - 1, :rank] = np.tril(factor[:, :rank])
        return short

    def close(self) -> None:
        for file in self.files.values():
            file.close()
