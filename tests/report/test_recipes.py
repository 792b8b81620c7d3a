"""A recipe is one entry, and runs that differ in more than their seed are never averaged."""

import re

import pytest
import torch

import bench
from bench.report.outcomes import report
from bench.store.entries import over_runs
from bench.store.results import save_result
from fakes import result
from toys import tiny_net


@pytest.fixture
def store(cli, tmp_path):
    def save(*results):
        for one in results:
            save_result(tmp_path / "results", one, {})

    save(*runs("other", 0.1, 0.11, 0.12))
    return save


def runs(recipe, *values, task="x", **facts):
    return [result(f"{recipe}{n}", task, value, recipe=recipe, **facts) for n, value in enumerate(values)]


def test_a_recipe_has_a_note_only_if_it_is_true_of_every_run():
    stopped = [result(f"net{epochs}", "x", 0.1, note=f"Trained for {epochs} epochs.") for epochs in (13, 16)]
    assert over_runs(stopped, "net").subject.note is None
    assert over_runs(runs("net", 0.1, 0.2, note="Trained on photos."), "net").subject.note == "Trained on photos."


def test_a_difference_between_single_runs_need_not_be_one_between_recipes(store):
    store(*runs("mine", 0.4, 0.1, 0.25))
    (single,), (recipes,) = bench.compare("mine0", "other0"), bench.compare("mine", "other")
    assert "mine0 is reliably higher" in single.sentence
    assert "says nothing of other training seeds" in single.sentence
    assert recipes.runs == (3, 3)
    assert recipes.difference.value == pytest.approx(0.14)
    assert "do not show which is higher" in recipes.sentence
    assert "the training seeds (3 runs of mine and 3 runs of other)" in recipes.sentence
    assert "but mine0 is one set of weights" in bench.compare("mine0", "other")[0].sentence


def test_specs_that_differ_in_their_seed_are_a_recipe_and_a_missing_seed_is_named(store):
    store(result("net", "x", 0.3), result("net#seed=1", "x", 0.4), result("net#seed=2", "x", 0.8))
    assert bench.compare("net#seed=all", "other")[0].values[0] == pytest.approx(0.5)
    assert bench.compare("net#seed=0-1", "other")[0].values[0] == pytest.approx(0.35)
    with pytest.raises(bench.UsageError, match=r"no results for the seed\(s\) 3, 4"):
        bench.compare("net#seed=0-4", "other")


@pytest.mark.parametrize(
    ("odd", "said"),
    [
        ({"weights": "weights of mine0"}, "odd has the weights of mine0, which count once"),
        ({"setup": {"size": 64, "default_size": False}}, "odd is left out"),
        ({"setup": {"layer": "inner"}}, "odd is left out"),
        ({"setup": {"distance": "euclidean"}}, "odd is left out"),
        ({"protocol": {"quick": True}}, "odd is left out"),
        ({"protocol": {"style": "faint"}}, "odd is left out"),
    ],
    ids=str,
)
def test_a_copy_or_a_run_that_was_scored_otherwise_is_left_out_and_named(odd, said, store):
    store(*runs("mine", 0.2, 0.4), result("odd", "x", 0.9, recipe="mine", **odd))
    (compared,) = bench.compare("mine", "other")
    assert compared.runs[0] == 2
    assert compared.values[0] == pytest.approx(0.3)
    assert said in compared.sentence


@pytest.mark.parametrize("copies", [1, 2])
def test_one_run_is_no_recipe(copies, store):
    store(*runs("mine", *[0.4] * copies, weights="the same"))
    (compared,) = bench.compare("mine", "other")
    assert compared.first == "mine0"
    assert compared.runs == (1, 3)
    assert "only one run" in compared.sentence


def test_two_architectures_are_refused(store):
    store(*runs("mine", 0.2, 0.4, parameters=10), result("wide", "x", 0.9, recipe="mine", parameters=20))
    with pytest.raises(bench.UsageError, match="differ in architecture"):
        bench.compare("mine", "other")


def test_a_recipe_is_taken_at_the_last_shared_epoch_and_a_missing_one_is_named(store):
    for run, epochs in {"a": (1, 2, 3), "b": (1, 2)}.items():
        store(*(result(f"{run}@ep{n}", "x", n / 10, recipe="mine", series=run, epoch=n) for n in epochs))
    assert bench.compare("mine", "other")[0].first == "mine@ep2"
    assert bench.compare("mine@ep1", "other")[0].values[0] == pytest.approx(0.1)
    with pytest.raises(bench.UsageError, match=r"no result at epoch 3 of b\. All runs have the epoch\(s\) 1, 2"):
        bench.compare("mine@ep3", "other")


def test_two_epochs_of_one_recipe_are_compared_run_by_run(store):
    for run, start in {"a": 0.1, "b": 0.4, "c": 0.7}.items():
        store(*(result(f"{run}@ep{n}", "x", start + n / 100, recipe="mine", series=run, epoch=n) for n in (1, 9)))
    (compared,) = bench.compare("mine@ep9", "mine@ep1")
    assert (compared.difference.low, compared.difference.high) == pytest.approx((0.08, 0.08), abs=1e-4)


