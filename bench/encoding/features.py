"""A model's features for a pool of stimuli: from the cache where possible, computed where not."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from bench.api.arrays import Pixels, Vectors
from bench.api.errors import BenchError
from bench.api.images import fit_square
from bench.api.model import Model
from bench.api.progress import progress, warn
from bench.api.stimuli import Stimuli
from bench.api.torch_state import seeded
from bench.encoding import records
from bench.encoding.backend import Backend, Runtime
from bench.encoding.loading import load_backend
from bench.encoding.options import EncodingOptions
from bench.encoding.probes import BATCH_DEPENDENT, vectors
from bench.store.embeddings import EmbeddingCache

SHARD = 512
"""Images between two writes to the cache: the most that an interruption loses."""
CHECKED = 3


class Features:
    """The model is loaded at most once and, if its fingerprint is complete, only when something is missing."""

    def __init__(self, model: Model, options: EncodingOptions, *, force: bool = False) -> None:
        self.model, self.options, self.force = model, options, force
        self.engine = "cached"
        """What computed the last features."""

    @cached_property
    def _fingerprint(self) -> str | None:
        return self.model.fingerprint() if self.model.fingerprint else None

    @cached_property
    def _record_path(self) -> Path | None:
        return records.record_path(self.model, self._fingerprint, self.options) if self._fingerprint else None

    @cached_property
    def _recalled(self) -> records.FeatureRecord | None:
        return records.recall(self._record_path) if self._record_path else None

    @cached_property
    def _loaded(self) -> tuple[Backend, records.FeatureRecord]:
        before = self._fingerprint
        with seeded():
            backend = load_backend(self.model, self.options)
        if before and self.model.fingerprint and self.model.fingerprint() != before:
            raise BenchError("The weights changed while they were being read. Run again.")
        if backend.behaviour.batch_dependent:
            raise BenchError(BATCH_DEPENDENT)
        if backend.behaviour.random:
            warn(f"{self.model.name} gives other features on each call, so its scores hold that noise.")
        found = records.make_record(self.model, backend, fingerprint=before, options=self.options)
        known = self._recalled
        if self._record_path and (known is None or self.force or found.contradicts(known)):
            records.remember(self._record_path, found)
        return backend, found

    @property
    def is_loaded(self) -> bool:
        return "_loaded" in vars(self)

    @property
    def is_new(self) -> bool:
        """Whether the fingerprint shows, without loading the model, that it was never scored from this cache."""
        return self._record_path is not None and self._recalled is None

    @cached_property
    def record(self) -> records.FeatureRecord:
        known = self._recalled
        # A function is always probed again: the code that it calls may lie anywhere.
        if known and known.sources is not None and self.model.fingerprint_is_complete and not self.force:
            return known
        return self._loaded[1]

    def of(self, stimuli: Stimuli, label: str) -> Vectors:
        """One row for each image."""
        cache = EmbeddingCache(self.record.content) if self.record.content else None
        found = dict(cache.read(set(stimuli.digests))) if cache and not self.force else {}
        missing = list({name: place for place, name in enumerate(stimuli.digests) if name not in found}.values())
        self.engine = "cached"
        if missing:
            backend = self._backend()
            with progress(label, len(missing)) as advance, seeded():
                sample = [missing[place] for place in np.linspace(0, len(missing) - 1, CHECKED).astype(int)]
                runtime = backend.runtime(self._pixels(stimuli, sample))
                self.engine = runtime.name
                for start in range(0, len(missing), SHARD):
                    shard, parts = missing[start : start + SHARD], []
                    for part in self._compute(runtime, stimuli, shard):
                        parts.append(part)
                        advance(len(part))
                    names, computed = [stimuli.digests[place] for place in shard], np.concatenate(parts)
                    found.update(zip(names, computed, strict=True))
                    if cache:
                        cache.write(names, computed)
        return np.stack([found[name] for name in stimuli.digests])

    def _backend(self) -> Backend:
        backend, found = self._loaded
        if found.contradicts(self.record):
            raise BenchError(
                "The model has changed but its fingerprint has not, so that is not complete. "
                "Make it cover what changed, or take `fingerprint_is_complete` off, and run again."
            )
        return backend

    def _pixels(self, stimuli: Stimuli, places: Sequence[int]) -> Pixels:
        return np.stack([fit_square(stimuli.image(place), self.record.size) for place in places])

    def _compute(self, runtime: Runtime, stimuli: Stimuli, places: Sequence[int]) -> Iterator[Vectors]:
        batches = [places[start : start + runtime.batch] for start in range(0, len(places), runtime.batch)]
        pool = ThreadPoolExecutor(runtime.lanes)
        try:
            if runtime.lanes > 1:
                yield from pool.map(lambda batch: vectors(runtime.embed, self._pixels(stimuli, batch)), batches)
            else:
                # The model stays on this thread, which some frameworks need, while the next batches are decoded.
                for pixels in pool.map(lambda batch: self._pixels(stimuli, batch), batches):
                    yield vectors(runtime.embed, pixels)
        finally:
            pool.shutdown(cancel_futures=True)
