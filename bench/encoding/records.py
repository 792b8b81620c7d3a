"""What identifies a model's features, remembered so that a repeat run need not load the model."""

from contextlib import suppress
from importlib.metadata import version

from pydantic import BaseModel, TypeAdapter

from bench.api.files import cache_dir, code_of, digest, file_digest, source_digest, unless_read_only, write_atomic
from bench.api.model import Model
from bench.api.result import same_probes
from bench.encoding.backend import Backend, Readout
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
    width: int
    parameters: int | None
    depth: float | None
    size: int
    default_size: bool
    mean: tuple[float, ...] | None
    std: tuple[float, ...] | None
    details: dict[str, str]
    sources: dict[str, str] | None
    """The network's source files and their hashes; None for a function, whose code cannot be listed."""


Records = dict[str, FeatureRecord]
"""By layer."""
_RECORDS = TypeAdapter(Records)


def contradict(one: Records, other: Records) -> bool:
    inexact = {"probes", "signature", "content", "sources"}
    exact = [{layer: record.model_dump(exclude=inexact) for layer, record in each.items()} for each in (one, other)]
    return exact[0] != exact[1] or not all(same_probes(one[layer].probes, other[layer].probes) for layer in one)


def make_records(model: Model, backend: Backend, *, fingerprint: str | None, options: EncodingOptions) -> Records:
    hashes = {file: file_digest(file) for file in {f for each in backend.readouts.values() for f in each.sources}}

    def record(layer: str, readout: Readout) -> FeatureRecord:
        sources, seen = {file: hashes[file] for file in readout.sources}, readout.behaviour
        signature = None if seen.random else seen.signature
        if readout.weights is None:
            code = code_of(model.load)
            weights = digest(fingerprint) if fingerprint else digest(code, signature)
        else:
            code = digest(readout.structure, sorted(sources.values()))
            weights = readout.weights
        shown = (PREPROCESSING, version("pillow"), backend.size, backend.mean, backend.std)
        cacheable = signature and (fingerprint or readout.weights)
        details = {**readout.details, "dimensions": str(seen.features)}
        return FeatureRecord(
            weights=weights,
            structure=digest(readout.structure),
            probes=seen.sizes,
            signature=signature,
            content=digest(weights, code, signature, shown, layer, options.precision) if cacheable else None,
            width=seen.features,
            parameters=backend.parameters,
            depth=readout.depth,
            size=backend.size,
            default_size=backend.default_size,
            mean=backend.mean,
            std=backend.std,
            details=details | ({"random": "its features differ from call to call"} if seen.random else {}),
            sources=None if readout.weights is None else sources,
        )

    return {layer: record(layer, readout) for layer, readout in backend.readouts.items()}


class Memory:
    """Where one model's records are kept, for one choice of layers, size and precision."""

    def __init__(self, model: Model, fingerprint: str, options: EncodingOptions) -> None:
        libraries = [version(name) for name in ("torch", "pillow")]
        asked = (options.layers, options.pool, options.size, options.precision)
        # The name only tells apart models that one plugin builds from the same weights.
        built = (fingerprint, model.spec or model.name, code_of(model.load))
        self.path = cache_dir("models") / f"{digest(built, source_digest('bench'), libraries, asked)[:32]}.json"

    def recall(self) -> Records | None:
        """The stored records, unless they are damaged or one of the network's source files has changed."""
        with suppress(OSError, ValueError):
            records = _RECORDS.validate_json(self.path.read_bytes())
            sources = {source for record in records.values() for source in (record.sources or {}).items()}
            if all(file_digest(file) == seen for file, seen in sources):
                return records
        return None

    def remember(self, records: Records) -> None:
        with unless_read_only():
            write_atomic(self.path, _RECORDS.dump_json(records))
