"""One weights file in a timm architecture."""

from importlib.metadata import version
from pathlib import Path

import bench
from bench.api.files import digest, file_digest, source_digest
from bench.api.model import DEFAULT_SIZE
from bench_checkpoints.manifest import Manifest


def fingerprint(path: Path, manifest: Manifest, choice: str) -> str:
    shown = (manifest.architecture, manifest.size, manifest.mean, manifest.std)
    return digest(file_digest(path), shown, choice, version("timm"), source_digest("bench_timm"))


def load(path: Path, manifest: Manifest, choice: str = "plain") -> bench.Network:
    from bench_checkpoints.weights import load_weights, read_tensors
    from bench_timm.build import create
    from bench_timm.network import as_network

    tensors = read_tensors(path)

    def build(size: int | None) -> bench.Network:
        net = create(manifest.architecture, size)
        names = net.pretrained_cfg.get("classifier") or ()
        variant = load_weights(net, tensors, [names] if isinstance(names, str) else names, choice)
        details = {"architecture": manifest.architecture, "weights": variant}
        return as_network(net, manifest.size, manifest.mean, manifest.std, details)

    try:
        return build(manifest.size)
    except bench.BenchError as error:
        # A transformer that was published at another size is often trained again at 224 px.
        if manifest.size is None and "pos_embed" in str(error):
            return build(DEFAULT_SIZE)
        raise
