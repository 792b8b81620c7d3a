"""What identifies a model's features, remembered so that a repeat run need not load the model."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from bench.api.files import cache_dir, digest, file_digest, source_digest, unless_read_only, write_atomic
from bench.api.identity import code_of
from bench.api.model import Model
from bench.api.result import same_probes
from bench.encoding.backend import Backend
from bench.encoding.options import EncodingOptions

PREPROCESSING = 1
"""Raise this whenever the pixels that a model is shown change."""


class FeatureRecord(BaseModel):
    weights: str
    structure: str
    """A hash of a network's layers."""
    probes: tuple[float, ...]
    signature: str | None
    """A hash of the probes' exact vectors, which another processor may round otherwise. None if they are random."""
    content: str | None
    """The key of the features in the cache; None if they must not be cached."""
    size: int
    default_size: bool
    mean: tuple[float, ...] | None
    std: tuple[float, ...] | None
    details: dict[str, str]
    sources: dict[str, str] | None
    """The network's source files and their hashes; None for a function, whose code cannot be listed."""

    def contradicts(self, other: "FeatureRecord") -> bool:
        inexact = {"probes", "signature", "content", "sources"}
        same = self.model_dump(exclude=inexact) == other.model_dump(exclude=inexact)
        return not (same and same_probes(self.probes, other.probes))


def make_record(model: Model, backend: Backend, *, fingerprint: str | None, options: EncodingOptions) -> FeatureRecord:
    sources, seen = {file: file_digest(file) for file in backend.sources}, backend.behaviour
    signature = None if seen.random else seen.signature
    if backend.weights is None:
        code = code_of(model.load)
        weights = digest(fingerprint) if fingerprint else digest(code, signature)
    else:
        code = digest(backend.structure, sorted(sources.values()))
        weights = backend.weights
    shown = (PREPROCESSING, version("pillow"), backend.size, backend.mean, backend.std)
    cacheable = signature and (fingerprint or backend.weights)
    details = {**backend.details, "dimensions": str(seen.features)}
    return FeatureRecord(
        weights=weights,
        structure=digest(backend.structure),
        probes=seen.sizes,
        signature=signature,
        content=digest(weights, code, signature, shown, options.layer, options.precision) if cacheable else None,
        size=backend.size,
        default_size=backend.default_size,
        mean=backend.mean,
        std=backend.std,
        details=details | ({"random": "its features differ from call to call"} if seen.random else {}),
        sources=None if backend.weights is None else sources,
    )


def record_path(model: Model, fingerprint: str, options: EncodingOptions) -> Path:
    libraries = [version(name) for name in ("torch", "pillow")]
    asked = (options.layer, options.size, options.precision)
    # The name only tells apart models that one plugin builds from the same weights.
    key = digest(fingerprint, model.name, code_of(model.load), source_digest("bench"), libraries, asked)
    return cache_dir("models") / f"{key[:32]}.json"


def recall(path: Path) -> FeatureRecord | None:
    """The stored record, unless it is damaged or one of the network's source files has changed."""
    with suppress(OSError, ValueError):
        record = FeatureRecord.model_validate_json(path.read_bytes())
        if all(file_digest(file) == seen for file, seen in (record.sources or {}).items()):
            return record
    return None


def remember(path: Path, record: FeatureRecord) -> None:
    with unless_read_only():
        write_atomic(path, record.model_dump_json())
