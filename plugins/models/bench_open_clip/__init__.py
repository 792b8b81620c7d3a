"""The image tower of any open_clip model."""

import bench
from bench_open_clip.family import OpenClipModels


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [OpenClipModels()]
