"""Results with chosen values, for tests of what is shown."""

import numpy as np

from bench.api.measures import Measure, MeasureInfo
from bench.api.result import Protocol, Provenance, Result, Setup, SubjectInfo, TaskInfo

_NOISE = np.random.default_rng(0).standard_normal(400)


def result(model, task, value, noise=0.01, setup=None, protocol=None, measures=None, breakdowns=None, **subject):
    """Its replicates are one shared noise times `noise`, so results with equal `noise` differ reliably."""
    spread = 2 * abs(noise)
    headline = Measure.undefined("it is constant") if value is None else Measure(value, value - spread, value + spread)
    measures = {"score": headline} | (measures or {})
    infos = {name: MeasureInfo(f"the {name}", chance=0, people=1) for name in measures}
    return Result(
        model=model,
        task=task,
        measures=measures,
        breakdowns=breakdowns or {},
        subject=SubjectInfo(**{"weights": f"weights of {model}"} | subject),
        setup=Setup(**{"size": 224} | (setup or {})),
        protocol=Protocol(**{"task_version": "1", "stimuli": "pixels"} | (protocol or {})),
        about=TaskInfo(title=task.title(), summary="A task.", caveat="", headline="score", measures=infos),
        provenance=Provenance(inputs=None, engine="none", libraries={}),
        replicates=[] if value is None else (value + noise * _NOISE).tolist(),
    )
