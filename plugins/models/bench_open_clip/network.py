"""This module finds an open_clip model's image embedding, inner layers, size and normalisation."""

import copy
import warnings
from functools import partial
from types import SimpleNamespace
from typing import Any

import open_clip
import torch
from huggingface_hub import try_to_load_from_cache
from open_clip.transformer import QuickGELU, VisionTransformer
from safetensors import safe_open

import bench
from bench.api.modules import DECLARE, Tap, activation_details, replace_modules, require_size, shallow_copy
from bench.kit.stages import stages, submodules
from bench_open_clip.names import catalogue, hub_files


class ImageEmbedding(torch.nn.Module):
    """This gives what `encode_image` does. A ViT's projection is made a layer, so that it can be read."""

    stage_layout = "NTC"

    def __init__(self, visual: Any) -> None:
        super().__init__()
        self.visual = shallow_copy(visual)
        self.projection: torch.nn.Module = torch.nn.Identity()
        if isinstance(visual, VisionTransformer) and visual.proj is not None:
            self.projection = torch.nn.Linear(len(visual.proj), visual.proj.shape[1], bias=False, device="meta")
            self.projection.weight = torch.nn.Parameter(visual.proj.detach().T.contiguous())
            self.visual.proj = None

    def forward(self, images: torch.Tensor) -> Any:
        pooled = self.visual(images)
        if isinstance(pooled, dict):
            raise bench.BenchError(f"This model pools its image tokens outside the image tower. {DECLARE}")
        return self.projection(pooled[0] if isinstance(pooled, tuple) else pooled)


def load_network(source: str, options: dict[str, Any]) -> bench.Network:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "QuickGELU mismatch")
        # Without `require_pretrained`, weights that fail to download leave a random network.
        return _network(open_clip.create_model(source, require_pretrained=True, **options).visual)


def live_network(module: Any) -> bench.Network:
    visual = getattr(module, "visual", module).cpu().float()
    if not hasattr(visual, "preprocess_cfg"):
        raise bench.BenchError(f"This module does not say its own mean and std, as create_model's do. {DECLARE}")
    if any(type(part) is torch.nn.GELU for part in visual.modules()) and _trained_with_quick_gelu(visual):
        visual = copy.deepcopy(visual)
        replace_modules(visual, (torch.nn.GELU,), QuickGELU)
    return _network(visual)


def _trained_with_quick_gelu(visual: Any) -> bool:
    """Return whether a tower holds weights that were trained with QuickGELU, which `create_model` may run with GELU.

    A module does not record its tag, but the file that it came from is in the hub's cache.
    """
    live = {f"visual.{key}": value for key, value in visual.state_dict().items() if value.ndim == 1}
    for repository, files in {hub_files(tag) for tag in catalogue().values() if tag.get("quick_gelu")}:
        if repository and isinstance(path := try_to_load_from_cache(repository, files[0]), str):
            with safe_open(path, "pt") as stored:
                if live.keys() <= set(stored.keys()) and all(_same(stored.get_tensor(k), v) for k, v in live.items()):
                    return True
    return False


def _same(stored: torch.Tensor, live: torch.Tensor) -> bool:
    """Return whether two tensors are equal but for the rounding of half precision."""
    return stored.shape == live.shape and torch.allclose(stored.float(), live.float(), rtol=1e-2, atol=1e-5)


def _network(visual: Any, size: int | None = None) -> bench.Network:
    config = visual.preprocess_cfg
    own_size = config["size"] if isinstance(config["size"], int) else max(config["size"])
    size = size or own_size
    embedding = ImageEmbedding(visual if size == own_size else _resized(visual, size)).eval()
    require_size(embedding, size)
    layers, parts = stages(embedding), submodules(embedding)
    projection = next(name for name in ("visual.head.proj", "visual.head.mlp", "projection") if name in parts)
    if not isinstance(embedding.get_submodule(projection), torch.nn.Identity):
        layers["pre-projection"] = Tap(embedding, projection, entering=True)
        layers["projection"] = Tap(embedding, projection)
    details = {"features": "the image embedding", **activation_details(visual)}
    mean, std, at_size = config["mean"], config["std"], partial(_network, visual)
    return bench.Network(embedding, size, mean, std, layers=layers, parts=parts, at_size=at_size, details=details)


def _resized(visual: Any, side: int) -> Any:
    """Return a copy whose position embeddings are resampled as open_clip's `force_image_size` does it."""
    resized = copy.deepcopy(visual)
    if isinstance(visual, VisionTransformer):
        resized.image_size, resized.grid_size = (side, side), tuple(side // step for step in visual.patch_size)
        weights = {"visual.positional_embedding": visual.positional_embedding.detach()}
        open_clip.model.resize_pos_embed(weights, SimpleNamespace(visual=resized))
        resized.positional_embedding = torch.nn.Parameter(weights["visual.positional_embedding"])
    elif hasattr(visual, "set_input_size"):
        resized.set_input_size(side)
    return resized
