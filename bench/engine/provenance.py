"""A result records where its numbers came from, and is reused only while that holds."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from bench.api.files import digest
from bench.api.result import Description, Provenance
from bench.api.task import Score
from bench.engine.materials import Materials

_LIBRARIES = ("mathsense-bench", "torch", "timm", "onnxruntime", "numpy", "scipy", "scikit-learn", "pillow")
_OPTIONAL = ("transformers", "open_clip_torch", "openai")


def provenance_of(who: Description, materials: Materials, score: Score, engine: str) -> Provenance:
    return Provenance(
        inputs=inputs_of(who, materials),
        engine=engine,
        libraries=versions(),
        trials=score.trials_digest,
        drawn=materials.drawn,
    )


def inputs_of(who: Description, materials: Materials) -> str | None:
    """Return a hash of all that the answers and the measures depend on, unless some of that is out of sight."""
    words = (materials.task.title, materials.task.summary)  # A result holds these, and a lab may edit them.
    return digest(who.content, materials.code, *words) if who.content and materials.code else None


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in (*_LIBRARIES, *_OPTIONAL):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
