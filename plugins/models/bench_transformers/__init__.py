"""This plugin gives any image encoder of Hugging Face's transformers, from the hub or from a folder."""

import sys
from functools import partial

import bench
from bench.kit.extras import require_extra
from bench_hub import Folder, Repository, Source, fingerprint, optional, read_config, require_library, with_revision

PREFIX = "transformers:"
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")


class TransformersModels(bench.ModelFamily):
    summary = "any image encoder of transformers: transformers:ORG/REPO[@REV], transformers:FOLDER"

    def claims(self, spec: bench.Spec) -> bool:
        return spec.epochs is None and spec.base.startswith(PREFIX)

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        require_extra("transformers", "transformers", f"The spec {spec.base}")
        text = spec.base.removeprefix(PREFIX)
        source = Folder(text) if text and Folder(text).path.is_dir() else Repository(text)
        require_library(source, "transformers")
        name = PREFIX + source.label
        return [bench.Model(name, partial(_load, source), partial(_fingerprint, source), fingerprint_is_complete=True)]

    def adopt(self, module: object) -> bench.Network | None:
        if "transformers" not in sys.modules or not isinstance(module, sys.modules["transformers"].PreTrainedModel):
            return None
        from bench_transformers.network import live_network

        return live_network(module)


def _fingerprint(source: Source) -> str | None:
    if isinstance(source, Folder):
        return source.fingerprint(["transformers"])
    # The processor comes first, so that a model of text is refused before its weights are fetched.
    processors = [optional(source, name) for name in ("preprocessor_config.json", "processor_config.json")]
    if not any(processors):
        raise bench.BenchError(f"{source.text} has no image processor, so it is no image encoder.")
    if (weights := source.first(*_WEIGHTS)) is None:
        return None
    shards = read_config(weights)["weight_map"].values() if weights.suffix == ".json" else ()
    files = [source.first("config.json"), *processors, weights, *map(source.first, sorted(set(shards)))]
    return fingerprint(["transformers"], files)


def _load(source: Source) -> bench.Network:
    from bench_transformers.network import load_network

    return with_revision(load_network(source.name, source.revision), source)


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [TransformersModels()]
