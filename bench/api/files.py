"""The cache folder, atomic writes and content hashes."""

import hashlib
import json
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}


def cache_dir(section: str = "") -> Path:
    """A folder in the cache: under `BENCH_CACHE`, or else the platform's cache folder."""
    root = os.environ.get("BENCH_CACHE") or platformdirs.user_cache_dir(appauthor=False, appname="mathsense-bench")
    # A folder of our own, so that clearing the cache is safe even if BENCH_CACHE is a folder with other files.
    return Path(root).expanduser() / "bench-v1" / section


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def write_atomic(path: Path, content: str | bytes) -> None:
    """Write a whole file or none of it. Text is UTF-8, with its newlines as given."""
    with atomic(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def is_clutter(path: Path) -> bool:
    """Whether a relative path is hidden, or something that a file manager left behind."""
    return any(part.startswith(".") or part.lower() in _CLUTTER for part in path.parts)


def digest(*parts: object) -> str:
    """The SHA-256 of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: str | Path) -> str:
    """The SHA-256 of a file's bytes."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(module: str, data: bool = False) -> str:
    """A hash of the source of an imported module's top-level package.

    With `data`, the package's other files count too. A module with no file gives "".
    """
    file = getattr(sys.modules.get(module.partition(".")[0]), "__file__", None)
    file = file or getattr(sys.modules.get(module), "__file__", None)
    if not file or not Path(file).is_file():
        return ""
    if Path(file).stem != "__init__":
        return file_digest(file)
    root = Path(file).parent
    found = (path.relative_to(root) for path in root.rglob("*" if data else "*.py") if path.is_file())
    return digest({path.as_posix(): file_digest(root / path) for path in found if not is_clutter(path)})
