"""Subjects without embeddings, short forms, and the example of a choice task."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from toys import Colour, Knows, Scripted


@pytest.fixture(autouse=True)
def _plugins(install):
    install(Colour(), bench.Model("knows", lambda: Knows(), has_embeddings=False), name="examples")


class Looks(bench.Subject):
    """Finds the odd hue in the pictures themselves."""

    def respond(self, trials, stimuli):
        hues = np.array([image.convert("HSV").getpixel((0, 0))[0] for image in stimuli.images()])[trials.options]
        apart = np.abs((hues[:, :, None] - hues[:, None, :] + 127.5) % 255 - 127.5)
        return bench.Responses.from_choices(trials, apart.sum(axis=2).argmax(axis=1))


def test_the_example_runs_with_an_encoder_and_with_subjects_that_have_no_embeddings():
    def mean_colour(images):
        colours = images.mean(axis=(1, 2))
        return colours - colours.mean(axis=1, keepdims=True)

    found = [
        result.headline.value for result in bench.run([mean_colour, Looks(), Scripted(0), Scripted(None)], "colour")
    ]
    assert found == pytest.approx([1, 1, 0, None], abs=1e-9)


def test_under_all_a_task_that_needs_embeddings_is_skipped_and_by_name_it_is_a_wrong_call(cli, tmp_path):
    named = cli("run", "-m", "pixels", "-m", "knows", "-t", "numerosity")
    assert named.status == 2
    assert "needs embeddings" in named.err
    assert not (tmp_path / "results").exists()
    run = cli("run", "-m", "knows", "-t", "all", "--budget=90", "--quick", "--json")
    assert run.status == 0, run.err
    assert run.err.count("knows skips numerosity") == 1, run.err
    found = {each["task"]: each["measures"] for each in run.json()}
    assert {task: found[task]["accuracy"]["value"] for task in ("gt", "dmts", "oddball")} == dict.fromkeys(
        found.keys() - {"colour", "comparison"}, 1
    )
    assert "needs embeddings" in found["oddball"]["search_rsa_r"]["reason"]
    assert cli("leaderboard", "--no-published").status == cli("check", "knows").status == 0


@pytest.mark.parametrize(
    ("task", "cells"),
    [("gt", ["concept"]), ("dmts", ["target"]), ("colour", ["step"]), ("oddball", ["shape", "display", "deviant"])],
)
def test_a_budget_gives_every_subject_the_same_balanced_trials_in_one_layout(task, cells, cli):
    def responses(model, budget):
        (found,) = cli("run", "-m", model, "-t", task, f"--budget={budget}", "--quick", "--json").json()
        assert found["protocol"]["budget"] == budget
        return pd.read_csv(found["file"].replace(".json", ".responses.csv"))

    small, large, encoder = responses("knows", 100), responses("knows", 180), responses("pixels", 180)
    assert len(small) == 100
    assert set(small["trial"]) < set(large["trial"])
    assert np.ptp(large[cells].value_counts().to_numpy()) <= 1
    assert np.ptp(large["answer"].value_counts().to_numpy()) <= 2
    same = large.columns.drop(["choice", "correct"])
    pd.testing.assert_frame_equal(encoder[same], large[same])
    assert {"trial", "answer", "choice", "trials", "correct", "unanswered", "option_1"} < set(large)
    assert len(bench.load_results()) == 3


def test_a_subject_that_answers_other_trials_is_refused():
    class Skips(bench.Subject):
        def respond(self, trials, stimuli):
            return Knows().respond(trials[1:], stimuli)

    with pytest.raises(bench.BenchError, match="for the trials that it was asked"):
        bench.run(Skips(), "colour")


def test_a_plugins_task_takes_a_labs_trials_and_names_its_groups(cli, tmp_path):
    rng = np.random.default_rng(0)
    rates = {"Class 1": [0.3, 0.5, 0.7, 0.9, 1], "=Backwards": [1, 0.9, 0.7, 0.5, 0.3]}
    rows = [
        {"Group": group, "Subject": f"Ann {person}", "Step": step, "Correct": int(rng.random() < rate)}
        for group, each in rates.items()
        for step, rate in zip(Colour().conditions["step"], each, strict=True)
        for person in list(range(8)) * 12
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "h.csv", sep=";", index=False)
    (result,) = bench.run(Knows(from_step=40), "colour", human=tmp_path / "h.csv", out=tmp_path / "results")
    found = {name: {group: m.value for group, m in parts.items()} for name, parts in result.breakdowns.items()}
    assert found["condition_r_by_group"] == pytest.approx({"Class 1": 0.9, "=Backwards": -0.8}, abs=0.1)
    assert found["ceiling_by_group"] == pytest.approx(dict.fromkeys(rates, 0.98), abs=0.02)
    assert not any("Ann" in path.read_text() for path in (tmp_path / "results").rglob("*.*"))
    assert "human data (=Backwards, Class 1; 16 participant(s) in all" in " ".join(
        cli("rescore", "-t", "colour", "--human", "h.csv").out.split()
    )
    (tmp_path / "h.csv").write_text("step,correct\n15,1\n")
    wrong = cli("run", "-m", "pixels", "-t", "colour", "--human", "h.csv")
    assert wrong.status == 2
    assert "line 2: step is 15" in wrong.err


@pytest.mark.parametrize("task", ["gt", "dmts", "oddball", "comparison"])
def test_a_subject_with_no_score_costs_the_others_no_figure(task, cli):
    knows, silent = bench.run([Knows(share=0.5), Scripted(None)], task, budget=90, quick=True, out="results")
    both = cli("plot", "-t", task, "-m", knows.model, "-m", silent.model, "--out", "both.svg")
    assert both.status == 0
    assert f"{silent.model} is left out of {task}: 100% of the trials" in both.err
    assert knows.model in Path("both.svg").read_text(encoding="utf-8")
    assert cli("plot", "-t", task, "-m", silent.model, "--out", "none.svg").status == 2
    assert cli("leaderboard", "--no-published").status == 0
    assert Path(f"leaderboard/figures/{task}-1.png").exists()


@pytest.mark.parametrize("task", ["gt", "dmts", "oddball", "colour", "comparison"])
@pytest.mark.parametrize("budget", [3, 20])
def test_a_tiny_budget_and_a_silent_subject_give_reasons_and_a_board(task, budget, cli):
    found = bench.run([Knows(share=0.5), Scripted(None)], task, budget=budget, quick=True, out="results")
    reasons = {m.reason for result in found for m in result.measures.values() if m.value is None}
    assert any("have no answer" in reason for reason in reasons)
    assert bench.Measure(float("nan")).reason not in reasons, "a measure is undefined, and does not say why"
    run = cli("leaderboard", "--no-published")
    assert run.status == 0, run.err
    assert "warning" not in run.err, run.err


def test_an_interruption_that_arrives_as_another_error_still_stops_the_run():
    class Interrupted(bench.Subject):
        def respond(self, trials, stimuli):
            try:
                raise KeyboardInterrupt
            finally:
                raise RuntimeError("release unlocked lock")

    with pytest.raises(KeyboardInterrupt):
        bench.run(Interrupted(), "colour")


def test_a_model_that_is_asked_in_words_need_not_also_say_that_it_has_no_embeddings():
    (result,) = bench.run(bench.Model("asked", Knows, asking={"version": "1"}), "colour", budget=8)
    assert result.measures["control_accuracy"].value == 1
