"""The four tasks that make the overall score, and the results published on them."""

from pathlib import Path

import bench


@bench.hookimpl
def bench_tasks() -> list[bench.Suite]:
    here = Path(__file__).parent
    # A wheel carries the results; a checkout keeps them in leaderboard/.
    published = here / "results" if (here / "results").is_dir() else here.parents[2] / "leaderboard" / "results"
    return [bench.Suite(("gt", "numerosity", "dmts", "oddball"), published)]
