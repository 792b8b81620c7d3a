"""A run, a recipe and an interval are each one thing, whatever else is stored beside them."""

import pytest

import bench
from bench.api.measures import CORRELATION, SHARE
from bench.report.curves import Curve
from bench.report.text import difference_text
from bench.store.results import save_result
from bench.store.scores import Scored, over_seeds
from fakes import result
from toys import Bars, Counting


@pytest.fixture
def store(cli, tmp_path):
    def save(*results):
        for one in results:
            save_result(tmp_path / "results", one, {})

    return save


def runs(recipe, *values, task="x"):
    return [result(f"{recipe}{n}", task, value, recipe=recipe) for n, value in enumerate(values)]


def test_weights_that_were_trained_over_are_no_extra_seeds(store):
    store(*runs("mine", 0.1, 0.2, 0.3), *runs("other", 0.1, 0.11, 0.12))
    store(*(result(f"mine{n}", "x", 0.8 + n / 20, recipe="mine", weights=f"again {n}") for n in range(3)))
    with pytest.raises(bench.UsageError, match="claim the same run and epoch"):
        bench.compare("mine", "other")


def test_a_run_that_is_scored_under_a_second_recipe_stays_in_the_first(cli):
    a, b, c = (Counting(power).model(name, name) for name, power in (("a", 1), ("b", 2), ("c", 3)))
    bench.run([a, b], Bars(), recipe="first", out="results")
    before = bench.compare("first", "a")[0]
    bench.run([b, c], Bars(), recipe="second", out="results")
    assert bench.compare("first", "a")[0].values == before.values
    assert bench.compare("first", "second")[0].runs == (2, 2)


def test_two_recipes_whose_runs_have_the_same_names_are_independent(store):
    values = {"low": (0.1, 0.4, 0.7), "high": (0.11, 0.41, 0.71)}
    store(
        *(
            result(f"net#run={n}", "x", value, recipe=recipe, run=str(n), weights=f"{recipe} {n}")
            for recipe, three in values.items()
            for n, value in enumerate(three)
        )
    )
    # Paired by run, the difference would be .01 in each, and reliable.
    assert bench.compare("high", "low")[0].difference.low < -0.3


def test_each_tasks_entry_rests_on_the_runs_that_took_it(store):
    store(*runs("mine", 0.2, 0.3, 0.4), *runs("other", 0.1, 0.11, 0.12))
    store(*runs("mine", 0.6, 0.8, task="y"), *runs("other", 0.1, 0.11, 0.12, task="y"))
    by_task = {comparison.task: comparison for comparison in bench.compare("mine", "other")}
    assert by_task["x"].runs == (3, 3)
    assert by_task["x"].values[0] == pytest.approx(0.3)
    assert by_task["y"].runs == (2, 3)
    assert by_task["y"].values[0] == pytest.approx(0.7)


@pytest.mark.parametrize(("values", "ends"), [((-0.7, -0.1, 0.1), CORRELATION), ((0.2, 0.9, 0.95), SHARE)])
def test_a_mean_of_runs_has_an_interval_within_its_measures_range(values, ends):
    scored = [Scored(bench.Measure(value, value - 0.02, value + 0.02)) for value in values]
    free, held = over_seeds(scored).measure, over_seeds(scored, ends).measure
    assert free.low < ends[0] or free.high > ends[1]
    assert ends[0] <= held.low < held.value < held.high <= ends[1]


@pytest.mark.parametrize(("is_negative", "verdict"), [(True, "strengthens"), (False, "falls")])
def test_a_curves_verdict_is_in_the_measures_own_direction(is_negative, verdict):
    points, change = [bench.Measure(-0.2), bench.Measure(-0.8)], bench.Measure(-0.6, -0.7, -0.5)
    assert Curve("t", "m", "", [0, 1], points, change=change, lower_is_better=is_negative).verdict == verdict


def test_a_reliable_difference_never_has_an_end_that_reads_as_zero():
    assert "0.0004" in difference_text(bench.Measure(0.186, 0.0004, 0.336))