def test_the_figure_has_the_mean_and_a_dot_for_each_run(store):
    store(*runs("mine", 0.2, 0.4, 0.9, task="bars"))
    (figure,) = bench.plot("mine", "bars").values()
    dots = [x for drawn in figure.axes[0].collections for x in drawn.get_offsets()[:, 0] if x]
    dots += [x for line in figure.axes[0].lines if line.get_marker() != "None" for x in line.get_xdata()]
    assert sorted(dots) == pytest.approx([0.2, 0.4, 0.5, 0.9])


def test_the_sentence_says_whether_a_difference_holds_in_other_styles_and_at_the_best_layers(store):
    for model, values in {"a": (0.5, 0.4, 0.1, 0.3, 0.6), "b": (0.3, 0.2, 0.4, 0.3, 0.9)}.items():
        styles = (None, "faint", "inverted", "smaller")
        store(*(result(model, "x", v, protocol={"style": style}) for style, v in zip(styles, values, strict=False)))
        store(result(model, "x", values[-1], setup={"layer": f"layer of {model}"}, depth=0.5))
    (output,), (best,) = bench.compare("a", "b"), bench.compare("a", "b", layer="best")
    assert output.values == (0.5, 0.3)
    assert "The difference holds in the faint style." in output.sentence
    assert "It reverses: b is reliably higher in the inverted style and at the best layers." in output.sentence
    assert "It does not hold in the smaller style" in output.sentence
    assert best.layers == ("layer of a", "layer of b")
    assert best.difference.value == pytest.approx(-0.3)


def test_a_model_without_inner_layers_has_no_best_layer(store):
    with pytest.raises(bench.UsageError, match="--layer all"):
        bench.compare("other0", "other1", layer="best")


def test_files_of_weights_make_a_recipe_and_one_saved_twice_counts_once(cli, tmp_path):
    for seed in range(2):
        state = bench.resolve(f"untrained:test_resnet#seed={seed}")[0].load().module.state_dict()
        torch.save(state, f"{seed}.pt")
    torch.save({"state_dict": state, "epoch": 3}, "again.pt")
    models = [f"--model=test_resnet={name}.pt" for name in ("0", "1", "again")]
    run = cli("run", *models, "--recipe=mine", "-t", "bars", "--size=32", "--eager")
    assert run.status == 0, run.err
    assert cli("run", "-m", "pixels", "-t", "bars").status == 0
    assert "2 runs of mine" in cli("compare", "mine", "pixels", "-t", "bars").out


def test_the_table_has_a_column_for_recipe_run_style_distance_and_weights(cli):
    for seed in range(2):
        net = bench.Network(tiny_net(seed), size=32)
        bench.run(net, "bars", recipe="mine", run=seed, epoch=5, style="faint", distance="euclidean", out="results")
    table = bench.load_results().to_dataframe().query("measure == 'r'").sort_values("run")
    columns = ["recipe", "run", "epoch", "style", "distance", "parameters"]
    weights = sum(part.numel() for part in tiny_net().parameters())
    assert table[columns].to_numpy().tolist() == [["mine", run, 5, "faint", "euclidean", weights] for run in "01"]


def test_runs_whose_files_share_a_name_stay_apart_in_the_table(store):
    store(*(result("net=final.pt", "x", n / 10, recipe="mine", weights=f"{n}" * 9) for n in range(3)))
    assert bench.load_results().to_dataframe().query("recipe == 'mine'")["run"].nunique() == 3


def test_the_table_has_the_overall_score_and_a_notebook_shows_little(store):
    store(*(result("a", task, n / 10) for n, task in enumerate(("gt", "numerosity", "dmts", "oddball"))))
    results = bench.load_results()
    assert results.to_dataframe().query("task == 'overall'")["value"].tolist() == [pytest.approx(0.15)]
    assert len(repr(results)) + len(repr(results[0])) < 1500


def test_a_recipe_at_two_default_sizes_has_two_names_that_can_be_given(store):
    larger = [result(f"large{n}", "x", value, recipe="mine", setup={"size": 256}) for n, value in enumerate((0.6, 0.8))]
    store(*runs("mine", 0.2, 0.4), *larger)
    with pytest.raises(bench.UsageError, match="Give one of those names") as error:
        bench.compare("mine", "other")
    names = re.findall(r"'(mine \(.+?\))'", str(error.value))
    assert sorted(bench.compare(name, "other")[0].values[0] for name in names) == pytest.approx([0.3, 0.7])


def test_two_sets_of_weights_under_one_name_are_told_apart_in_the_table_of_a_run(capsys, tmp_path):
    twins = [result("net", "x", value, weights=weights) for value, weights in ((0.2, "aaaaaa1"), (0.4, "bbbbbb2"))]
    report([*twins, *runs("mine", 0.1, 0.3)], tmp_path, as_json=False)
    assert re.findall(r"net \(weights (\w+)\) +(\S+)", capsys.readouterr().out) == [
        ("aaaaaa", "0.20"),
        ("bbbbbb", "0.40"),
    ]
