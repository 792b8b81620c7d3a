"""The timm, transformers and open_clip plugins find a model's files here, on the Hugging Face hub or in a folder."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import bench
from bench.api.files import cache_dir, code_of, digest, file_digest, is_clutter, unless_read_only, write_atomic
from bench.api.model import REVISION

HUB, FOLDER = "hf-hub:", "local-dir:"
OPEN_CLIP_WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")


class Repository:
    """A repository on the hub is named as `ORG/REPO` or `ORG/REPO@REVISION`."""

    prefix = HUB

    def __init__(self, text: str) -> None:
        self.text = self.label = text
        self.name, _, revision = text.partition("@")
        self.revision = revision or None
        self.commit: str | None = None
        """The last file that was found came from this commit."""

    def first(self, *files: str) -> Path | None:
        """Return the first of these files that the repository has, downloaded."""
        from huggingface_hub import errors, hf_hub_download

        unreachable = None
        for file in files:
            try:
                path = Path(hf_hub_download(self.name, file, revision=self.revision))
                self.commit = path.parents[file.count("/")].name  # The hub's cache has a folder for each commit.
                return path
            except errors.LocalEntryNotFoundError as error:  # Offline, a later file may still be in the cache.
                unreachable = error
            except errors.EntryNotFoundError:
                continue
            except errors.HFValidationError as error:
                raise bench.UsageError(f"'{self.text}' is neither a folder nor a hub's ORG/REPO.") from error
            except errors.HfHubHTTPError as error:
                raise bench.BenchError(
                    f"The Hugging Face hub refused {self.text} (HTTP {error.response.status_code}). "
                    "Check the name, and log in if the repository is private or gated."
                ) from error
        if unreachable:
            raise NotAtHand(
                f"{self.name} is not on this machine, and the Hugging Face hub cannot be reached or does not offer it. "
                "Check the name and run once with a connection, or give a folder or file of your own."
            ) from unreachable
        return None

    def fingerprint(self, libraries: Sequence[str], *needed: Sequence[str]) -> str | None:
        """Return a hash of the first file of each kind that is needed. None means that only loading can tell."""
        files = [self.first(*choices) for choices in needed] if self.name else [None]
        return fingerprint(libraries, files) if all(files) else None


class Folder:
    """A folder stands in for a repository. Its `label` is what a result may show, which is never its path."""

    prefix, revision, commit = FOLDER, None, None

    def __init__(self, text: str) -> None:
        self.path = Path(os.path.abspath(Path(text).expanduser()))
        self.text = self.name = str(self.path)
        self.label = self.path.name

    def first(self, *files: str) -> Path | None:
        return next((self.path / file for file in files if (self.path / file).is_file()), None)

    def fingerprint(self, libraries: Sequence[str], *_: Sequence[str]) -> str:
        """Return a hash of all its files, whichever are needed."""
        files = (path for path in self.path.iterdir() if path.is_file() and not is_clutter(Path(path.name)))
        return fingerprint(libraries, files)


Source = Repository | Folder


def with_revision(network: bench.Network, source: Source) -> bench.Network:
    """Return the network with a note of the commit whose files its fingerprint has just been taken from."""
    if source.commit is None:
        return network
    return replace(network, details={**network.details, REVISION: f"{source.name}@{source.commit}"})


def source_of(text: str) -> Source:
    """Return the source that timm and open_clip call `local-dir:PATH` or `hf-hub:ORG/REPO`."""
    return (Folder if text.startswith(FOLDER) else Repository)(text.partition(":")[2])


def spec_of(source: Source, library: str) -> str:
    """Return the spec that loads a source with that library."""
    prefixes = {"timm": source.prefix, "open_clip": f"open_clip:{source.prefix}", "transformers": "transformers:"}
    return prefixes[library] + source.text


class NotAtHand(bench.BenchError):
    """The hub gave no answer about a file, and the cache does not have it."""


def optional(source: Source, *files: str) -> Path | None:
    """Return a file that many models lack. If the hub gives no answer, that counts as no file."""
    try:
        return source.first(*files)
    except NotAtHand:
        return None


def read_config(path: Path | None) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path else {}
    except (ValueError, TypeError) as error:
        raise bench.BenchError(f"{path} is not a valid config: {error}") from error


def require_library(source: Source, library: str) -> None:
    """Refuse another library's model, and name the spec that loads it."""
    actual = library_of(source, prefer=library)
    if actual != library:
        way = (
            f"It is a model of {actual}: use {spec_of(source, actual)}"
            if actual
            else "It has no config of that library"
        )
        raise bench.UsageError(f"{spec_of(source, library)} is not a model of {library}. {way}")


def library_of(source: Source, prefer: str) -> str | None:
    """Return the library whose config the source holds; `prefer`, if it holds several."""
    if prefer == "open_clip" and optional(source, "open_clip_config.json"):
        return prefer
    config = read_config(optional(source, "config.json"))
    if "architecture" in config:
        return "timm"
    if "model_type" in config:
        return "transformers"
    return "open_clip" if source.first("open_clip_config.json") else None


def fingerprint(libraries: Sequence[str], paths: Iterable[Path | None]) -> str:
    """Return a hash of the very files that a library will read."""
    return digest([version(name) for name in libraries], {path.name: file_digest(path) for path in paths if path})


def cached_listing(package: str, read: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Return a library's list of models from the cache, since reading it from the library would import torch."""
    installed = distribution(package)
    # The record of its files tells apart two installs that have one version number, as two commits may.
    key = digest(installed.version, installed.read_text("RECORD"), code_of(read))
    path = cache_dir("models") / f"{package}-{key[:16]}.json"
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    text = json.dumps(read())
    with unless_read_only():
        write_atomic(path, text)
    return dict(json.loads(text))
