"""A published model's inner layers and styles lie in one archive, beside the plain files of its outputs.

A packed file's path leads through its archive, as in `<model>/layers.tar.xz/gt-<key>.json`.
"""

import errno
import lzma
import tarfile
from collections.abc import Mapping
from functools import lru_cache
from io import BytesIO
from pathlib import Path

from bench.api.errors import BenchError
from bench.api.files import write_atomic
from bench.api.result import Result

ARCHIVE = "layers.tar.xz"


def is_packed(result: Result) -> bool:
    """Return whether a result goes into its model's archive when it is published."""
    return bool(result.setup.layer or result.protocol.style)


def pack(archive: Path, files: Mapping[str, bytes]) -> None:
    """Write an archive of these files. The same files always give the same bytes."""
    with tarfile.open(fileobj=(buffer := BytesIO()), mode="w", format=tarfile.USTAR_FORMAT) as tar:
        # Files of one kind are alike, and compress best side by side.
        for name in sorted(files, key=lambda name: (name.partition(".")[2], name)):
            member = tarfile.TarInfo(name)
            member.size = len(files[name])
            tar.addfile(member, BytesIO(files[name]))
    write_atomic(archive, lzma.compress(buffer.getvalue()))


def unpack(archive: Path) -> Mapping[str, bytes]:
    """Return an archive's files by their names, or raise an error that says what is wrong with it."""
    try:
        return _unpacked(archive.read_bytes())
    except OSError as error:
        raise BenchError(f"it cannot be read ({error.strerror})") from error
    except (lzma.LZMAError, tarfile.TarError) as error:
        raise BenchError("the archive is damaged, so this model's inner layers and styles are missing") from error


@lru_cache(maxsize=1)  # Results are read model by model.
def _unpacked(content: bytes) -> dict[str, bytes]:
    with tarfile.open(fileobj=BytesIO(lzma.decompress(content)), mode="r:") as tar:
        return {member.name: file.read() for member in tar if member.isfile() and (file := tar.extractfile(member))}


def read_bytes(path: Path) -> bytes:
    """Return the content of a plain or a packed file."""
    if path.parent.name != ARCHIVE:
        return path.read_bytes()
    if path.name not in (files := unpack(path.parent)):
        raise FileNotFoundError(errno.ENOENT, "No such file in the archive", str(path))
    return files[path.name]
