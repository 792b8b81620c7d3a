"""This module finds the cache folder, writes files atomically, and hashes content."""

import errno
import hashlib
import json
import os
import sys
import time
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import platformdirs

from bench.api.errors import UsageError

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}
_SCRAPS_AFTER_SECONDS = 3600


def cache_dir(section: str = "") -> Path:
    """Return a folder in the cache, which is `BENCH_CACHE` or else the platform's cache folder."""
    root = os.environ.get("BENCH_CACHE") or platformdirs.user_cache_dir(appauthor=False, appname="mathsense-bench")
    # A folder of our own, so that clearing the cache is safe even if BENCH_CACHE is a folder with other files.
    return Path(root).expanduser() / "bench-v1" / section


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only once the block has finished."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        os.replace(scratch, path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(scratch)):
            raise
        # A failed write names no file, and the scratch file's name would mean nothing.
        raise OSError(error.errno, error.strerror, str(path.parent)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def unless_read_only() -> Iterator[None]:
    """Let a write fail if it only saves work later, so that a cache which cannot be written can still be read."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise


def remove_scraps(folder: Path) -> None:
    """Remove what killed writes left below a folder. A young scratch file may be another run's write in progress."""
    name = f".{'[0-9a-f]' * 32}.part"
    # Only as deep as results and caches go, since the folder may be the user's home.
    for path in (path for depth in range(3) for path in folder.glob("*/" * depth + name)):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _SCRAPS_AFTER_SECONDS:
                path.unlink()


def write_atomic(path: Path, content: str | bytes) -> None:
    """Write a whole file or none of it. Text is UTF-8, with its newlines as given."""
    with atomic(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}. Text goes between quotes.") from error


def folder_name(folder: Path) -> str:
    """Return a folder's own name, even if it was typed as `.`. A link keeps the link's name."""
    return Path(os.path.abspath(folder)).name


def is_clutter(path: Path) -> bool:
    """Return whether a relative path is hidden, or something that a file manager left behind."""
    return any(part.startswith(".") or part.lower() in _CLUTTER for part in path.parts)


def digest(*parts: object) -> str:
    """Return the SHA-256 of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def text_digest(content: bytes) -> str:
    """Return a short hash that holds if git changes a committed file's line endings."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def file_digest(path: str | Path) -> str:
    """Return the SHA-256 of a file's bytes."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(module: str, data: bool = False) -> str:
    """Return a hash of the source of an imported module's top-level package.

    With `data`, the package's other files count too. A module with no file gives "".
    """
    file = getattr(sys.modules.get(module.partition(".")[0]), "__file__", None)
    file = file or getattr(sys.modules.get(module), "__file__", None)
    if not file or not Path(file).is_file():
        return ""
    if Path(file).stem != "__init__":
        return file_digest(file)
    return folder_digest(Path(file).parent, "*" if data else "*.py")


@cache
def core_digest(room: str = "") -> str:
    """Return a hash of the source of `bench`, or of one of its packages, as it was when this was first asked."""
    return folder_digest(Path(__file__).parents[1] / room, "*.py")


def folder_digest(folder: Path, pattern: str) -> str:
    """Return a hash of the files below a folder whose names match the pattern."""
    paths = (path.relative_to(folder) for path in folder.rglob(pattern) if path.is_file())
    return digest({path.as_posix(): file_digest(folder / path) for path in paths if not is_clutter(path)})


def code_of(function: object) -> str:
    """Return a hash of the source of the package that defines a function."""
    while isinstance(function, partial):
        function = function.func
    return source_digest(getattr(function, "__module__", None) or "")
