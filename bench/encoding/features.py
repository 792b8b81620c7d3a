"""A model's features for a pool of stimuli come from the cache where possible, and are otherwise computed."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from bench.api.arrays import Pixels, Vectors
from bench.api.errors import BenchError
from bench.api.files import cache_dir, code_of, core_digest, digest, file_digest, unless_read_only, write_atomic
from bench.api.images import fit_square
from bench.api.model import Model
from bench.api.progress import progress, warn
from bench.api.stimuli import Stimuli
from bench.encoding.backend import Backend, Records, Runtime, contradict
from bench.encoding.loading import Adopt, load_backend
from bench.encoding.options import EncodingOptions
from bench.encoding.probes import BATCH_DEPENDENT, any_vectors, by_layer, not_finite
from bench.encoding.whole_maps import Spool, layers_to_shorten
from bench.kit.torch_state import seeded
from bench.store.embeddings import EmbeddingCache

SHARD = 512
"""The cache is written after so many images, which is the most that an interruption loses."""
SHARD_BYTES = 100e6
CHECKED = 3
LARGE = 1_000_000
"""A network with so many weights is freed at once. For a smaller one, that would take longer than scoring it."""
Shard = tuple[Sequence[int], dict[str, Vectors]]
"""A shard holds some images' places among the stimuli, and their features by layer."""
_RECORDS = TypeAdapter(Records)


