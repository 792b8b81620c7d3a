"""How alike are two triangles?"""

import bench


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    from bench_triangles.task import Triangles

    return [Triangles()]
