"""A training run's folder holds its checkpoints, its log and the state to resume from."""

import csv
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors.torch import save

from bench.api.errors import BenchError, UsageError
from bench.api.files import is_clutter, write_atomic
from bench.api.progress import say
from bench_checkpoints.manifest import Manifest, read_manifest

Log = list[dict[str, float]]
"""A log has a row for each epoch, from 0."""


@contextmanager
def claim(folder: Path, wanted: Manifest) -> Iterator[None]:
    """Hold `folder` for this run, unless it belongs to another."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise BenchError(f"Another process is training in {folder}.") from None
    with lock:
        stored = read_manifest(folder)
        if stored is None:
            if any(not is_clutter(Path(path.name)) for path in folder.iterdir()):
                raise UsageError(f"{folder} holds other files. Choose a new or empty --out.")
            write_atomic(folder / "run.json", wanted.model_dump_json(indent=2) + "\n")
        elif changes := _differences(stored, wanted):
            raise UsageError(
                f"{folder} holds another run ({changes}). Repeat its options to resume it, or choose another --out."
            )
        elif not (folder / "resume.pt").exists() and any(p.stem != "ep000" for p in folder.glob("*.safetensors")):
            raise UsageError(f"{folder} holds checkpoints but no resume.pt to go on from. Choose another --out.")
        for leftover in folder.glob(".*.part"):
            leftover.unlink()
        yield


def _differences(stored: Manifest, wanted: Manifest) -> str:
    old, new = (
        manifest.model_dump(exclude={"recipe", "threads", "classes"})
        | (manifest.recipe.model_dump() if manifest.recipe else {})
        for manifest in (stored, wanted)
    )
    return ", ".join(
        "other photos" if key == "data" else f"{key} is {old.get(key)}, not {new[key]}"
        for key in new
        if old.get(key) != new[key]
    )


def announce_disk(folder: Path, network: torch.nn.Module, checkpoints: int) -> None:
    """Say how much disk the rest of the run needs, and refuse to start without it."""
    size = sum(value.numel() * value.element_size() for value in network.state_dict().values())
    # The state holds weights and momentum, and stands twice while it is replaced.
    needed, free = size * (checkpoints + 4), shutil.disk_usage(folder).free
    say(
        f"This run needs {needed / 1e9:.2f} GB of disk: {checkpoints} checkpoints of {size / 1e6:.1f} MB "
        f"and the state to resume from. {free / 1e9:.0f} GB are free."
    )
    if needed > free:
        raise BenchError("There is not enough disk. Keep fewer epochs with --save, or choose another --out.")


def save_log(folder: Path, log: Log) -> None:
    columns = ("epoch", "lr", "train_loss", "train_accuracy", "val_loss", "val_accuracy", "seconds")
    writer = csv.DictWriter(text := StringIO(), columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: f"{value:.6g}" for key, value in row.items()} for row in log)
    write_atomic(folder / "log.csv", text.getvalue())


def save_weights(folder: Path, epoch: int, network: torch.nn.Module) -> None:
    weights = {key: value.detach().cpu().contiguous().clone() for key, value in network.state_dict().items()}
    write_atomic(folder / f"ep{epoch:03d}.safetensors", save(weights))


def save_state(folder: Path, state: dict[str, Any]) -> None:
    torch.save(state, buffer := BytesIO())  # Writing to a full disk itself, torch would name neither cause nor folder.
    write_atomic(folder / "resume.pt", buffer.getvalue())


def load_state(folder: Path) -> Any:
    """Return the state to resume from, or None if there is none."""
    path = folder / "resume.pt"
    try:
        return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None
    except Exception as error:
        message = f"{path} is damaged, so the run cannot resume. Its checkpoints can still be scored."
        raise BenchError(message) from error
