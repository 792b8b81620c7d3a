"""This module writes a folder of generated files without touching anyone else's."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from bench.api.errors import BenchError
from bench.api.files import remove_scraps, text_digest, write_atomic

LEDGER = ".bench-files.json"
"""The ledger lists the files that a command wrote, by their hashes. One that was edited since is no longer ours."""


def _inside(folder: Path, name: str) -> bool:
    return (folder / name).resolve().is_relative_to(folder.resolve()) and not (folder / name).is_symlink()


def read_ledger(folder: Path, command: str) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        ledger = json.loads((folder / LEDGER).read_bytes())
        if ledger["command"] != command:
            raise BenchError(f"{folder} was written by `bench {ledger['command']}`. Choose another --out.")
        return {name: list(hashes) for name, hashes in ledger["files"].items() if _inside(folder, name)}
    return {}


def write_folder(folder: Path, command: str, files: Mapping[str, str | bytes]) -> None:
    """Make `files` the folder's generated content, or change nothing if someone else's file is in the way."""
    contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    if outside := [name for name in contents if not _inside(folder, name)]:
        raise BenchError(f"'{outside[0]}' would be written outside {folder}.")
    before, after = read_ledger(folder, command), {name: [text_digest(content)] for name, content in contents.items()}
    present = {name: text_digest((folder / name).read_bytes()) for name in before | after if (folder / name).is_file()}
    foreign = [
        name
        for name in contents
        if (folder / name).exists() and present.get(name) not in [*before.get(name, []), *after[name]]
    ]
    if foreign:
        raise BenchError(
            f"{folder / foreign[0]} was not written by `bench {command}`, or was edited since. "
            "Nothing was changed: move it, or choose another --out."
        )

    def record(hashes: Mapping[str, list[str]]) -> None:
        lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(hashes[name])}" for name in sorted(hashes))
        write_atomic(folder / LEDGER, f'{{"command": {json.dumps(command)}, "files": {{\n{lines}\n}}}}\n')

    # Old and new versions both count as ours until all is written, so that an interrupted write can be repeated.
    record({name: before.get(name, []) + after.get(name, []) for name in before | after})
    for name, content in contents.items():
        if present.get(name) != after[name][0]:
            write_atomic(folder / name, content)
    for name in before.keys() - after.keys():
        if present.get(name) in before[name]:
            (folder / name).unlink()
            with suppress(OSError):
                for parent in PurePosixPath(name).parents[:-1]:
                    (folder / parent).rmdir()
    record(after)
    remove_scraps(folder)
