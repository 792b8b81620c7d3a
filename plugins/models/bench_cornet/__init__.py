"""This plugin gives CORnet-S (Kubilius et al. 2019), with its makers' weights."""

import os
from functools import partial
from pathlib import Path

import bench
from bench.api.files import cache_dir, file_digest

NAME = "cornet-s"
HOST, FILE = "https://s3.amazonaws.com/cornet-models", "cornet_s-1d3f7974.pth"
_ADVICE = (
    f"Set BENCH_CORNET_MIRROR to the http(s) address of a folder that holds {FILE}, "
    f"or copy that file here and use --model {NAME}=FILE."
)


class Cornet(bench.ModelFamily):
    summary = "CORnet-S, with its makers' weights or from a file: cornet-s, cornet-s=FILE"

    def claims(self, spec: bench.Spec) -> bool:
        return spec.epochs is None and spec.base.partition("=")[0] == NAME

    def names(self) -> list[str]:
        return [NAME]

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        if spec.base == NAME:
            note = "A recurrent model of the ventral stream (Kubilius et al. 2019)."
            return [bench.Model(NAME, _load, lambda: file_digest(_fetch()), note=note, fingerprint_is_complete=True)]
        path = Path(spec.base.partition("=")[2]).expanduser()
        if not path.is_file():
            raise bench.UsageError(f"{path} is not a file. Write {NAME}=FILE, with the path of a weights file.")
        name = f"{NAME}={path.name}"
        return [bench.Model(name, partial(_read, path), partial(file_digest, path), fingerprint_is_complete=True)]


def _fetch() -> Path:
    from bench.kit.download import download

    path = cache_dir("downloads") / FILE
    base = os.environ.get("BENCH_CORNET_MIRROR", "").strip().rstrip("/") or HOST
    download(f"{base}/{FILE}", path, check=_read, advice=_ADVICE)
    return path


def _load() -> bench.Network:
    path = _fetch()
    try:
        return _read(path)
    except bench.BenchError as error:
        raise bench.BenchError(f"{error} Delete {path} to download it again.") from error


def _read(path: Path) -> bench.Network:
    import torch

    from bench.api.modules import Tap
    from bench_checkpoints.weights import load_weights, read_tensors
    from bench_cornet.network import AREAS, cornet_s

    # The file fills every weight, so drawing 53 million random ones first would be wasted.
    with torch.device("meta"):
        net = cornet_s()
    load_weights(net.to_empty(device="cpu"), read_tensors(path), classifiers=["decoder"])
    del net.get_submodule("decoder").linear  # The features are the 512 values before the classifier.
    return bench.Network(net.eval(), layers={area: Tap(net, area) for area in AREAS}, details={"architecture": NAME})


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [Cornet()]
