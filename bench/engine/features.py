"""A model's features for a pool of stimuli: from the cache where possible, computed where not."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.api.errors import BenchError
from bench.api.images import fit_square
from bench.api.model import Model
from bench.api.progress import progress, warn
from bench.api.stimuli import Stimuli
from bench.engine import cards
from bench.engine.backends import Backend, Compute, Route, load_backend
from bench.engine.probes import vectors
from bench.store.embeddings import EmbeddingCache

SHARD = 512
"""Images between two writes to the cache: the most that an interruption loses."""
CHECKED = 3
BATCH_DEPENDENT = (
    "An image's features depend on the other images in its batch. "
    "Put the network in eval mode, and normalise each image by itself."
)


def guarded_rng() -> AbstractContextManager[None]:
    """Keep a caller's torch random state, if there is a torch whose state could matter."""
    if "torch" not in sys.modules:
        return nullcontext()
    from bench.engine.eager import private_rng

    return private_rng()


class Features:
    """The model is loaded at most once, and only if something is missing."""

    def __init__(self, model: Model, compute: Compute, force: bool = False) -> None:
        self.model, self.compute, self.force = model, compute, force
        self.engine = "cached"
        """What computed the last features."""

    @cached_property
    def fingerprint(self) -> str | None:
        return self.model.fingerprint() if self.model.fingerprint else None

    @cached_property
    def backend(self) -> Backend:
        before = self.fingerprint
        with guarded_rng():
            backend = load_backend(self.model, self.compute)
        if before and self.model.fingerprint and self.model.fingerprint() != before:
            raise BenchError("The weights changed while they were being read. Run again.")
        if backend.behaviour.batch_dependent:
            raise BenchError(BATCH_DEPENDENT)
        if backend.behaviour.random:
            warn(f"{self.model.name} gives other features on each call, so its scores hold that noise.")
        return backend

    @cached_property
    def _card_path(self) -> Path | None:
        return cards.card_path(self.model, self.fingerprint, self.compute) if self.fingerprint else None

    @property
    def is_new(self) -> bool:
        """Whether the fingerprint shows, without loading the model, that it was never scored from this cache."""
        return self._card_path is not None and cards.recall(self._card_path) is None

    @cached_property
    def card(self) -> cards.Card:
        known = cards.recall(self._card_path) if self._card_path and not self.force else None
        # A function is always probed again: the code that it calls may lie anywhere.
        if known and known.sources is not None:
            return known
        card = cards.make_card(self.model, self.fingerprint, self.backend, self.compute)
        if self._card_path:
            cards.remember(self._card_path, card)
        return card

    def of(self, stimuli: Stimuli, label: str) -> NDArray[np.float32]:
        """One row for each image."""
        cache = EmbeddingCache(self.card.content) if self.card.content else None
        found = dict(cache.read(set(stimuli.digests))) if cache and not self.force else {}
        missing = list({name: place for place, name in enumerate(stimuli.digests) if name not in found}.values())
        self.engine = "cached"
        if missing:
            with progress(label, len(missing)) as advance:
                backend = self.backend
                self._check_card(backend)
                with guarded_rng():
                    sample = [missing[place] for place in np.linspace(0, len(missing) - 1, CHECKED).astype(int)]
                    route = backend.route(self._pixels(stimuli, sample))
                    self.engine = route.name
                    for start in range(0, len(missing), SHARD):
                        shard, parts = missing[start : start + SHARD], []
                        for part in self._compute(route, stimuli, shard):
                            parts.append(part)
                            advance(len(part))
                        names, computed = [stimuli.digests[place] for place in shard], np.concatenate(parts)
                        found.update(zip(names, computed, strict=True))
                        if cache:
                            cache.write(names, computed)
        return np.stack([found[name] for name in stimuli.digests])

    def _check_card(self, backend: Backend) -> None:
        fresh = cards.make_card(self.model, self.fingerprint, backend, self.compute)
        if fresh.weights != self.card.weights:
            if self._card_path:
                cards.remember(self._card_path, fresh)
            raise BenchError("The model's weights changed but its fingerprint did not. Make it hash the weights.")

    def _pixels(self, stimuli: Stimuli, places: Sequence[int]) -> NDArray[np.uint8]:
        return np.stack([fit_square(stimuli.image(place), self.card.size) for place in places])

    def _compute(self, route: Route, stimuli: Stimuli, places: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        batches = [places[start : start + route.batch] for start in range(0, len(places), route.batch)]
        pool = ThreadPoolExecutor(route.lanes)
        try:
            if route.lanes > 1:
                yield from pool.map(lambda batch: vectors(route.embed, self._pixels(stimuli, batch)), batches)
            else:
                # The model stays on this thread, which some frameworks need, while the next batches are decoded.
                for pixels in pool.map(lambda batch: self._pixels(stimuli, batch), batches):
                    yield vectors(route.embed, pixels)
        finally:
            pool.shutdown(cancel_futures=True)
