"""timm's names are kept in the cache, so that resolving one does not import torch."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

from bench.api.errors import UsageError, nearest
from bench_hub import cached_listing


@dataclass(frozen=True)
class Catalogue:
    default_tags: dict[str, str]
    """Each architecture has its default weights here, or "" if it has none."""
    hub_files: dict[str, tuple[str, str]]
    """Each pretrained name has its repository and file on the hub, or "" if its weights lie elsewhere."""
    aliases: dict[str, str]
    """Each name that timm has retired has its present one here."""
    variants: dict[str, dict[str, str]]
    """Where an architecture's weights were trained with different inputs or activations, each way has a tag."""

    def __contains__(self, name: str) -> bool:
        return name in self.default_tags or name in self.hub_files or name in self.aliases

    def require(self, arch: str) -> str:
        """Return the architecture under its present name."""
        if arch not in self:
            raise UsageError(f"timm has no architecture '{arch}'.{nearest(arch, self.default_tags)}")
        return self.aliases.get(arch, arch)


@cache
def catalogue() -> Catalogue:
    return Catalogue(**cached_listing("timm", _read))


def _read() -> dict[str, Any]:
    import timm

    hub_files = {}
    variants: dict[str, dict[str, str]] = defaultdict(dict)
    for name in timm.list_models(pretrained=True):
        config = timm.models.get_pretrained_cfg(name)
        hub_files[name] = (config.hf_hub_id or "", config.hf_hub_filename or "")
        mean, std = (", ".join(f"{value:.3g}" for value in values) for values in (config.mean, config.std))
        activation = " and QuickGELU" if "quickgelu" in str(config.notes).lower() else ""
        variants[name.partition(".")[0]].setdefault(f"mean {mean}, std {std}{activation}", name)
    default_tags = {}
    for arch in timm.list_models():
        config = timm.models.get_pretrained_cfg(arch)
        name = f"{arch}.{config.tag}" if config and config.tag else arch
        default_tags[arch] = name if name in hub_files else ""
    # A few of timm's aliases lead to tags that it has since renamed again.
    aliases = {
        old: new if new in hub_files or new in default_tags else next((n for n in hub_files if n.startswith(new)), "")
        for old, new in timm.models.get_deprecated_models().items()
    }
    return {
        "default_tags": default_tags,
        "hub_files": hub_files,
        "aliases": {old: new for old, new in aliases.items() if new},
        "variants": {arch: ways for arch, ways in variants.items() if len(ways) > 1},
    }
