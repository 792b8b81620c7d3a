"""This module finds the files of a folder's table."""

import glob
import posixpath
from pathlib import Path, PureWindowsPath

from bench.api.errors import BenchError
from bench.api.tables.cells import listing
from bench.api.tables.folders import SUFFIXES, TableFiles
from bench.folder.manifest import FILE, Manifest, line


def find_tables(folder: Path, manifest: Manifest) -> TableFiles:
    """Return the files that `table` names, or else the one that is called trials."""
    if not manifest.table:
        usual = [p for p in folder.iterdir() if p.stem.casefold() == "trials" and p.suffix.lower() in SUFFIXES]
        if len(usual) != 1:
            raise BenchError(
                f"{folder} needs one table, called trials.csv or trials.xlsx, and has {len(usual)}.{_offer(folder)}"
            )
        return TableFiles.of(usual[0], folder, usual)
    patterns = [manifest.table] if isinstance(manifest.table, str) else manifest.table
    found = [path for pattern in patterns for path in _matching(folder, pattern)]
    files = TableFiles.of(folder / " and ".join(patterns), folder, found)
    return TableFiles(files.first, files.paths) if len(files.paths) == 1 else files


def _matching(folder: Path, given: str) -> list[Path]:
    pattern, stated = posixpath.normpath(given.replace("\\", "/")), f"{folder / FILE}: the table '{given}'"
    if PureWindowsPath(pattern).anchor or pattern.split("/")[0] == "..":
        raise BenchError(f"{stated} leads out of the folder. Copy it into the folder, and give its path from there.")
    # Letter case does not matter, as on Windows, and brackets are part of a name.
    loose = "".join(
        f"[{c.lower()}{c.upper()}]" if c.isascii() and c.isalpha() else "[[]" if c == "[" else c for c in pattern
    )
    names = [pattern] if (folder / pattern).is_file() else glob.glob(loose, root_dir=folder, recursive=True)
    paths = TableFiles.of(folder, folder, (folder / name for name in names)).paths
    if not paths:
        raise BenchError(f"{stated} fits no file.{_offer(folder)}")
    for name, path in paths.items():
        if not path.resolve().is_relative_to(folder.resolve()):
            raise BenchError(f"{stated} leads out of the folder, by the link {name}. Copy that file into the folder.")
    return list(paths.values())


def _offer(folder: Path) -> str:
    """Return the line that would read the tables that the folder has."""
    if not (names := list(TableFiles.below(folder).paths)):
        return ""
    patterns = [posixpath.join(posixpath.dirname(name), f"*{Path(name).suffix}") for name in names]
    commonest = max(dict.fromkeys(patterns), key=patterns.count)
    table = commonest if patterns.count(commonest) > 1 else names[0]
    return f" It holds {listing(names, 5)}. Name your table, as in {line('table', table)}."
