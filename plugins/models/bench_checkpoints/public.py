"""The public ImageNet runs of Gokce & Schrimpf (ICML 2025) are named as `resnet50@ep45`."""

import os
import zipfile
from functools import partial
from pathlib import Path

import bench
from bench.api.files import cache_dir
from bench.api.model import IMAGENET_MEAN, IMAGENET_STD
from bench_checkpoints import checkpoint
from bench_checkpoints.manifest import Manifest

HOST = "https://epfl-neuroailab-scalinglaws.s3.eu-north-1.amazonaws.com/checkpoints"
ARCHITECTURES = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
EPOCHS = (*range(1, 11), *range(15, 101, 5))
SEEDS = (0, 1, 2)


class PublicCheckpoints(bench.ModelFamily):
    summary = "a public ImageNet run of resnet18, 34, 50, 101 or 152: resnet50@ep45, @ep1-10, @all, [#seed=1|2]"
    parameters = ("seed",)

    def claims(self, spec: bench.Spec) -> bool:
        return spec.epochs is not None and spec.base in ARCHITECTURES

    def seeds(self, spec: bench.Spec) -> tuple[int, ...]:
        return SEEDS

    def names(self) -> list[str]:
        return [f"{arch}@{epochs}" for arch in ARCHITECTURES for epochs in ("ep45", "all")]

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        arch, seed = spec.base, spec.seed
        if seed not in SEEDS:
            raise bench.UsageError(f"The public {arch} was trained with #seed=0, 1 and 2, not {seed}.")
        assert spec.epochs is not None
        run = f"{arch}_imagenet_full" + (f"_seed-{seed}" if seed else "")
        suffix = f"#seed={seed}" if seed else ""
        manifest = Manifest(architecture=arch, mean=IMAGENET_MEAN, std=IMAGENET_STD)
        return [
            checkpoint.model(
                f"{arch}@ep{epoch}{suffix}",
                partial(_fetch, run, epoch, manifest),
                manifest,
                series=arch + suffix,
                epoch=epoch,
                note="The public ImageNet run of Gokce & Schrimpf (2025).",
            )
            for epoch in spec.epochs.select(EPOCHS, f"The public {arch} run")
        ]


def _fetch(run: str, epoch: int, manifest: Manifest) -> Path:
    from bench.kit.download import download

    path = cache_dir("downloads") / run / f"ep{epoch}.pt"
    if path.exists() and _cut_short(path):
        path.unlink()
    base = os.environ.get("BENCH_CHECKPOINT_MIRROR", "").strip().rstrip("/") or HOST
    arch = manifest.architecture
    advice = (
        f"Set BENCH_CHECKPOINT_MIRROR to the http(s) address of a mirror that holds {run}/, or copy that folder here "
        f"and use --model {arch}=FOLDER@ep{epoch}, or train your own with `bench train {arch} --data DIR --out RUN`."
    )
    download(f"{base}/{run}/{path.name}", path, check=lambda file: checkpoint.load(file, manifest), advice=advice)
    return path


def _cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        return b"PK".startswith(file.read(2)) and not zipfile.is_zipfile(path)
