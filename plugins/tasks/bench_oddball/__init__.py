"""In the quadrilateral oddball, people find the odd shape more easily among regular shapes, and baboons do not."""

import bench
from bench_oddball.task import Oddball


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    return [Oddball()]
