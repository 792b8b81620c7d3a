"""What holds of every published result. These tests share a file, so that one worker reads them all, once."""

from contextlib import chdir

import pytest

import bench

pytestmark = pytest.mark.live_board


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("no-results-of-ones-own")):
        return bench.load_results(published=True)


def test_each_headline_rests_on_a_thousand_replicates(results):
    assert {len(result.replicates) for result in results if result.headline.value is not None} == {1000}


def test_every_model_has_its_facts(results):
    scores = results.to_dataframe()
    assert set(scores[(scores[["architecture", "objective", "dataset"]] == "").any(axis=1)]["model"]) == set()


def test_every_built_in_measure_with_ends_declares_them(results):
    tasks = {result.task: result.about for result in results}
    unbounded = {name for about in tasks.values() for name in about.measures if about.range_of(name) == (None, None)}
    assert unbounded <= {"number_weight", "area_weight", "hull_weight"}
