"""This plugin gives any timm model, by its name, from the Hugging Face hub or from a local folder."""

from collections.abc import Iterable, Sequence
from functools import partial

import bench
from bench_hub import (
    FOLDER,
    HUB,
    NotAtHand,
    Repository,
    Source,
    optional,
    require_library,
    source_of,
    spec_of,
    with_revision,
)
from bench_timm.names import catalogue

PREFIXES = (HUB, "hf_hub:", FOLDER)


class TimmModels(bench.ModelFamily):
    summary = "any pretrained timm model: resnet50.tv_in1k, hf-hub:ORG/REPO[@REV], local-dir:PATH"

    def claims(self, spec: bench.Spec) -> bool:
        return spec.epochs is None and (spec.base.startswith(PREFIXES) or spec.base in catalogue())

    def names(self) -> Iterable[str]:
        return catalogue().hub_files

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        if spec.base.startswith(PREFIXES):
            source, needed = source_of(spec.base), [["config.json"], _weights_files("")]
            require_library(source, "timm")
            name, address = source.prefix + source.label, source.prefix + source.text
        else:
            arch = catalogue().require(spec.base)
            name = address = catalogue().default_tags.get(arch, arch)
            if not name:
                raise bench.UsageError(
                    f"{spec.base} has no pretrained weights. For random ones: untrained:{spec.base}."
                )
            repository, file = catalogue().hub_files[name]
            source, needed = Repository(repository), [_weights_files(file)]
        identify = partial(_fingerprint, source, needed)
        return [bench.Model(name, partial(_load, address, source), identify, fingerprint_is_complete=True)]


def _weights_files(file: str) -> list[str]:
    """Return the files that timm tries, in its order."""
    file = file or "pytorch_model.bin"
    usual = {"pytorch_model.bin": "model", "open_clip_pytorch_model.bin": "open_clip_model"}
    return [f"{usual.get(file, file.removesuffix('.bin').removesuffix('.safetensors'))}.safetensors", file]


def _fingerprint(source: Source, needed: Sequence[Sequence[str]]) -> str | None:
    try:
        fingerprint = source.fingerprint(["timm"], *needed)
    except NotAtHand:
        _refuse_open_clips(source)
        raise
    if source.name and not fingerprint:
        _refuse_open_clips(source)
    return fingerprint


def _refuse_open_clips(source: Source) -> None:
    """Some repositories hold timm's config, but weights for open_clip only."""
    if optional(source, "open_clip_config.json"):
        raise bench.BenchError(f"{source.name} has no weights for timm. Use {spec_of(source, 'open_clip')}")


def _load(address: str, source: Source) -> bench.Network:
    from bench_timm.build import as_network, create

    # The classifier stays: without it timm loads non-strictly, and would accept weights with a layer missing.
    return with_revision(as_network(create(address, pretrained=True)), source)


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [TimmModels()]
