"""Makes the installed tasks' versions, headlines and stimuli the suite's standard. Run it after raising a version."""

import json

import numpy as np

from bench.engine.materials import prepare
from bench.engine.registry import registry
from bench.engine.sketches import sketch
from bench_suite import DATA

if __name__ == "__main__":
    standards = {}
    for task in map(registry().task, [*registry().suite().tasks, "comparison", "triangles"]):
        pool = prepare(task).stimuli
        standards[task.name] = {"version": task.version, "headline": task.headline, "stimuli": pool.digest()}
        np.save(DATA / f"{task.name}.npy", sketch(pool).astype("<i4"))
    (DATA / "standards.json").write_text(json.dumps(standards, indent=1) + "\n", encoding="utf-8")
