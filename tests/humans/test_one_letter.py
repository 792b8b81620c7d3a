"""On no built-in task does a subject that always gives one letter look like people, or score above chance."""

import numpy as np
import pytest

import bench
from bench.engine.materials import prepare
from bench.engine.plan import ProtocolOptions
from bench.engine.registry import registry
from toys import trials_of


@pytest.fixture(scope="module", params=["gt", "oddball", "dmts", "comparison"])
def drawn(request):
    task = registry().task(request.param)
    return task, prepare(task, ProtocolOptions(quick=True)).pool()


@pytest.mark.parametrize("is_short", [True, False])
def test_one_letter_scores_no_better_than_chance(drawn, is_short):
    task, stimuli = drawn
    settings = task.settings(quick=True, budget=task.default_budget if is_short else None)
    trials = trials_of(task, stimuli, settings).without_longer_delays()
    for position in range(trials.positions):
        responses = bench.Responses.from_choices(trials, np.full(len(trials), position))
        # All of dmts includes the study's own trials, whose positions were drawn at random.
        assert responses.table["correct"].mean() == pytest.approx(1 / trials.positions, abs=0.02)
        assert (task.measure(responses, settings).measures[task.headline].value or 0) < 0.02
