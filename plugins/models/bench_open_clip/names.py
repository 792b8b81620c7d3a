"""open_clip's names are kept in the cache, so that resolving one does not import torch."""

from functools import cache
from typing import Any

from bench_hub import OPEN_CLIP_WEIGHTS, cached_listing


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """Return where each `ARCH/TAG` has its weights, and whether they were trained with QuickGELU."""
    return cached_listing("open_clip_torch", _read)


def _read() -> dict[str, Any]:
    import open_clip

    return {f"{arch}/{tag}": open_clip.get_pretrained_cfg(arch, tag) for arch, tag in open_clip.list_pretrained()}


def hub_files(tag: dict[str, Any]) -> tuple[str, tuple[str, ...]]:
    """Return a tag's repository, or "" if it has none, and the files that open_clip tries there, in its order."""
    repository, _, file = tag.get("hf_hub", "").rpartition("/")
    return repository, (f"{file.rpartition('.')[0]}.safetensors", file) if file else OPEN_CLIP_WEIGHTS
