"""Any image encoder of Hugging Face's transformers, from the hub or from a folder."""

import bench
from bench_transformers.family import TransformersModels


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [TransformersModels()]
