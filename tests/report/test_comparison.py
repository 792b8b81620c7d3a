import pytest

import bench
from bench.store.results import save_result
from fakes import result

SUITE = ("gt", "numerosity", "dmts", "oddball")
VERSION = {"task_version": "9"}


@pytest.fixture
def compare(cli, tmp_path):
    def run(results, *arguments):
        for each in results:
            save_result(tmp_path / "results", each, {})
        return cli("compare", *arguments)

    return run


def every(model, value, noise, **facts):
    return [result(model, task, value, noise, protocol=VERSION, **facts) for task in SUITE]


def test_the_difference_is_paired_on_each_task_and_overall_for_a_net_listed_apart_too(compare):
    results = every("a", 0.5, 0.1) + every("b", 0.4, 0.09, trained_on=("dmts",))
    found = compare(results, "a", "b", "--json").json()
    assert [(each["task"], each["measure"]) for each in found] == [
        *((t, "score") for t in SUITE),
        ("overall", "overall"),
    ]
    for each in found:
        assert [each["difference"][end] for end in ("value", "low", "high")] == pytest.approx(
            [0.1, 0.08, 0.12], abs=0.002
        )
    said = compare([], "b", "a", "--task", "dmts").out
    assert said == (
        "On dmts (version 9, score), b scored 0.40 and a 0.50: a difference of -0.10, 95% CI [-0.12, -0.08] "
        "(paired bootstrap), so a is reliably higher. The interval covers the sampling of the stimuli for these two "
        "sets of weights, and says nothing of other training seeds. b was trained on the stimuli of dmts.\n"
    )


def test_a_tie_and_an_undefined_headline_are_said_as_such(compare):
    results = [result("a", "x", 0.5, 0.1), result("b", "x", 0.4, -0.1), result("a", "y", 0.5), result("b", "y", None)]
    tie, undefined = compare(results, "a", "b").out.split("\n\n")
    assert "do not show which is higher" in tie
    assert "cannot be compared" in undefined


def test_two_scores_at_the_floor_are_not_called_alike(compare):
    assert "at the floor of 0" in compare([result("a", "x", 0.0, 0), result("b", "x", 0.0, 0)], "a", "b").out


def test_a_name_whose_result_has_another_set_up_is_pointed_to(compare):
    small = result("a", "x", 0.2, setup={"size": 32, "default_size": False})
    run = compare([result("a", "y", 0.1), small, result("b", "x", 0.3), result("b", "y", 0.3)], "a", "b", "-t", "x")
    assert "There is one of 'a (32 px)'" in run.err


def test_a_checkpoint_and_an_inner_layer_are_found_by_their_names(compare):
    results = [result(f"s@ep{epoch}", "x", epoch / 10, series="s", epoch=epoch) for epoch in (1, 2, 3)]
    results.append(result("s@ep1", "x", 0.9, setup={"layer": "l"}))
    differences = [
        compare(results, name, "s@ep2", "--json").json()[0]["difference"]["value"]
        for name in ("s@ep1", "s@ep1 (layer l)")
    ]
    assert differences == pytest.approx([-0.1, 0.7])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a bee", "Did you mean beee"),
        ("a beee", "no task in common"),
        ("a a -t gt", "no results on gt"),
        ("a twin", "may be"),
    ],
)
def test_what_cannot_be_compared_is_a_wrong_call(arguments, cause, compare):
    results = [result("a", "x", 0.5), result("beee", "x", 0.4, protocol={"seed": 1})]
    run = compare(
        results + [result("twin", "x", 0.1, weights=weights) for weights in ("one", "two")], *arguments.split()
    )
    assert run.status == 2, run.err
    assert cause in run.err, run.err


@pytest.mark.live_board
def test_published_models_are_compared_without_a_folder_of_ones_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    by_task = {compared.task: compared.difference.value for compared in bench.compare("lowlevel", "pixels")}
    assert by_task["overall"] == pytest.approx(sum(by_task[task] for task in SUITE) / 4)


def test_a_sweep_at_another_size_is_found_by_the_names_that_its_run_printed(compare):
    small = {"size": 64, "default_size": False}
    results = [result("net", "gt", value, setup=small | {"layer": layer}) for layer, value in ((None, 0.5), ("x", 0.2))]
    (found,) = compare(results, "net", "net (layer x)", "--json").json()
    assert found["difference"]["value"] == pytest.approx(0.3)


@pytest.mark.parametrize("other", [{"setup": {"distance": "euclidean"}}, {"setup": {"layer": "x"}}, {"weights": "new"}])
def test_a_difference_holds_in_another_style_only_for_the_same_subjects(other, compare):
    inverted = {"protocol": {"style": "inverted"}}
    results = [result("a", "x", 0.5, 0.1), result("b", "x", 0.4, 0.09), result("b", "x", 0.4, 0.09, **inverted)]
    (compared,) = compare([*results, result("a", "x", 0.1, 0.1, **inverted, **other)], "a", "b", "--json").json()
    assert compared["elsewhere"] == {}


def test_a_difference_holds_at_the_best_layers_only_for_the_same_set_up(compare):
    inner = {"layer": "l", "distance": "euclidean"}
    results = [result("a", "x", 0.5, 0.1), result("a", "x", 0.1, 0.1, setup=inner, depth=0.5)]
    results += [result("b", "x", 0.4, 0.09), result("b", "x", 0.3, 0.09, setup={"layer": "l"}, depth=0.5)]
    assert "best layers" not in compare(results, "a", "b").out


def test_a_recipe_has_no_best_layer_while_only_some_of_its_runs_have_inner_layers(compare):
    inner = {"setup": {"layer": "l"}, "depth": 0.5}
    results = [result(f"a{run}", "x", 0.8 + run / 100, recipe="a") for run in range(3)]
    results += [result(f"a{run}", "x", 0.2 + run / 100, recipe="a", **inner) for run in range(2)]
    run = compare([*results, result("b", "x", 0.5), result("b", "x", 0.3, **inner)], "a", "b", "--layer=best")
    assert "Only some runs of a have every layer" in run.err
    assert "a is reliably higher" in compare([], "a", "b").out
