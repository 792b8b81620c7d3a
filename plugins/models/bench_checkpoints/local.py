"""A lab's own weights: `PATH@ep45`, `ARCH=PATH@ep45` and `ARCH=FILE`."""

import re
from functools import partial
from pathlib import Path

import bench
from bench.api.progress import say
from bench_checkpoints import checkpoint
from bench_checkpoints.epochs import epoch_of, files_by_epoch
from bench_checkpoints.manifest import Manifest, read_manifest
from bench_checkpoints.public import ARCHITECTURES
from bench_timm.catalogue import catalogue


class LocalCheckpoints(bench.ModelFamily):
    summary = "your own weights: RUN@ep45, RUN@all, ARCH=FOLDER@ep45, ARCH=FILE, [#weights=ema]"
    parameters = ("weights",)

    def claims(self, spec: bench.Spec) -> bool:
        arch, path = _split(spec.base)
        if arch or spec.epochs is None:
            return bool(arch)
        is_path = re.match(r"[A-Za-z]:[\\/]|[^:]*[\\/]", spec.base)
        return spec.base not in ARCHITECTURES and bool(is_path or path.is_dir() or spec.base in catalogue())

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        arch, path = _split(spec.base)
        if not path.exists():
            if not arch and spec.base in catalogue():
                raise bench.UsageError(
                    f"There is no public series of {spec.base}, only of {', '.join(ARCHITECTURES)}. "
                    f"For your own, use {spec.base}=FOLDER@all."
                )
            raise bench.UsageError(f"{path} does not exist.")
        if path.is_dir() and spec.epochs is None:
            raise bench.UsageError(f"{path} is a folder. Add the epochs to score, such as @ep45 or @all.")
        if not path.is_dir() and spec.epochs is not None:
            raise bench.UsageError(f"{path} is one file, so it takes no epochs. Write ARCH=FILE.")
        choice = spec.parameters.get("weights", "plain")
        suffix = "" if choice == "plain" else f"#weights={choice}"
        manifest = _manifest(path if path.is_dir() else path.parent, arch, strict=path.is_dir())

        def model(name: str, file: Path, series: str | None = None, epoch: int | None = None) -> bench.Model:
            load = partial(checkpoint.load, file, manifest, choice)
            fingerprint = partial(checkpoint.fingerprint, file, manifest, choice)
            return bench.Model(name + suffix, load, fingerprint, series=series, epoch=epoch, note=_note(manifest))

        if spec.epochs is None:
            return [model(f"{arch}={path.name}", path)]
        # A lab's series never takes a public run's name.
        usable = manifest.name and manifest.name.strip().lower() not in catalogue()
        series = manifest.name if usable else f"{manifest.architecture}={path.resolve().name}"
        files = _select(path, manifest, spec)
        return [model(f"{series}@ep{epoch}", file, f"{series}{suffix}", epoch) for epoch, file in files.items()]


def _split(base: str) -> tuple[str | None, Path]:
    arch, equals, path = base.partition("=")
    if equals and arch in catalogue():
        return arch, Path(path).expanduser()
    return None, Path(base).expanduser()


def _manifest(folder: Path, arch: str | None, strict: bool) -> Manifest:
    try:
        found = read_manifest(folder)
    except bench.BenchError:
        if strict:
            raise
        found = None  # Beside a single file, a run.json may well be another program's.
    if found and (arch is None or arch.partition(".")[0] == found.architecture.partition(".")[0]):
        catalogue().require(found.architecture)
        return found.model_copy(update={"architecture": arch or found.architecture})
    if arch is None:
        raise bench.UsageError(f"{folder} has no run.json to name its architecture. Write ARCH={folder}@all.")
    if found and strict:
        raise bench.UsageError(f"The run.json in {folder} says {found.architecture}, not {arch}.")
    return Manifest(architecture=arch)


def _select(folder: Path, manifest: Manifest, spec: bench.Spec) -> dict[int, Path]:
    assert spec.epochs is not None
    files = files_by_epoch(folder, manifest.first_epoch)
    if not files:
        raise bench.UsageError(f"{folder} holds no checkpoints with names such as ep45.pt or epoch=44-step=900.ckpt.")
    chosen = {epoch: files[epoch] for epoch in spec.epochs.select(files, str(folder))}
    for epoch, (first, *others) in chosen.items():
        if others:
            raise bench.UsageError(f"{folder} has two files for epoch {epoch}: {first.name} and {others[0].name}.")
    epoch, (file,) = next(iter(chosen.items()))
    if epoch_of(file.name, 1) != epoch:
        say(f"This series counts from 0, so {file.name} is epoch {epoch}.")
    return {epoch: file for epoch, (file,) in chosen.items()}


def _note(manifest: Manifest) -> str:
    if not (manifest.recipe and manifest.classes):
        return ""
    return (
        f"{manifest.architecture}, trained with `bench train` on {len(manifest.classes)} classes at {manifest.size} px."
    )
