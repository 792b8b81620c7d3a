"""This module reads a folder as a task."""

from pathlib import Path

from bench.api.declarations import Declarations
from bench.api.errors import wrong_call
from bench.folder.choices import Choices
from bench.folder.manifest import read_manifest
from bench.folder.similarity import Similarity
from bench.folder.study import Study


def read_folder(folder: Path, options: Declarations) -> Study:
    """Return a folder's task, with its table and all its pictures checked."""
    manifest = read_manifest(folder)
    kind = Similarity if manifest.paradigm == "similarity" else Choices
    with wrong_call():
        return kind(folder, manifest, manifest.declared(options))
