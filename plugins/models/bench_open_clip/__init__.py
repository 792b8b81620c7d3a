"""This plugin gives the image tower of any open_clip model."""

from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from typing import Any

import bench
from bench.api.errors import nearest
from bench.kit.extras import require_extra
from bench_hub import FOLDER, HUB, OPEN_CLIP_WEIGHTS, Repository, Source, require_library, source_of, with_revision
from bench_open_clip.names import catalogue, hub_files

PREFIX = "open_clip:"


class OpenClipModels(bench.ModelFamily):
    summary = "any open_clip image tower: open_clip:ARCH/TAG, open_clip:hf-hub:ORG/REPO, open_clip:local-dir:PATH"

    def claims(self, spec: bench.Spec) -> bool:
        return spec.epochs is None and spec.base.startswith(PREFIX)

    def names(self) -> Iterable[str]:
        return [PREFIX + name for name in catalogue()] if find_spec("open_clip") else []

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        require_extra("open_clip", "open-clip", f"The spec {spec.base}")
        name = spec.base.removeprefix(PREFIX)
        if name.startswith((HUB, FOLDER)):
            source, needed = source_of(name), [("open_clip_config.json",), OPEN_CLIP_WEIGHTS]
            if source.revision:
                raise bench.UsageError(f"open_clip loads no revision. Download it, and use {PREFIX}{FOLDER}PATH.")
            require_library(source, "open_clip")
            name, load = source.prefix + source.label, partial(_load, source.prefix + source.text, source)
        else:
            name = _known(name)
            arch, _, tag = name.partition("/")
            hosted, files = hub_files(catalogue()[name])
            source, needed = Repository(hosted), [files]
            # open_clip only warns when an architecture's activation is not the one that the tag was trained with.
            load = partial(_load, arch, source, pretrained=tag, quick_gelu=bool(catalogue()[name].get("quick_gelu")))
        identify = partial(source.fingerprint, ["open_clip_torch", "timm"], *needed)
        return [bench.Model(PREFIX + name, load, identify, fingerprint_is_complete=True)]

    def adopt(self, module: object) -> bench.Network | None:
        if not any(kind.__module__.startswith("open_clip.") for kind in type(module).__mro__):
            return None
        from bench_open_clip.network import live_network

        return live_network(module)


def _known(name: str) -> str:
    arch, _, tag = name.rpartition("/")
    # open_clip takes OpenAI's ViT-B/32 for ViT-B-32, and any case or hyphen in a tag.
    if (spelt := f"{arch.replace('/', '-')}/{tag.lower().replace('-', '_')}") in catalogue():
        return spelt
    tags = [known for known in catalogue() if known.partition("/")[0] in (arch, name)]
    hint = f" Its weights are: {', '.join(tags)}." if tags else nearest(name, catalogue())
    raise bench.UsageError(f"open_clip has no ARCH/TAG '{name}'.{hint}")


def _load(address: str, source: Source, **options: Any) -> bench.Network:
    from bench_open_clip.network import load_network

    return with_revision(load_network(address, options), source)


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [OpenClipModels()]
