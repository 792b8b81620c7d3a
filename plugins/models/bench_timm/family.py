"""From a timm spec to a model and a fingerprint of its weights."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

import bench
from bench.api.files import digest, file_digest, is_clutter
from bench_timm.catalogue import catalogue

HUB, FOLDER = ("hf-hub:", "hf_hub:"), "local-dir:"


class TimmModels(bench.ModelFamily):
    summary = "any pretrained timm model: resnet50.tv_in1k, hf-hub:ORG/REPO[@REV], local-dir:PATH"

    def claims(self, spec: bench.Spec) -> bool:
        return spec.epochs is None and (spec.base.startswith((*HUB, FOLDER)) or spec.base in catalogue())

    def names(self) -> Iterable[str]:
        return catalogue().hub_files

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        source = name = spec.base
        if source.startswith(FOLDER):
            folder = Path(os.path.abspath(Path(source.removeprefix(FOLDER)).expanduser()))
            if not (folder / "config.json").is_file():
                raise bench.UsageError(f"{folder} is not a timm model's folder: it has no config.json.")
            source, name = f"{FOLDER}{folder}", f"{FOLDER}{folder.name}"
            fingerprint = partial(_folder_fingerprint, folder)
        elif source.startswith(HUB):
            repository = source.partition(":")[2]
            source = name = f"{HUB[0]}{repository}"
            fingerprint = partial(_hub_fingerprint, repository, [["config.json"], _weights_files("")])
        else:
            source = catalogue().require(source)
            source = name = catalogue().default_tags.get(source, source)
            if not name:
                raise bench.UsageError(
                    f"{spec.base} has no pretrained weights. For random ones: untrained:{spec.base}."
                )
            repository, file = catalogue().hub_files[name]
            fingerprint = partial(_hub_fingerprint, repository, [_weights_files(file)])
        return [bench.Model(name, partial(_load, source), fingerprint, fingerprint_is_complete=True)]


def _weights_files(file: str) -> list[str]:
    """The files that timm tries, in its order."""
    file = file or "pytorch_model.bin"
    usual = {"pytorch_model.bin": "model", "open_clip_pytorch_model.bin": "open_clip_model"}
    return [f"{usual.get(file, file.removesuffix('.bin').removesuffix('.safetensors'))}.safetensors", file]


def _folder_fingerprint(folder: Path) -> str | None:
    files = [path for path in folder.iterdir() if path.is_file() and not is_clutter(Path(path.name))]
    return digest(version("timm"), {path.name: file_digest(path) for path in files})


def _hub_fingerprint(repository: str, needed: Sequence[Sequence[str]]) -> str | None:
    """A hash of the very files that timm will read. None, if they are not the usual ones, means: load to see."""
    if not repository:
        return None
    from huggingface_hub import errors

    name, _, revision = repository.partition("@")
    try:
        paths = [_first_file(name, revision or None, files) for files in needed]
    except errors.LocalEntryNotFoundError as error:
        raise bench.BenchError(
            f"The weights of {name} are not on this machine, and the Hugging Face hub cannot be reached. "
            "Run once with a connection, or use local-dir:PATH or ARCH=FILE."
        ) from error
    except errors.EntryNotFoundError:
        return None
    except errors.HfHubHTTPError as error:
        raise bench.BenchError(
            f"The Hugging Face hub refused {repository} (HTTP {error.response.status_code}). "
            "Check the name, and log in if the repository is private or gated."
        ) from error
    return digest(version("timm"), [file_digest(path) for path in paths])


def _first_file(name: str, revision: str | None, files: Sequence[str]) -> str:
    from huggingface_hub import errors, hf_hub_download

    for file in files[:-1]:
        with suppress(errors.EntryNotFoundError):  # Offline too, where only the cache can be asked.
            return hf_hub_download(name, file, revision=revision)
    return hf_hub_download(name, files[-1], revision=revision)


def _load(source: str) -> bench.Network:
    from bench_timm.build import create
    from bench_timm.network import as_network

    # The classifier stays: without it timm loads non-strictly, and would accept weights with a layer missing.
    return as_network(create(source, pretrained=True))
