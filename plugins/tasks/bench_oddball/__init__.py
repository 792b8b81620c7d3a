"""In the quadrilateral oddball, people find the odd shape more easily among regular shapes, and baboons do not."""

import bench


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    from bench_oddball.task import Oddball

    return [Oddball()]
