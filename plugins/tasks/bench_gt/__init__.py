"""This task is the geometric and topological odd one out."""

import bench


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    from bench_gt.task import GeometryTask

    return [GeometryTask()]
