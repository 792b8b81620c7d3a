"""timm's names, kept in the cache so that resolving one does not import torch."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version

from bench.api.errors import UsageError, nearest
from bench.api.files import cache_dir, write_atomic


@dataclass(frozen=True)
class Catalogue:
    default_tags: dict[str, str]
    """Each architecture's default weights, or "" if it has none."""
    hub_files: dict[str, tuple[str, str]]
    """Each pretrained name's repository and file on the hub, or "" if its weights lie elsewhere."""

    def __contains__(self, name: str) -> bool:
        return name in self.default_tags or name in self.hub_files

    def require(self, arch: str) -> None:
        if arch not in self:
            raise UsageError(f"timm has no architecture '{arch}'.{nearest(arch, self.default_tags)}")


@cache
def catalogue() -> Catalogue:
    path = cache_dir("models") / f"timm-{version('timm')}.json"
    with suppress(OSError, ValueError, TypeError):
        return Catalogue(**json.loads(path.read_bytes()))
    import timm

    hub_files = {}
    for name in timm.list_models(pretrained=True):
        config = timm.models.get_pretrained_cfg(name)
        hub_files[name] = (config.hf_hub_id or "", config.hf_hub_filename or "")
    default_tags = {}
    for arch in timm.list_models():
        config = timm.models.get_pretrained_cfg(arch)
        name = f"{arch}.{config.tag}" if config and config.tag else arch
        default_tags[arch] = name if name in hub_files else ""
    found = Catalogue(default_tags, hub_files)
    write_atomic(path, json.dumps(asdict(found)))
    return found
