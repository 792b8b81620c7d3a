"""The drawn pool, and made-up pools and observers whose answers are known."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

import bench
from bench.api import stats
from bench.engine.materials import prepare
from bench.engine.plan import ProtocolOptions
from bench_numerosity import bench_tasks
from bench_numerosity.design import BARS, LEVELS, SETS
from bench_numerosity.drawing.bars import AREA_FACTOR, AREAS, ASPECT_RATIOS
from bench_numerosity.drawing.pool import FREE_AREAS, displays
from bench_numerosity.drawing.shapes import radius_for


def on_an_arc(values):
    """Features whose cosine falls with the difference between two values, and with nothing else."""
    angle = np.asarray(values, dtype=float)
    angle = (angle - angle.min()) / np.ptp(angle) / 2
    return np.column_stack([np.cos(angle), np.sin(angle)])


def undrawn_pool(rng, sets=(*SETS, BARS), times=1):
    """The default design, `times` over, with cues from geometry in place of pixels."""
    rows = []
    for copy, display in ((copy, d) for d in displays() if d.set in sets for copy in range(times)):
        n, total = display.count, display.set.controls
        # An item's perimeter over that of a disc of its area.
        outline = 1
        if display.set == BARS:
            radii = np.sqrt(np.exp(rng.uniform(*np.log(AREAS))) * AREA_FACTOR ** rng.uniform(-1, 1, n) / np.pi)
            outline = (1 + ASPECT_RATIOS[display.variant]) / np.sqrt(np.pi * ASPECT_RATIOS[display.variant])
        elif total:
            radii = np.full(n, radius_for("circle", total, LEVELS["guide"][total][display.level] / n))
        else:
            radii = np.sqrt(np.exp(rng.uniform(*np.log(FREE_AREAS), n)) / np.pi)
        area, box = np.pi * (radii**2).sum(), np.ptp(rng.uniform(50, 670, (n, 2)), axis=0) + 2 * radii.mean()
        cues = {"area": area, "perimeter": 2 * np.pi * radii.sum() * outline, "hull": box.prod(), "item_area": area / n}
        rows.append(display.row() | cues | {"file": f"{copy}/{display.row()['file']}"})
    table = pd.DataFrame(rows)
    return bench.Stimuli(table, list(table["file"]), [b""] * len(table))


def mixed_observer(table, rng, number):
    """Like a network: some number, more of the other cues and of shape, and noise."""
    signals = [number * np.log(table["count"]), 0.3 * np.log(table["item_area"]), 0.1 * np.log(table["hull"])]
    signals = [signal - signal.mean() for signal in signals] if np.any(number) else []
    shapes = [0.5 * (table["shape"] == shape) for shape in ("circle", "square", "triangle")]
    noise = rng.normal(0, 0.3, (len(table), 8 + len(signals)))
    noise[:, : len(signals)] += np.reshape(signals, (len(signals), len(table))).T
    return np.column_stack([np.full(len(table), 4), noise, *shapes])


@pytest.fixture(scope="session")
def task():
    return bench_tasks()[0]


@pytest.fixture(scope="session")
def pool(task):
    return prepare(task).pool()


@pytest.fixture(scope="session")
def quick_pool(task):
    return prepare(task, ProtocolOptions(quick=True)).pool()


@pytest.fixture(scope="session")
def score(task):
    """Scores with a fifth of the resamples, unless told otherwise."""

    def run(features, stimuli, replicates=200, **settings):
        with mock.patch.object(stats, "REPLICATES", replicates):
            return task.score(bench.Subject(features), stimuli, task.settings(**settings))

    return run


@pytest.fixture(scope="session")
def arc():
    return on_an_arc


@pytest.fixture(scope="session")
def undrawn():
    return undrawn_pool


@pytest.fixture(scope="session")
def mixed():
    return mixed_observer
