"""A checkpoint is one file of weights in a timm architecture."""

import math
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import bench
from bench.api.files import digest, file_digest, source_digest
from bench.api.model import TRAINING_SETTINGS
from bench_checkpoints.manifest import Manifest

_CLIP = "visual.class_embedding"


def model(name: str, file: Callable[[], Path], manifest: Manifest, choice: str = "plain", **facts: Any) -> bench.Model:
    """Return a checkpoint as a model. `file` gives its path once that is needed, and may download it first."""

    def fingerprint() -> str:
        inputs = (manifest.architecture, manifest.size, manifest.mean, manifest.std, _training(manifest))
        return digest(file_digest(file()), inputs, choice, version("timm"), source_digest("bench_timm"))

    return bench.Model(name, lambda: load(file(), manifest, choice), fingerprint, fingerprint_is_complete=True, **facts)


def load(path: Path, manifest: Manifest, choice: str = "plain") -> bench.Network:
    from bench_checkpoints.weights import load_weights, read_tensors
    from bench_timm.build import as_network, create

    size, net = manifest.size, create(manifest.architecture, manifest.size)
    tensors = _in_timms_names(read_tensors(path), net)
    if size is None and (size := _trained_size(tensors, net)):
        net = create(manifest.architecture, size)
    names = net.pretrained_cfg.get("classifier") or ()
    variant = load_weights(net, tensors, classifiers=[names] if isinstance(names, str) else names, choice=choice)
    details = {"architecture": manifest.architecture, "copy of the weights": variant, **_training(manifest)}
    return as_network(net, size, mean=manifest.mean, std=manifest.std, details=details)


def _training(manifest: Manifest) -> dict[str, str]:
    return {TRAINING_SETTINGS: manifest.recipe.shared_settings()} if manifest.recipe else {}


def _in_timms_names(tensors: dict[str, Any], net: Any) -> dict[str, Any]:
    """Return the image tower of an open_clip file under timm's names. Any other file stays as it is."""
    from timm.models import VisionTransformer, vision_transformer

    prefixes = [key.removesuffix(_CLIP) for key in tensors if key.endswith(_CLIP)]
    if not prefixes or not isinstance(net, VisionTransformer):
        return tensors
    renamed: dict[str, Any] = {}
    for prefix in prefixes:
        tower = {
            key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(f"{prefix}visual.")
        }
        # Without the position embeddings, which timm would resample to its own size.
        positions = tower.pop("visual.positional_embedding")[None]
        converted = vision_transformer.checkpoint_filter_fn(tower, net) | {"pos_embed": positions}
        renamed |= {prefix + key: value for key, value in converted.items()}
    return renamed


def _trained_size(tensors: dict[str, Any], net: Any) -> int | None:
    """Return the side that the file's position embeddings are for, if it is not the one that `net` was built for."""
    built, patches = getattr(net, "pos_embed", None), getattr(net, "patch_embed", None)
    given = next((value for key, value in tensors.items() if key.endswith("pos_embed") and value.ndim == 3), None)
    if given is None or built is None or patches is None or getattr(built, "ndim", 0) != 3:
        return None
    cells = given.shape[1] - built.shape[1] + math.prod(patches.grid_size)
    if given.shape[1] == built.shape[1] or cells < 1 or math.isqrt(cells) ** 2 != cells:
        return None
    return int(math.isqrt(cells) * patches.patch_size[0])
