"""This task is delayed match to sample, on shapes that are drawn from programs."""

import bench
from bench_dmts.task import MatchToSample


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    return [MatchToSample()]
