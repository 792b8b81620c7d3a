"""Which display has more dots? This is the standard test of approximate number, for subjects that can be asked."""

import bench


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    from bench_comparison.task import Comparison

    return [Comparison()]
