"""CORnet-S (Kubilius et al. 2019), with its makers' weights."""

import bench
from bench_cornet.family import Cornet


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [Cornet()]
