"""The cache of embeddings has a folder for each encoder's content, with vectors by the hash of their pixels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from bench.api.arrays import Vectors
from bench.api.files import atomic, cache_dir, digest, unless_read_only
from bench.kit.archives import DAMAGE


class EmbeddingCache:
    """Shards are written once and never changed, so runs can share the cache without a lock."""

    def __init__(self, content: str) -> None:
        self.folder = cache_dir("embeddings") / content[:32]

    def read(self, wanted: set[str]) -> Iterator[tuple[str, Vectors]]:
        """Yield the vectors of those pixel hashes, the newest last. A damaged shard fails its CRC and is dropped."""
        for path in self._shards():
            try:
                with path.open("rb") as file, np.load(file) as shard:
                    names = shard["pixels"].astype(str).tolist()
                    vectors = shard["vectors"] if wanted.intersection(names) else []
            except DAMAGE:
                with suppress(OSError):
                    path.unlink()
                continue
            yield from ((name, vector) for name, vector in zip(names, vectors, strict=False) if name in wanted)

    def write(self, names: Sequence[str], vectors: Vectors) -> None:
        # Shards are numbered, and not dated, since the clocks of a cluster's nodes may disagree.
        before, images = self._shards(), digest(names)[:24]
        path = self.folder / f"{int(before[-1].name[:8]) + 1 if before else 0:08d}-{images}.npz"
        with unless_read_only():
            with atomic(path) as scratch, scratch.open("wb") as file:
                np.savez(file, pixels=np.array(names, dtype="S"), vectors=vectors)
            for replaced in (shard for shard in before if shard.stem.endswith(images)):
                replaced.unlink(missing_ok=True)

    def _shards(self) -> list[Path]:
        return sorted(self.folder.glob(f"{'[0-9]' * 8}-*.npz"))
