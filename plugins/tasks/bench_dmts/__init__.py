"""This task is delayed match to sample, on shapes that are drawn from programs."""

import bench


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    from bench_dmts.task import MatchToSample

    return [MatchToSample()]
