"""This module finds the file that a lab means by a picture's name."""

import posixpath
import unicodedata
from collections import defaultdict
from pathlib import Path

from bench.api.errors import BenchError
from bench.api.images import SUFFIXES, find_images


class PictureNames:
    """A picture below a folder is named by its path or by its file's name, with or without the extension.

    Backslashes, letter case and the form of accents do not matter, since Windows and macOS ignore them.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = [path.relative_to(folder).as_posix() for path in find_images(folder)]
        self._by_path: dict[str, list[str]] = defaultdict(list)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for file in self.files:
            self._by_path[_folded(file)].append(file)
            for name in {file, posixpath.basename(file)}:
                self._by_stem[stem(name)].append(file)

    def has(self, name: str) -> bool:
        """Return whether any picture fits the name."""
        return stem(name) in self._by_stem or _folded(_posix(name)) in self._by_path

    def file(self, name: str) -> str:
        """Return the path, as the disk spells it, of the one picture that fits. If none does, return the name."""
        path = _posix(name)
        fitting = self._by_path.get(_folded(path)) or self._by_stem.get(stem(path)) or [path]
        if path in fitting:
            return path
        if len(fitting) > 1:
            raise BenchError(
                f"In {self.folder}, '{name}' could be {fitting[0]} or {fitting[1]}. Give its whole path, or keep one."
            )
        return fitting[0]


def stem(name: str) -> str:
    """Return what all spellings of a picture's path share, whatever its format."""
    base, suffix = posixpath.splitext(path := _folded(_posix(name)))
    return base if suffix in SUFFIXES else path


def _posix(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/"))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
