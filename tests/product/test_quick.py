import pytest

import bench
from bench.store.results import published_baselines
from toys import PUBLISHED


@pytest.mark.parametrize("task", ["gt", "numerosity", "dmts", "oddball"])
def test_a_quick_interval_holds_the_full_value_or_is_not_given(task):
    full = {result.model: result.measures for result in published_baselines(PUBLISHED, task)}
    held = [
        found.low <= full[result.model][name].value <= found.high
        for result in bench.run(["pixels", "lowlevel"], task, quick=True)
        for name, found in result.measures.items()
        if found.low is not None
    ]
    assert len(held) >= 6
    assert held.count(False) <= 1
