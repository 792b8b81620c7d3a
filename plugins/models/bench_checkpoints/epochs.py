"""This module says which epoch a checkpoint's name stands for. Epoch N is the weights after N epochs of training."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bench.api.errors import BenchError, UsageError
from bench.api.files import is_clutter

_SUFFIX = re.compile(r"\.(pth\.tar|pth|pt|ckpt|safetensors)$")
_NUMBERED = (
    re.compile(r"(?<![a-z])(?:epoch|ep)[-_= ]?(\d+)"),
    re.compile(r"^(?:(?:checkpoint|ckpt|model|weights)[-_ ]?)?(\d+)$"),
)
# Lightning and timm's training script call their first epoch 0.
_COUNTS_FROM_ZERO = re.compile(r"epoch=\d+.*\.ckpt$|^checkpoint-\d+\.pth\.tar$")


def epoch_of(name: str, first_epoch: int | None = None) -> int | None:
    """Return the epoch of a file, or None if it is no numbered checkpoint. `first_epoch` comes from `run.json`."""
    name = name.lower()
    stem = _SUFFIX.sub("", name)
    number = next(filter(None, (pattern.search(stem) for pattern in _NUMBERED)), None)
    if stem == name or number is None:
        return None
    if first_epoch is None:
        first_epoch = 0 if _COUNTS_FROM_ZERO.search(name) else 1
    return int(number[1]) + 1 - first_epoch


def files_by_epoch(folder: Path, first_epoch: int | None) -> dict[int, list[Path]]:
    files = defaultdict(list)
    for path in sorted(folder.iterdir()):
        epoch = epoch_of(path.name, first_epoch)
        if epoch is not None and path.is_file() and not is_clutter(Path(path.name)):
            files[epoch].append(path)
    return dict(files)


def first_epoch_of(folder: Path) -> int | None:
    """Return 0 or 1 if the files' contents must tell how a series counts, and None if their names do."""
    numbered = files_by_epoch(folder, 1)
    if not numbered:
        return None
    number = min(numbered)
    first = numbered[number][0]
    from_torchvision = re.fullmatch(r"model_\d+\.pth", first.name)
    if _COUNTS_FROM_ZERO.search(first.name.lower()) or not (number == 0 or from_torchvision):
        return None
    done = None
    with suppress(BenchError):  # A file that cannot be read fails its own pairings later, with the cause.
        done = _epochs_done(first, number)
    if done is None and number == 0:
        raise UsageError(
            f"Nothing shows whether {first} was saved before training or after one epoch. Put a run.json beside it, "
            'with {"first_epoch": 1} if it is the untrained net, or {"first_epoch": 0} if it was trained.'
        )
    return None if done is None else 1 - (done - number)


def _epochs_done(path: Path, number: int) -> int | None:
    from bench_checkpoints.unpickle import read_file
    from bench_checkpoints.weights import read_tensors

    content = read_file(path)
    # torchvision's script steps its schedule once an epoch, and saves it under the number of that epoch from 0.
    if isinstance(content, Mapping) and {"model", "optimizer", "lr_scheduler"} <= content.keys():
        schedule = content["lr_scheduler"]
        steps = schedule.get("last_epoch") if isinstance(schedule, Mapping) else None
        if content.get("epoch") == number and (steps == number + 1 or (steps is None and "args" in content)):
            return number + 1
    if number:
        return None
    means = [value for key, value in read_tensors(path).items() if key.endswith("running_mean")]
    if means:
        return int(any(mean.any() for mean in means))
    optimiser = content.get("optimizer") if isinstance(content, Mapping) else None
    return 1 if isinstance(optimiser, Mapping) and optimiser.get("state") else None
