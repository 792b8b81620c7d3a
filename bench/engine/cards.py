"""A card: what identifies a model's features, remembered so that a repeat run need not load the model."""

from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from bench.api.files import cache_dir, digest, file_digest, source_digest, write_atomic
from bench.api.model import Model
from bench.engine.backends import Backend, Compute

PREPROCESSING = 1
"""Raise this whenever the pixels that a model is shown change."""


class Card(BaseModel):
    weights: str
    content: str | None
    """The key of the features in the cache; None if they must not be cached."""
    size: int
    default_size: bool
    mean: tuple[float, ...] | None
    std: tuple[float, ...] | None
    details: dict[str, str]
    sources: dict[str, str] | None
    """The network's source files and their hashes; None for a function, whose code cannot be listed."""


def code_of(function: object) -> str:
    """A hash of the package that defines a function."""
    while isinstance(function, partial):
        function = function.func
    return source_digest(getattr(function, "__module__", None) or "")


def make_card(model: Model, fingerprint: str | None, backend: Backend, compute: Compute) -> Card:
    sources = {file: file_digest(file) for file in backend.sources}
    seen = backend.behaviour
    if backend.weights is None:
        code = code_of(model.load)
        weights = digest(fingerprint) if fingerprint else digest(code, None if seen.random else seen.signature)
    else:
        code = digest(backend.structure, sorted(sources.values()))
        weights = backend.weights
    shown = (PREPROCESSING, version("pillow"), backend.size, backend.mean, backend.std)
    cacheable = not seen.random and (fingerprint or backend.weights)
    return Card(
        weights=weights,
        content=digest(weights, code, seen.signature, shown, compute.layer, compute.precision) if cacheable else None,
        size=backend.size,
        default_size=backend.default_size,
        mean=backend.mean,
        std=backend.std,
        details=dict(backend.details) | ({"random": "its features differ from call to call"} if seen.random else {}),
        sources=None if backend.weights is None else sources,
    )


def card_path(model: Model, fingerprint: str, compute: Compute) -> Path:
    libraries = [version(name) for name in ("torch", "pillow")]
    asked = (compute.layer, compute.size, compute.precision)
    # The name only tells apart models that one plugin builds from the same weights.
    key = digest(fingerprint, model.name, code_of(model.load), source_digest("bench"), libraries, asked)
    return cache_dir("models") / f"{key[:32]}.json"


def recall(path: Path) -> Card | None:
    """The stored card, unless it is damaged or one of the network's source files has changed."""
    with suppress(OSError, ValueError):
        card = Card.model_validate_json(path.read_bytes())
        if all(file_digest(file) == seen for file, seen in (card.sources or {}).items()):
            return card
    return None


def remember(path: Path, card: Card) -> None:
    write_atomic(path, card.model_dump_json())
