"""From a timm spec to a model and a fingerprint of its weights."""

from collections.abc import Iterable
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
            folder = Path(source.removeprefix(FOLDER)).expanduser().resolve()
            if not (folder / "config.json").is_file():
                raise bench.UsageError(f"{folder} is not a timm model's folder: it has no config.json.")
            source, name = f"{FOLDER}{folder}", f"{FOLDER}{folder.name}"
            fingerprint = partial(_folder_fingerprint, folder)
        elif source.startswith(HUB):
            repository = source.partition(":")[2]
            source = name = f"{HUB[0]}{repository}"
            fingerprint = partial(_hub_fingerprint, repository, ("config.json", "model.safetensors"))
        else:
            source = name = catalogue().default_tags.get(source, source)
            if not name:
                raise bench.UsageError(
                    f"{spec.base} has no pretrained weights. For random ones: untrained:{spec.base}."
                )
            repository, file = catalogue().hub_files[name]
            fingerprint = partial(_hub_fingerprint, repository, (_as_safetensors(file),))
        return [bench.Model(name, partial(_load, source), fingerprint)]


def _as_safetensors(file: str) -> str:
    """The file that timm tries first."""
    usual = {"": "model", "pytorch_model.bin": "model", "open_clip_pytorch_model.bin": "open_clip_model"}
    return f"{usual.get(file, file.removesuffix('.bin').removesuffix('.safetensors'))}.safetensors"


def _folder_fingerprint(folder: Path) -> str | None:
    files = [path for path in folder.iterdir() if path.is_file() and not is_clutter(Path(path.name))]
    return digest(version("timm"), {path.name: file_digest(path) for path in files})


def _hub_fingerprint(repository: str, files: tuple[str, ...]) -> str | None:
    """A hash of the very files that timm will read. None, if they are not the usual ones, means: load to see."""
    if not repository:
        return None
    from huggingface_hub import errors, hf_hub_download

    name, _, revision = repository.partition("@")
    try:
        paths = [hf_hub_download(name, file, revision=revision or None) for file in files]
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


def _load(source: str) -> bench.Network:
    import timm

    from bench_timm.network import as_network

    # The classifier stays: without it timm loads non-strictly, and would accept weights with a layer missing.
    return as_network(timm.create_model(source, pretrained=True))
