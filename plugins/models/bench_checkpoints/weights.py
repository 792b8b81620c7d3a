"""This module finds one network's weights in a checkpoint, and loads all of them or none."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch

from bench.api.errors import BenchError
from bench_checkpoints.unpickle import CONVERT, read_file

Tensors = dict[str, torch.Tensor]
_DEEPEST = 5
_EMA = re.compile(r"(?<![a-z])ema(?![a-z])|EMA|Ema(?![a-z])")
_HEAD = re.compile(
    r"(?!conv_|norm_)(\w+_)?(projector|projection|predictor|prototypes|head|classifier|decoder|criterion|loss|queue)(_\w+|s|\d+)?\b"
    r"|(fc|aux_\w+|AuxLogits|mask_token|logit_scale|logit_bias)\b"
)
"""Training adds these after or beside a backbone, and they cannot change its features."""


def read_tensors(path: Path) -> Tensors:
    """Return every tensor in a file, under a path such as `state/model/module.fc.bias`."""
    tensors = dict(_flatten(read_file(path), "", 0))
    if not tensors:
        raise BenchError(f"{path.name} holds no weights that can be read: it may be a whole pickled model. {CONVERT}")
    return tensors


def _flatten(node: object, prefix: str, depth: int) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(node, list | tuple) and depth < _DEEPEST:
        node = {str(place): item for place, item in enumerate(node) if isinstance(item, Mapping)}
    if isinstance(node, Mapping) and depth < _DEEPEST:
        for key, value in node.items():
            name = f"{prefix}{key}".replace("_orig_mod.", "")
            if isinstance(value, torch.Tensor):
                yield name, value
            elif isinstance(key, str):
                yield from _flatten(value, f"{name}/", depth + 1)


def load_weights(
    module: torch.nn.Module, tensors: Tensors, *, classifiers: Sequence[str], choice: str = "plain"
) -> str:
    """Load the whole backbone, and say which copy it was: `plain`, `ema`, or the prefix that `choice` named.

    `classifiers` are the submodules after the features. The file may have others there, or none.
    """
    needed = module.state_dict()
    heads = tuple(f"{name}." for name in classifiers)
    backbone = [key for key in needed if not key.startswith(heads) and not key.endswith("num_batches_tracked")]
    prefix, variant = _choose(tensors, backbone, choice)
    given = {key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)}
    given = {key: value for key, value in given.items() if "/" not in key}
    # The other copies, and what averaging and old releases leave, are not layers of another architecture.
    others = tuple(other.removeprefix(prefix) for other in _copies(tensors, backbone) if len(other) > len(prefix))
    buffers = {name for name, _ in module.named_buffers()}
    parts = {key.partition(".")[0] for key in backbone}
    added = {key for key in given if _HEAD.match(key) and key.partition(".")[0] not in parts}
    faults = {
        "missing": [key for key in backbone if key not in given],
        "of another shape": [key for key in backbone if key in given and given[key].shape != needed[key].shape],
        "unexpected": [
            key
            for key, value in given.items()
            if key not in needed
            and key not in buffers
            and _is_weight(value)
            and not key.startswith(heads + others)
            and key not in added
        ],
    }
    if any(faults.values()):
        listed = "; ".join(f"{len(keys)} {fault} ({_some(keys)})" for fault, keys in faults.items() if keys)
        raise BenchError(f"The weights do not fit the architecture: {listed}. {'' if given else CONVERT}".strip())
    # A classifier that does not fit is zeroed, not left random, so that the weights' hash is the same every time.
    fitting = {key: given[key] for key in needed if key in given and given[key].shape == needed[key].shape}
    module.load_state_dict({key: fitting.get(key, torch.zeros_like(value)) for key, value in needed.items()})
    return variant


def _copies(tensors: Tensors, backbone: list[str]) -> list[str]:
    """Return the prefixes under which most of the backbone's keys stand, fullest first."""
    wanted = set(backbone)
    counts = Counter(
        key[:start]
        for key in tensors
        for start in [0, *(dot.end() for dot in re.finditer("[./]", key))]
        if key[start:] in wanted
    )
    most = max(counts.values(), default=0)
    return [prefix for prefix, count in counts.most_common() if count > most / 2]


def _choose(tensors: Tensors, backbone: list[str], choice: str) -> tuple[str, str]:
    copies = _copies(tensors, backbone)
    if not copies:
        raise BenchError(
            f"The weights do not fit the architecture: it needs keys such as {_some(backbone)}, and the file has "
            f"{_some(list(tensors))}. If the file holds a whole pickled model: {CONVERT}"
        )
    averaged = [prefix for prefix in copies if _EMA.search(prefix)]
    plain = [prefix for prefix in copies if prefix not in averaged]
    named = [prefix for prefix in copies if f".{choice}." in f".{prefix}".replace("/", ".")]
    chosen = {"plain": plain or averaged, "ema": averaged}.get(choice, named)
    listed = ", ".join(prefix.replace("/", ".").rstrip(".") or "(top level)" for prefix in copies)
    if not chosen:
        raise BenchError(f"The file has no '{choice}' weights. It has: {listed}.")
    for other in chosen[1:]:
        pairs = ((tensors.get(chosen[0] + key), tensors.get(other + key)) for key in backbone)
        if not all(a is not None and b is not None and torch.equal(a, b) for a, b in pairs):
            raise BenchError(f"The file holds several networks ({listed}). Choose one with #weights=NAME.")
    return chosen[0], "ema" if chosen[0] in averaged else choice


def _is_weight(value: torch.Tensor) -> bool:
    """Counters, scores and random states lie among the weights in some files."""
    return value.ndim > 0 and value.is_floating_point()


def _some(keys: list[str]) -> str:
    return ", ".join(keys[:3]) + (", ..." if len(keys) > 3 else "")
