"""Which display has more dots? The standard test of the approximate number system, for subjects that can be asked."""

import bench
from bench_comparison.task import Comparison


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    return [Comparison()]
