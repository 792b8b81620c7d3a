"""What was stored while a folder's options were shown as written still counts for what it was.

The release at 5da7d3a wrote all of `released`: `pixels`, a chat model that always says A, and the experiment that two
simulated participants took, of whom `first` always takes the first option. The answer is written first on 13 of the 14
rows. Two rows repeat another, one in the other order and one with a copy of a picture.
"""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.engine.registry import registry
from bench.experiment.export import read_study

RELEASED = Path(__file__).parent / "released"
CHAT = "chat:stand-in"


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path, ignore=shutil.ignore_patterns("replies"), dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def rescored(task="./as-written", **options):
    return {result.model: result for result in bench.rescore(task, published=False, **options)}


def test_the_old_results_open_unchanged():
    values = {(result.model, result.task): result.headline.value for result in bench.load_results("results")}
    assert len(values) == 3
    assert values[CHAT, "as-written"] == pytest.approx(2 * 13 / 14 - 1)


@pytest.mark.parametrize("task", ["./as-written", "./rated"])
def test_an_encoders_result_is_rescored_to_what_a_fresh_run_gives(task):
    again, (fresh,) = rescored(task)["pixels"], bench.run("pixels", task)
    assert again.protocol == fresh.protocol
    assert again.measures == fresh.measures


def test_an_encoders_responses_move_to_todays_positions():
    rescored(out="again")
    bench.run("pixels", "./as-written", out="fresh")
    again, fresh = (pd.read_csv(next(Path(out).glob("pixels*/*.responses.csv"))) for out in ("again", "fresh"))
    pd.testing.assert_frame_equal(again, fresh)


@pytest.mark.parametrize(("results", "accuracy"), [("results", 13 / 14), ("short", 5 / 6)])
def test_a_chat_models_result_is_rescored_for_nothing_and_stays_apart(results, accuracy):
    for _ in range(2):  # The second time, the rescored result is there too.
        again = rescored(results=results, out=results)[CHAT]
        assert again.measures["accuracy"].value == pytest.approx(accuracy)
        assert again.protocol.options == {"positions": "as written"}


def test_a_new_run_pays_only_for_the_trials_whose_options_have_moved(chat, tmp_path):
    server = chat("A")
    bench.run(CHAT, "./as-written", budget=2)
    (kept,) = (tmp_path / "replies").glob("*/*/")
    for reply in kept.iterdir():
        reply.unlink()
    shutil.copytree(RELEASED / "replies", kept, dirs_exist_ok=True)
    task = registry().task("./as-written")
    dealt = task.deal(task.pictures.pool, task.settings())
    asked = {
        (sample, *row) for sample, row in zip(task.written.trials.samples, task.written.trials.options, strict=True)
    }
    moved = [row for sample, row in zip(dealt.samples, dealt.options, strict=True) if (sample, *row) not in asked]
    server.requests.clear()
    (result,) = bench.run(CHAT, "./as-written")
    assert 0 < len(moved) < len(dealt)
    assert len(server.trials) == len(moved)
    assert result.measures["accuracy"].value == 0.5


def test_participants_files_give_the_pictures_and_positions_that_they_saw(cli):
    done = cli("participants", "./as-written", "participants")
    rows = pd.read_csv(io.StringIO(done.out)).query("participant == 'first'")
    written, columns = (
        pd.read_csv("as-written/trials.csv").replace("copy.png", "1.png"),
        ["sample", "option_1", "option_2"],
    )
    assert sorted(rows[[*columns, "answer"]].to_numpy().tolist()) == sorted(written.to_numpy().tolist())
    assert (rows["choice"] == 1).all()
    assert rows["correct"].sum() == 13


def test_participants_files_are_set_against_the_pictures_that_they_chose():
    Path("participants/second.csv").unlink()
    results = rescored(human="participants")
    assert results[CHAT].people.groups["people"].accuracy.value == pytest.approx(13 / 14)
    # On the trial that came in both orders, each took either picture once, so they agree in half of those two rows.
    assert results[CHAT].measures["choice_agreement"].value == pytest.approx((12 + 2 * 0.5) / 14)
    pd.read_csv("as-written/trials.csv").assign(participant=1, choice=1).to_csv("same.csv", index=False)
    (from_a_table,) = bench.run("pixels", "./as-written", human="same.csv")
    assert results["pixels"].measures["choice_agreement"] == from_a_table.measures["choice_agreement"]


def test_a_new_participant_gets_balanced_positions_and_counts_beside_the_earlier_ones(cli, monkeypatch):
    monkeypatch.setattr("bench.experiment.export.jspsych_files", lambda _: {})
    assert cli("experiment", "./as-written", "--out", "site").status == 0
    study = read_study(Path("site"))
    # This person too always takes the first option, on today's 12 trials.
    rows = pd.read_csv("participants/first.csv").query("phase == 'control' or trial < 12")
    said = {name: study[name] for name in ("task_version", "stimuli")}
    rows.assign(participant="new", attempt="t9", of=len(rows), **said).to_csv("participants/new.csv", index=False)
    read = pd.read_csv(io.StringIO(cli("participants", "./as-written", "participants").out))
    assert read.groupby("participant")["correct"].sum().to_dict() == {"first": 13, "new": 6, "second": 1}
