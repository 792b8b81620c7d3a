"""This plugin names the four tasks of the overall score, says what is ranked, and holds the published results."""

import json
from pathlib import Path

import bench
from bench.api.hooks import Standard

DATA = Path(__file__).parent / "data"


@bench.hookimpl
def bench_tasks() -> list[bench.Suite]:
    here = Path(__file__).parent
    # A wheel carries the results; a checkout keeps them in leaderboard/.
    published = here / "results" if (here / "results").is_dir() else here.parents[2] / "leaderboard" / "results"
    stated = json.loads((DATA / "standards.json").read_bytes())
    standards = {task: Standard(**facts, sketch=DATA / f"{task}.npy") for task, facts in stated.items()}
    return [bench.Suite(("gt", "numerosity", "dmts", "oddball"), published, standards)]
