"""A lab's own weights are named as `PATH@ep45`, `ARCH=PATH@ep45` or `ARCH=FILE`."""

import os
import re
from pathlib import Path
from typing import Any

import bench
from bench.api.errors import UnknownModel
from bench.api.files import digest
from bench.api.progress import say
from bench_checkpoints import checkpoint
from bench_checkpoints.epochs import epoch_of, files_by_epoch, first_epoch_of
from bench_checkpoints.manifest import Manifest, read_manifest, validation_accuracies
from bench_checkpoints.public import ARCHITECTURES
from bench_timm.names import catalogue

_USUAL_FOLDERS = ("checkpoints", "checkpoint", "ckpts", "ckpt", "weights", "models", "output", "outputs")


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
                raise UnknownModel(
                    f"There is no public series of {spec.base}, only of {', '.join(ARCHITECTURES)}. "
                    f"For your own, use {spec.base}=FOLDER@all."
                )
            raise UnknownModel(f"{path} does not exist.")
        if path.is_dir() and spec.epochs is None:
            raise bench.UsageError(f"{path} is a folder. Add the epochs to score, such as @ep45 or @all.")
        if not path.is_dir() and spec.epochs is not None:
            raise bench.UsageError(f"{path} is one file, so it takes no epochs. Write ARCH=FILE.")
        choice = spec.parameters.get("weights", "plain")
        suffix = "" if choice == "plain" else f"#weights={choice}"
        manifest = _manifest(path if path.is_dir() else path.parent, arch)
        note = ""
        if manifest.recipe and manifest.classes:
            trained = f"trained with `bench train` on {len(manifest.classes)} classes at {manifest.size} px"
            note = f"{manifest.architecture}, {trained}."
        recipe = manifest.recipe_name and manifest.recipe_name + suffix.replace("#", " with ")

        def model(name: str, file: Path, **facts: Any) -> bench.Model:
            return checkpoint.model(name + suffix, lambda: file, manifest, choice, note=note, recipe=recipe, **facts)

        if spec.epochs is None:
            return [model(f"{arch}={path.name}", path)]
        # A lab's series never takes a public run's name.
        usable = manifest.name and manifest.name.strip().lower() not in catalogue()
        series = manifest.name if usable else f"{manifest.architecture}={_folder_name(path)}"
        run = digest(manifest.recipe.model_dump() if manifest.recipe else path.resolve())[:12]
        accuracies = validation_accuracies(path) if manifest.recipe else {}
        return [
            model(
                f"{series}@ep{epoch}",
                file,
                series=f"{series}{suffix}",
                epoch=epoch,
                run=run,
                validation_accuracy=accuracies.get(epoch),
            )
            for epoch, file in _select(path, manifest, spec).items()
        ]


def _split(base: str) -> tuple[str | None, Path]:
    arch, equals, path = base.partition("=")
    if equals and arch in catalogue():
        return catalogue().require(arch), Path(path).expanduser()
    return None, Path(base).expanduser()


def _folder_name(folder: Path) -> str:
    """Return a folder's name as it was typed, with its parent's if tools give every run's folder that name."""
    typed = Path(os.path.abspath(folder))
    return f"{typed.parent.name}/{typed.name}" if typed.name.lower() in _USUAL_FOLDERS else typed.name


def _manifest(folder: Path, arch: str | None) -> Manifest:
    manifest = read_manifest(folder, arch) or (Manifest(architecture=arch) if arch else None)
    if manifest is None:
        raise bench.UsageError(f"{folder} has no run.json to name its architecture. Write ARCH={folder}@all.")
    said = catalogue().require(manifest.architecture) if manifest.architecture in catalogue() or not arch else ""
    if arch and arch.partition(".")[0] != said.partition(".")[0]:
        raise bench.UsageError(f"The run.json in {folder} says {manifest.architecture}, not {arch}.")
    name = arch if arch and "." in arch else said
    ways = catalogue().variants.get(name, {})
    # A net from `bench train` has timm's plain activation, whichever tags there are.
    activations = {"QuickGELU" in way for way in ways} if not manifest.recipe else set()
    if ways and (len(activations) > 1 or not (manifest.mean and manifest.std)):
        listed = "; ".join(f"{tag} with {way}" for way, tag in ways.items())
        other = "" if len(activations) > 1 else ', or put a run.json beside the weights, with their "mean" and "std"'
        raise bench.UsageError(
            f"The weights that timm knows for {name} were trained in different ways ({listed}), and nothing says "
            f"which yours were. Write ARCH.TAG in place of {name}{other}."
        )
    return manifest.model_copy(update={"architecture": name})


def _select(folder: Path, manifest: Manifest, spec: bench.Spec) -> dict[int, Path]:
    assert spec.epochs is not None
    files = files_by_epoch(folder, first_epoch_of(folder) if manifest.first_epoch is None else manifest.first_epoch)
    if not files:
        raise UnknownModel(f"{folder} holds no checkpoints with names such as ep45.pt or epoch=44-step=900.ckpt.")
    chosen = {epoch: files[epoch] for epoch in spec.epochs.select(files, str(folder))}
    for epoch, (first, *others) in chosen.items():
        if others:
            raise bench.UsageError(f"{folder} has two files for epoch {epoch}: {first.name} and {others[0].name}.")
    epoch, (file,) = next(iter(chosen.items()))
    if epoch_of(file.name, 1) != epoch:
        say(f"This series counts from 0, so {file.name} is epoch {epoch}.")
    return {epoch: file for epoch, (file,) in chosen.items()}
