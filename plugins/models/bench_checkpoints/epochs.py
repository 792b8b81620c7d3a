"""Which epoch a checkpoint's file name stands for. Epoch N is the weights after N epochs of training."""

import re
from collections import defaultdict
from pathlib import Path

from bench.api.files import is_clutter

_SUFFIX = re.compile(r"\.(pth\.tar|pth|pt|ckpt|safetensors)$")
_NUMBERED = (
    re.compile(r"(?<![a-z])(?:epoch|ep)[-_= ]?(\d+)"),
    re.compile(r"^(?:(?:checkpoint|ckpt|model|weights)[-_ ]?)?(\d+)$"),
)
# Lightning and timm's training script call their first epoch 0.
_COUNTS_FROM_ZERO = re.compile(r"epoch=\d+.*\.ckpt$|^checkpoint-\d+\.pth\.tar$")


def epoch_of(name: str, first_epoch: int | None = None) -> int | None:
    """The epoch of a file, or None if it is no numbered checkpoint. `first_epoch` comes from `run.json`."""
    name = name.lower()
    stem = _SUFFIX.sub("", name)
    found = next(filter(None, (pattern.search(stem) for pattern in _NUMBERED)), None)
    if stem == name or found is None:
        return None
    if first_epoch is None:
        first_epoch = 0 if _COUNTS_FROM_ZERO.search(name) else 1
    return int(found[1]) + 1 - first_epoch


def files_by_epoch(folder: Path, first_epoch: int | None) -> dict[int, list[Path]]:
    found = defaultdict(list)
    for path in sorted(folder.iterdir()):
        epoch = epoch_of(path.name, first_epoch)
        if epoch is not None and path.is_file() and not is_clutter(Path(path.name)):
            found[epoch].append(path)
    return dict(found)
