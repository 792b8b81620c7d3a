"""This task asks whether a model's similarities follow number as people's comparisons do."""

import bench
from bench_numerosity.task import Numerosity


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    return [Numerosity()]
