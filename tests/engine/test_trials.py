"""The table of trials has the model's own answers, under the pictures' names and beside people's accuracy."""

import io
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest

import bench
from bench.engine.registry import registry
from bench_oddball.human import published
from toys import PUBLISHED, ROOT, Colour, Knows, Scripted, tiny_net

OPTIONS = [f"option_{place}" for place in range(1, 5)]


def printed(cli, *options):
    done = cli("trials", *options)
    assert done.status == 0, done.err
    return pd.read_csv(io.StringIO(done.out), keep_default_na=False, na_values="")


@pytest.fixture
def colour(cli, install):
    install(Colour(), name="colour")


def test_a_result_that_was_never_saved_has_its_trials(colour, tmp_path):
    table = bench.run(Knows(from_step=40), "colour").trials()
    assert list(table) == ["model", "task", "layer", "trial", "hue", "step", *OPTIONS, "answer", "choice", "correct"]
    assert table.groupby("step")["correct"].mean().to_dict() == {10: 0, 20: 0, 40: 1, 80: 1, 160: 1}
    assert (table["correct"] == (table["choice"] == table["answer"])).all()
    assert not list(tmp_path.iterdir())


def test_the_pictures_have_the_names_that_bench_stimuli_writes(colour, cli):
    cli("stimuli", "colour", "--out", "pictures")
    hues = pd.read_csv("pictures/manifest.csv", index_col="file")["hue"]
    table = bench.run(Scripted(0), "colour").trials()
    shown = np.column_stack([hues[table[name].astype(str)] for name in OPTIONS])
    assert ((shown != table[["hue"]].to_numpy()).argmax(axis=1) + 1 == table["answer"]).all()


def test_single_trials_that_were_asked_for_are_kept_without_a_folder_and_give_the_stored_accuracy():
    results = bench.run("pixels", "gt", quick=True, trials=True)
    table = results.trials()
    assert len(table) > registry().task("gt").default_budget
    assert not set(table["concept"]) & {"color", "orientation"}
    assert table.groupby("concept")["correct"].mean().mean() == pytest.approx(results[0].measures["accuracy"].value)


def test_a_pooled_result_gives_its_short_form_which_is_a_run_at_that_budget(cli):
    bench.run("pixels", "gt", quick=True, out="results")
    short = bench.run("pixels", "gt", quick=True, budget=registry().task("gt").default_budget)
    table = printed(cli, "-t", "gt", "-m", "pixels")
    assert table["trial"].tolist() == short.trials()["trial"].tolist()
    assert table.groupby("concept")["correct"].mean().mean() == pytest.approx(short[0].measures["accuracy"].value)


@pytest.mark.live_board
def test_a_published_chat_models_trials_give_its_stored_accuracy_without_its_catch_trials(cli):
    stored = next(r for r in bench.load_results(next(PUBLISHED.glob("chat-*"))) if r.task == "dmts")
    table = printed(cli, "-t", "dmts", "-m", stored.model)
    assert len(table) == stored.protocol.budget
    assert table["correct"].mean() == pytest.approx(stored.measures["accuracy"].value)


@pytest.mark.live_board
def test_published_layers_come_with_each_groups_accuracy_where_it_saw_that_kind_of_trial(cli):
    table = printed(cli, "-t", "oddball", "-m", "resnet18.tv_in1k", "--layer", "layer2", "--layer", "default")
    assert table["layer"].value_counts().to_dict() == {"layer2": 4400, "default": 4400}
    assert (table["people_preschoolers"].isna() == (table["display"] == "swapped")).all()
    joined = table.merge(published().trials.query("group == 'baboons'"), on=["shape", "display", "deviant"])
    assert joined["people_baboons"].to_numpy() == pytest.approx(1 - joined["errors"] / joined["trials"])


def test_a_folders_trials_have_the_labs_file_names_and_give_the_stored_accuracy(cli, tmp_path):
    folder = str(shutil.copytree(ROOT / "examples" / "line-study", tmp_path / "study"))
    runpy.run_path(f"{folder}/draw.py", run_name="__main__")
    (result,) = bench.run("pixels", folder, out="results")
    table = printed(cli, "-t", folder, "-m", "pixels")
    assert table["correct"].mean() == pytest.approx(result.measures["accuracy"].value)
    assert all((tmp_path / "study" / name).is_file() for name in table["option_1"])


def test_models_whose_trials_differ_get_a_column_that_tells_them_apart(colour, cli):
    bench.run(Knows(), "colour", name="a", out="results")
    bench.run(Knows(), "colour", name="b", seed=1, out="results")
    bench.run(Knows(), "colour", name="c", out="results")
    assert printed(cli, "-t", "colour", "-m", "a", "-m", "b").groupby("model")["seed"].first().tolist() == [0, 1]
    assert "seed" not in printed(cli, "-t", "colour", "-m", "a", "-m", "c")


def test_two_networks_of_one_name_are_told_apart_too(colour):
    other = tiny_net()
    next(other.parameters()).data += 1
    table = bench.run([tiny_net(), other], "colour", name="net", size=32, budget=20).trials()
    assert table.groupby("weights").size().tolist() == [20, 20]


def test_a_recipe_gives_its_runs_and_all_gives_every_model(colour, cli):
    bench.run([Knows(0.4), Knows(0.8)], "colour", name=["a", "b"], recipe="both", budget=20, out="results")
    bench.run(Knows(), "colour", name="c", budget=20, out="results")
    assert set(printed(cli, "-t", "colour", "-m", "both")["model"]) == {"a", "b"}
    assert set(printed(cli, "-t", "colour", "-m", "all")["model"]) == {"a", "b", "c"}


def test_a_name_that_looks_like_a_formula_stays_text(colour, cli):
    bench.run(Knows(), "colour", name="=1+1", budget=20, out="results")
    assert set(printed(cli, "-t", "colour", "-m", "=1+1")["model"]) == {"'=1+1"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-t colour -m nobody", "There is no result of 'nobody'"),
        ("-t colour -m a --layer layer9", "no result on colour at the layer layer9. It has default"),
        ("-t gt -m a", "There is no result of a on gt"),
        ("-t bars -m pixels", "Only a task in which a picture is chosen"),
        ("-t all -m a", "takes one task"),
    ],
)
def test_a_wrong_call_names_its_cause_and_prints_no_table(options, cause, colour, cli):
    bench.run(Knows(), "colour", name="a", budget=20, out="results")
    bench.run("pixels", "bars", out="results")
    done = cli("trials", *options.split())
    assert done.status == 2
    assert cause in " ".join(done.err.split())
    assert done.out == ""


def test_a_result_of_other_trials_than_the_task_now_deals_is_never_given_their_pictures(colour, cli, monkeypatch):
    bench.run(Knows(), "colour", name="a", out="results")
    deal = Colour.deal
    monkeypatch.setattr(Colour, "deal", lambda *arguments: deal(*arguments)[::-1])
    assert "now deals other trials" in cli("trials", "-t", "colour", "-m", "a").err
