"""The stimulus cache: one zip file for each drawn pool."""

import json
import zipfile
from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from bench.api.files import atomic, cache_dir
from bench.api.stimuli import Stimuli


def cached_pool(key: str, draw: Callable[[], Stimuli]) -> Stimuli:
    """The pool stored under `key`, drawn first if it is absent or damaged."""
    path = cache_dir("stimuli") / f"{key[:32]}.zip"
    damage = (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile)
    with suppress(*damage), zipfile.ZipFile(path) as archive:
        index = json.loads(archive.read("index.json"))
        images = [archive.read(f"{place}.png") for place in range(len(index["digests"]))]
        return Stimuli(pd.DataFrame(index["table"]), index["digests"], images)
    drawn = draw()
    if not all(isinstance(source, bytes) for source in drawn.sources):
        return drawn  # Files can change behind the task's back, so they are read on every run.
    text = json.dumps({"table": drawn.table.to_dict("list"), "digests": list(drawn.digests)})
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr("index.json", text)
        for place, png in enumerate(drawn.sources):
            archive.writestr(f"{place}.png", png)  # type: ignore[arg-type]
    # The table goes through JSON now too, so that a first run and a later one see the same.
    return Stimuli(pd.DataFrame(json.loads(text)["table"]), drawn.digests, drawn.sources)
