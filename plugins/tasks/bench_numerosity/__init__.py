"""This task asks whether a model's similarities follow number as people's comparisons do."""

import bench


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    from bench_numerosity.task import Numerosity

    return [Numerosity()]