class Features:
    """This loads its model at most once and, if the fingerprint is complete, only when something is missing."""

    def __init__(self, model: Model, options: EncodingOptions, *, force: bool = False, adopt: Adopt) -> None:
        self.model, self.options, self.force, self.adopt = model, options, force, adopt
        self.engine = "cached"
        """This says what computed the last features."""

    @cached_property
    def _fingerprint(self) -> str | None:
        return self.model.fingerprint() if self.model.fingerprint else None

    @cached_property
    def _file(self) -> Path:
        """Return where the model's records are kept, for this choice of layers, size and precision."""
        libraries = [version(name) for name in ("torch", "pillow")]
        asked = (self.options.layers, self.options.pool, self.options.size, self.options.precision)
        # The name only tells apart models that one plugin builds from the same weights.
        built = (self._fingerprint, self.model.spec or self.model.name, code_of(self.model.load))
        return cache_dir("models") / f"{digest(built, core_digest(), libraries, asked)[:32]}.json"

    @cached_property
    def _recalled(self) -> Records | None:
        """Return the stored records, unless they are damaged or one of the network's source files has changed."""
        if not self._fingerprint:
            return None
        with suppress(OSError, ValueError):
            records = _RECORDS.validate_json(self._file.read_bytes())
            sources = {source for record in records.values() for source in (record.sources or {}).items()}
            if all(file_digest(file) == stored for file, stored in sources):
                return records
        return None

    @cached_property
    def _loaded(self) -> Backend:
        fingerprint, known = self._fingerprint, self._recalled
        with seeded():
            backend = load_backend(self.model, self.options, self.adopt, fingerprint)
        if fingerprint and self.model.fingerprint and self.model.fingerprint() != fingerprint:
            raise BenchError("The weights changed while they were being read. Run again.")
        if any(record.batch_dependent for record in backend.records.values()):
            raise BenchError(BATCH_DEPENDENT)
        if any(record.random for record in backend.records.values()):
            warn(f"{self.model.name} gives other features on each call, so its scores hold that noise.")
        if fingerprint and (known is None or self.force or contradict(backend.records, known)):
            with unless_read_only():
                write_atomic(self._file, _RECORDS.dump_json(backend.records))
        return backend

    @property
    def is_new(self) -> bool:
        """Return whether the fingerprint shows, without loading the model, that it was never scored from this cache."""
        return bool(self._fingerprint) and self._recalled is None

    @cached_property
    def records(self) -> Records:
        known = self._recalled if self.model.fingerprint_is_complete and not self.force else None
        # A function is always probed again: the code that it calls may lie anywhere.
        if known and all(record.sources is not None for record in known.values()):
            return known
        return self._loaded.records

    def of(self, stimuli: Stimuli, label: str) -> dict[str, Vectors]:
        """Return one row an image for each layer."""
        return {name: take() for name, take in self.each(stimuli, label, list(self.records)).items()}

    def each(
        self, stimuli: Stimuli, label: str, layers: Sequence[str], *, dot_products_suffice: bool = False
    ) -> dict[str, Callable[[], Vectors]]:
        """Compute the layers in one pass, and return for each a function that hands its features over, once.

        If a layer's features are not finite, its function raises an error, and the other layers are not affected.
        """
        sound = [name for name in layers if self.records[name].finite]
        found = self._finite(stimuli, label, sound, dot_products_suffice=dot_products_suffice)

        def take(layer: str) -> Vectors:
            if layer not in found:
                raise not_finite(layer)
            return found.pop(layer)

        return {name: partial(take, name) for name in layers}

    def _finite(
        self, stimuli: Stimuli, label: str, layers: Sequence[str], *, dot_products_suffice: bool
    ) -> dict[str, Vectors]:
        """Return the features of those layers that have finite ones."""
        records = {name: self.records[name] for name in layers}
        places = {image: place for place, image in enumerate(stimuli.digests)}
        widths = {name: record.width for name, record in records.items()}
        whole = self.options.pool == "none"
        long = layers_to_shorten(widths, len(places), whole=whole, dot_products_suffice=dot_products_suffice)
        # Shortened vectors mean something only beside those of the same pool.
        caches = {
            name: EmbeddingCache(digest(record.content, list(places)) if name in long else record.content)
            for name, record in records.items()
            if record.content
        }
        rows = {
            name: dict(caches[name].read(set(places))) if name in caches and not self.force else {} for name in records
        }

        def keep(layer: str, images: Sequence[str], computed: Vectors) -> None:
            rows[layer].update(zip(images, computed, strict=True))
            if layer in caches:
                caches[layer].write(images, computed)

        lacking = [name for name in records if len(rows[name]) < len(places)]
        spooled = {name: widths[name] for name in lacking if name in long}
        missing = [image for image in places if spooled or any(image not in rows[name] for name in lacking)]
        self.engine = "cached"
        if missing:
            with closing(Spool(spooled, len(places))) as spool:
                for shard, computed in self._shards(stimuli, [places[image] for image in missing], label):
                    lacking = [name for name in lacking if np.isfinite(computed[name]).all()]
                    if not lacking:
                        break
                    for name in lacking:
                        if name in spooled:
                            spool.add(name, computed[name])
                        else:
                            keep(name, [stimuli.digests[place] for place in shard], computed[name].copy())
                for name in spooled.keys() & lacking:
                    keep(name, missing, spool.shortened(name))
        return {name: _stacked(rows.pop(name), stimuli) for name in records if len(rows[name]) == len(places)}

    def close(self) -> None:
        backend: Backend | None = vars(self).pop("_loaded", None)
        if backend is None or all((record.parameters or 0) < LARGE for record in backend.records.values()):
            return
        still_in_memory = backend.modules
        del backend
        if still_in_memory:
            gc.collect()  # Some networks hold reference cycles, and a sweep must not pile them up.

    def _shards(self, stimuli: Stimuli, places: Sequence[int], label: str) -> Iterator[Shard]:
        backend = self._loaded
        if contradict(backend.records, self.records):
            raise BenchError(
                "The model has changed but its fingerprint has not, so that is not complete. "
                "Make it cover what changed, or take `fingerprint_is_complete` off, and run again."
            )
        widths = [record.width for record in backend.records.values()]
        step = int(np.clip(SHARD_BYTES / 4 / sum(widths), 1, SHARD))
        with progress(label, len(places)) as advance, seeded():
            sample = [places[place] for place in np.linspace(0, len(places) - 1, CHECKED).astype(int)]
            runtime = backend.runtime(_pixels(stimuli, sample, backend.size))
            self.engine = runtime.name
            for start in range(0, len(places), step):
                shard, parts = places[start : start + step], []
                for part in _compute(runtime, stimuli, shard, size=backend.size):
                    parts.append(part)
                    advance(len(part))
                yield shard, dict(zip(backend.records, by_layer(np.concatenate(parts), widths), strict=True))


def _stacked(rows: dict[str, Vectors], stimuli: Stimuli) -> Vectors:
    return np.stack([rows[image] for image in stimuli.digests])


def _pixels(stimuli: Stimuli, places: Sequence[int], size: int) -> Pixels:
    return np.stack([fit_square(stimuli.image(place), size) for place in places])


def _compute(runtime: Runtime, stimuli: Stimuli, places: Sequence[int], *, size: int) -> Iterator[Vectors]:
    batches = [places[start : start + runtime.batch] for start in range(0, len(places), runtime.batch)]
    pool = ThreadPoolExecutor(runtime.lanes)
    try:
        if runtime.lanes > 1:
            yield from pool.map(lambda batch: any_vectors(runtime.embed, _pixels(stimuli, batch, size)), batches)
        else:
            # The model stays on this thread, which some frameworks need, while the next batches are decoded.
            for pixels in pool.map(lambda batch: _pixels(stimuli, batch, size), batches):
                yield any_vectors(runtime.embed, pixels)
    finally:
        pool.shutdown(cancel_futures=True)
