import re
import subprocess
import sys
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import bench
from bench.engine.rescoring import Rescoring
from bench.store.results import result_files
from bench_dmts import trials as dmts_trials
from bench_dmts.design import SHAPES
from bench_gt.concepts import CONCEPTS
from bench_oddball.human import published
from toys import PUBLISHED, Bars, Colour, Counting, Knows


def lab_table(task):
    rng = np.random.default_rng(0)
    if task == "gt":
        rows = pd.DataFrame({"concept": CONCEPTS * 24, "participant": np.repeat(range(24), len(CONCEPTS))})
        return rows.assign(
            group=np.where(rows["participant"] % 2, "adults", "kids"), correct=rng.random(len(rows)) < 0.7
        )
    if task == "oddball":
        return published().groups["himba_adults"].trials.drop(columns="correct")
    if task == "numerosity":
        return pd.DataFrame({"age": [4, 9], "weber_fraction": [0.4, 0.2]})
    rows = dmts_trials.from_counts(bench.Settings("dmts", seed=5)).groupby("target").head(6)
    rows = rows[["target"]].assign(**{f"choice{n}": np.array(SHAPES)[rows[f"option_{n}"]] for n in range(1, 7)})
    response = rows["target"].where(rng.random(len(rows)) < 0.8, rows["choice1"])
    return rows.assign(choice_ms=rng.uniform(800, 2000, len(rows)), response=response, group=["adults", "b"] * 204)


def numbers(result):
    table = bench.Results([result]).to_dataframe(breakdowns=True).set_index(["measure", "part"]).sort_index()
    return table[["value", "low", "high", "n"]].astype(float)


@pytest.mark.parametrize(
    ("task", "model", "options"),
    [
        ("gt", "pixels", {"quick": True}),
        ("gt", Knows(share=0.6), {"quick": True, "budget": 300}),
        ("numerosity", "pixels", {"quick": True}),
        ("dmts", "pixels", {}),
        ("dmts", "lowlevel", {"budget": 200}),
        ("oddball", "pixels", {}),
        ("oddball", Knows(share=0.6), {"budget": 440}),
    ],
)
def test_a_rescored_result_equals_a_fresh_run_under_the_same_table(task, model, options, tmp_path, monkeypatch):
    monkeypatch.setattr("bench_oddball.trials.TRIALS", 4800)
    lab_table(task).to_csv(tmp_path / "h.csv", index=False)
    (first,) = bench.run(model, task, out=tmp_path / "r", **options)
    (fresh,) = bench.run(model, task, human=tmp_path / "h.csv", **options)
    for human, expected in ((tmp_path / "h.csv", fresh), (None, first)):
        (again,) = bench.rescore(task, human=human, results=tmp_path / "r", published=False)
        assert again.key == expected.key
        assert again.groups == expected.groups
        assert again.details.keys() == expected.details.keys()
        pd.testing.assert_frame_equal(numbers(again), numbers(expected), atol=1e-9)
        assert again.replicates == pytest.approx(expected.replicates, abs=2e-6)


def test_another_neural_table_gives_its_value_and_names_the_missing_interval(tmp_path):
    (tmp_path / "h.csv").write_text("n1,n2,neural_correlation\n1,2,.5\n1,9,.1\n3,4,.7\n2,7,.2\n8,9,.9\n")
    bench.run("lowlevel", "numerosity", quick=True, out=tmp_path / "r")
    (fresh,) = bench.run("lowlevel", "numerosity", quick=True, human=tmp_path / "h.csv")
    (again,) = bench.rescore("numerosity", human=tmp_path / "h.csv", results=tmp_path / "r", published=False)
    found = again.measures["neural_r"]
    assert found.value == pytest.approx(fresh.measures["neural_r"].value)
    assert found.low is None
    assert "run the model again" in found.reason


def test_an_own_decision_is_not_guessed_on_trials_that_it_never_met(tmp_path):
    lab_table("dmts").to_csv(tmp_path / "h.csv", index=False)
    own = {"match_to_sample": bench.Decision("own", lambda _, samples, options, delay: np.sin(options), lambda: "w")}
    model = Counting().model(decisions=own)
    (first,) = bench.run(model, "dmts", out=tmp_path / "r")
    (same,) = bench.rescore("dmts", results=tmp_path / "r", published=False)
    pd.testing.assert_frame_equal(numbers(same), numbers(first), atol=1e-5)
    with pytest.raises(bench.BenchError, match="deals other trials"):
        bench.rescore("dmts", human=tmp_path / "h.csv", results=tmp_path / "r", published=False)


class Halved(Colour):
    version = "2"

    def measure(self, responses, settings):
        return bench.Score({"level": bench.Measure(super().measure(responses, settings).measures["level"].value / 2)})


class Redealt(Halved):
    def deal(self, stimuli, settings):
        return super().deal(stimuli, self.settings(seed=1))


def test_a_newer_version_measures_the_old_answers_unless_it_deals_other_trials(tmp_path):
    bench.run(Knows(), Colour(), out=tmp_path)
    (again,) = bench.rescore(Halved(), results=tmp_path, published=False)
    assert again.protocol.task_version == "2"
    assert again.headline.value == 0.5
    with pytest.raises(bench.BenchError, match="deals other trials"):
        bench.rescore(Redealt(), results=tmp_path, published=False)


