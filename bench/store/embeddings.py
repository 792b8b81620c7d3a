"""The embedding cache: a folder for each encoder's content, holding vectors by the hash of their pixels."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from bench.api.files import atomic, cache_dir, digest


class EmbeddingCache:
    """Shards are written once and never changed, so runs can share the cache without a lock."""

    def __init__(self, content: str) -> None:
        self.folder = cache_dir("embeddings") / content[:32]

    def read(self, wanted: set[str]) -> Iterator[tuple[str, NDArray[np.float32]]]:
        """The stored vectors of those pixel hashes. A damaged shard fails its CRC and is dropped."""
        for path in sorted(self.folder.glob("*.npz")):
            try:
                with path.open("rb") as file, np.load(file) as shard:
                    names = shard["pixels"].astype(str).tolist()
                    vectors = shard["vectors"] if wanted.intersection(names) else []
            except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
                with suppress(OSError):
                    path.unlink()
                continue
            yield from ((name, vector) for name, vector in zip(names, vectors, strict=False) if name in wanted)

    def write(self, names: Sequence[str], vectors: NDArray[np.float32]) -> None:
        with atomic(self.folder / f"{digest(names)[:32]}.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, pixels=np.array(names, dtype="S"), vectors=vectors)
