"""Which classes of concept can a readout learn better after training than before it, and at which layer?"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import bench
from bench.api import plots, stats
from bench.api.arrays import Floats
from bench.report.course import Course
from bench.report.curves import verdict
from bench.store.entries import OUTPUT, by_run
from bench.store.scores import Scored, half_width

NAMED = ("Topology", "Euclidean geometry", "Geometrical figures", "Metric properties")
"""The development paper finds that these classes grow, and that the other three do not."""
ALL, CONTRAST = "All concepts", "The paper's four less the other three"


def taught_changes(course: Course) -> Iterator[dict[str, Any]]:
    """Yield for each layer the change in taught accuracy: of all concepts, of each class, and of the paper's contrast.

    Each has an interval of its own, and a joint one that holds for all layers and classes of its kind together.
    """
    layers = course.layers("gt")
    del layers[OUTPUT]  # A ResNet's output is its last stage.
    for layer, by_epoch in layers.items():
        first_and_last = [by_epoch[min(by_epoch)], by_epoch[max(by_epoch)]]
        runs = by_run(first_and_last) or [first_and_last]
        parts = list(_taught(runs[0][0]))
        # The axes are the run, first or last epoch, the value or an end of its interval, and the part.
        ends = np.array([[plots.series(list(_taught(result).values())) for result in run] for run in runs])
        first, last = ends[:, 0, 0], ends[:, 1, 0]
        variances = (((ends[:, :, 2] - ends[:, :, 1]) / 2 / stats.Z95) ** 2).sum(axis=1)
        for part, weights in _weights(parts).items():
            tests = len(layers) * (1 if part in (ALL, CONTRAST) else len(parts) - 1)
            change, joint = (_change((last - first) @ weights, variances @ weights**2, n) for n in (1, tests))
            yield {
                "series": course.name,
                "layer": layer,
                "part": part,
                "first": (first @ weights).mean(),
                "last": (last @ weights).mean(),
                "change": change.value,
                "change_low": change.low,
                "change_high": change.high,
                "verdict": verdict(change),
                "joint_low": joint.low,
                "joint_high": joint.high,
                "joint_verdict": verdict(joint),
            }


def _taught(result: bench.Result) -> Mapping[str, bench.Measure]:
    return {ALL: result.measures["taught_accuracy"], **result.breakdowns["taught_accuracy_by_class"]}


def _weights(parts: list[str]) -> dict[str, Floats]:
    """Return each part by itself, and the mean of the paper's classes less the mean of the others."""
    is_named, is_other = np.isin(parts, NAMED), ~np.isin(parts, (ALL, *NAMED))
    contrast = is_named / is_named.sum() - is_other / is_other.sum()
    return dict(zip(parts, np.eye(len(parts)), strict=True)) | {CONTRAST: contrast}


def _change(changes: Floats, variances: Floats, tests: int) -> bench.Measure:
    """Return the runs' mean change. They share their panels, so their mean varies at most as much as one of them."""
    mean = changes.mean()
    half = half_width(variances.mean(), *Scored(bench.Measure(mean), runs=changes).seed_variance, tests)
    return bench.Measure(mean, mean - half, mean + half)