def test_what_cannot_be_rescored_is_named(cli, install, tmp_path):
    install(Colour(), name="examples")
    bench.run("pixels", [Bars(), Colour()], out="results")
    (responses,) = (tmp_path / "results").rglob("colour-*.csv")
    responses.write_text(responses.read_text().replace(",1,0,", ",1,1,"))
    for task, status, cause in (("bars", 1, "not stored"), ("colour", 1, "has changed"), ("gt", 2, "no results on gt")):
        run = cli("rescore", "-t", task, "--no-published")
        assert run.status == status, run.err
        assert cause in run.err, run.err


@pytest.mark.live_board
def test_the_command_covers_the_published_results_needs_no_torch_and_changes_nothing_that_it_reads(cli, tmp_path):
    def contents():
        return {path: path.read_bytes() for folder in (PUBLISHED, tmp_path / "results") for path in folder.rglob("*.*")}

    lab_table("gt").to_csv("h.csv", index=False)
    (own,) = cli("run", "-m", "pixels", "-t", "gt", "--quick", "--json").json()
    before = contents()
    assert cli("rescore", "-t", "gt", "--no-published").status == 0
    assert contents() == before
    arguments = [sys.executable, "-X", "importtime", "-m", "bench", "rescore", "-t", "gt", "--human=h.csv", "--json"]
    run = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "torch" not in {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert contents().items() > before.items()
    found = pd.read_json(StringIO(run.stdout))
    outputs = [r for r in result_files(PUBLISHED, "gt")[0].values() if not (r.setup.layer or r.protocol.style)]
    assert len(found) == 1 + len(outputs)
    assert set(found) == set(own)
    assert all((tmp_path / file).is_file() for file in found["file"])


def test_a_published_result_that_cannot_be_rescored_is_named_and_is_no_failure(cli, published):
    bench.run(["lowlevel", "pixels"], "dmts", out=published)
    bench.run(Knows(0.5), "dmts", name="talker", budget=68, out=published)
    lab_table("dmts").to_csv("h.csv", index=False)
    done = cli("rescore", "-t", "dmts", "--human=h.csv", "--json")
    assert done.status == 0, done.err
    assert "The published result of talker" in done.err
    # A paper's sentence and its figure then rest on the same people.
    (rescored,) = (result["measures"] for result in done.json() if result["model"] == "lowlevel")
    (figure,) = bench.plot("lowlevel", "dmts").values()
    assert f"margin_r = {rescored['margin_r']['value']:.2f}" in figure.axes[0].get_title()
    (compared,) = bench.compare("lowlevel", "pixels")
    assert compared.values[0] == rescored["human_match"]["value"]
    assert compared.protocol == "a lab's own human data (adults, b; the reference is adults)"


def test_a_result_says_what_its_interval_samples_when_a_table_has_no_deviants(tmp_path):
    lab_table("oddball").to_csv(tmp_path / "whole.csv", index=False)
    lab_table("oddball").drop(columns="deviant").to_csv(tmp_path / "shapes.csv", index=False)
    for name, sample in {"whole": "the deviants", "shapes": "the conditions"}.items():
        (result,) = bench.run("pixels", "oddball", quick=True, human=tmp_path / f"{name}.csv", reference="himba_adults")
        assert result.about.resampled.startswith(sample)


def test_a_table_that_has_grown_is_never_taken_for_the_earlier_one(cli, tmp_path):
    table = lab_table("gt")
    bench.run(["pixels", "lowlevel"], "gt", quick=True, out="first")
    for rows in (table[table["participant"] < 12], table, table.assign(correct=table["correct"][::-1].to_numpy())):
        rows.to_csv("h.csv", index=False)
        assert (
            cli("rescore", "-t", "gt", "--human=h.csv", "--results=first", "--out=results", "--no-published").status
            == 0
        )
    for call in ("compare pixels lowlevel", "plot -t gt -m pixels --out f.svg"):
        done = cli(*call.split())
        assert done.status == 2, done.err
        assert "3 tables" in done.err, done.err
        assert "kids; 12 participant(s)" in done.err, done.err
    assert cli("leaderboard", "--no-published").status == 0
    board = (tmp_path / "leaderboard/index.html").read_text(encoding="utf-8")
    labels = set(re.findall(r"kids; (\d+) participant\(s\) in all; the reference is adults\)(, table \w{6})?", board))
    assert sorted((count, bool(table)) for count, table in labels) == [("12", False), ("24", True), ("24", True)]
    assert cli("rescore", "-t", "gt", "--human=h.csv", "--out=latest", "--no-published").status == 0
    assert "kids; 24 participant(s)" in cli("compare", "pixels", "lowlevel", "-t", "gt", "--results=latest").out


def test_published_inner_layers_are_measured_only_on_request_and_a_users_own_always(tmp_path):
    bench.run("untrained:test_resnet", Colour(), layer=["layer1", None], eager=True, size=32, out=tmp_path / "theirs")
    rescoring = Rescoring(Colour(), None)
    folders = [tmp_path / "theirs", tmp_path / "mine"]
    assert [result.setup.layer for result in rescoring.run(folders, None)] == [None]
    assert len(rescoring.run(folders, None, published_layers=True)) == len(rescoring.run(folders[::-1], None)) == 2
