"""Any timm model, by its name, from the Hugging Face hub or from a local folder."""

import bench
from bench_timm.family import TimmModels


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [TimmModels()]
