"""Things that are slow to draw are cached, each in one zip file."""

import json
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from bench.api.files import atomic, cache_dir, unless_read_only
from bench.api.stimuli import Stimuli

DAMAGE = (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
"""Reading a missing or damaged zip file can raise these."""


def archive_path(section: str, key: str) -> Path:
    return cache_dir(section) / f"{key[:32]}.zip"


def cached_files(section: str, key: str, make: Callable[[], dict[str, bytes]]) -> dict[str, bytes]:
    """Return the named contents stored under `key`, which are made first if they are absent or damaged."""
    path = archive_path(section, key)
    with suppress(*DAMAGE), zipfile.ZipFile(path) as archive:
        return {name: archive.read(str(place)) for place, name in enumerate(json.loads(archive.read("names")))}
    made = make()
    with unless_read_only(), atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr("names", json.dumps(list(made)))
        for place, content in enumerate(made.values()):
            archive.writestr(str(place), content)
    return made


class _FromFiles(Exception):
    def __init__(self, stimuli: Stimuli) -> None:
        self.stimuli = stimuli


def cached_pool(key: str, draw: Callable[[], Stimuli]) -> Stimuli:
    """Return a drawn pool. Its table goes through JSON on the first run too, so that every run sees the same."""

    def pack() -> dict[str, bytes]:
        drawn = draw()
        images = {str(place): png for place, png in enumerate(drawn.sources) if isinstance(png, bytes)}
        if len(images) < len(drawn):
            raise _FromFiles(drawn)
        return {"index": json.dumps([drawn.table.to_dict("list"), list(drawn.digests)]).encode(), **images}

    try:
        files = cached_files("stimuli", key, pack)
    except _FromFiles as read:
        return read.stimuli  # Files can change behind the task's back, so they are read on every run.
    table, digests = json.loads(files.pop("index"))
    return Stimuli(pd.DataFrame(table), digests, list(files.values()))
