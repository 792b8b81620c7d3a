"""This task is the geometric and topological odd one out."""

import bench
from bench_gt.task import GeometryTask


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    return [GeometryTask()]
