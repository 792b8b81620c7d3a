"""A folder is a task like any other, and bad input gets a message that names its row."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import bench
from bench.api.declarations import Declarations
from bench.engine.registry import registry
from bench.engine.tasks import find_task
from bench.folder.reading import read_folder
from toys import ROOT, Knows


def trials(people=0):
    rng = np.random.default_rng(0)
    options = np.arange(36).reshape(12, 3)
    rows = pd.DataFrame({f"option_{n + 1}": [f"{p}.png" for p in options[:, n]] for n in range(3)})
    rows = rows.assign(answer=np.arange(12) % 3 + 1, kind=list("abcd") * 3)
    right = rng.random((people, 12)) < np.tile([1, 0.9, 0.6, 0.4], 3)
    answered = [rows.assign(participant=n, choice=(rows["answer"] - right[n]) % 3 + 1) for n in range(people)]
    return pd.concat(answered or [rows], ignore_index=True)


def changed(rows, row, **cells):
    rows = rows.astype(object)
    for column, value in cells.items():
        rows.loc[row, column] = value
    return rows


@pytest.mark.parametrize(
    ("rows", "toml", "cause"),
    [
        (changed(trials(), 3, answer=0), "", "line 5: answer is 0, but positions count from 1"),
        (changed(trials(), 3, answer=4), "", "line 5: answer is '4', which is neither"),
        (changed(trials(), 3, answer="0.png"), "", "line 5: answer is '0.png', which is neither"),
        (changed(trials(), 3, answer=""), "", "line 5: answer is empty"),
        (changed(trials(2), 14, answer=1), "", "line 16: line 4 shows the same pictures .* another answer"),
        (changed(trials(), 3, option_3=""), "", "line 5: option_3 is empty. Every trial needs the same number"),
        (changed(trials(), 3, option_4="38.png"), "", "line 2: option_4 is empty"),
        (changed(trials(), 3, option_1="../outside.png"), "", "line 5: '../outside.png' leads out"),
        (changed(trials(), 3, option_1="C:\\pictures\\1.png"), "", "line 5: .* leads out"),
        (trials().rename(columns={"option_3": "option_4"}), "", "with no gap"),
        (trials(2).assign(correct=0), "", "line 2: correct does not agree"),
        (trials(2).assign(group=lambda rows: rows["participant"]), "", "none is called adults"),
        (trials().assign(correct=1).drop(columns="answer"), "", "needs a column choice"),
        (trials(), 'condition = ["kind"]', "the key 'condition'. Did you mean conditions"),
        (trials(), 'conditions = ["distance"]', "no column called distance"),
        (trials().assign(delay=1), 'conditions = ["delay"]', "cannot be called delay"),
        (trials(), "title = My study", "not valid TOML"),
    ],
)
def test_bad_input_is_named(rows, toml, cause, study):
    with pytest.raises(bench.UsageError, match=cause):
        registry().task(str(study(rows, toml=toml)))


def test_every_missing_or_unreadable_picture_is_named_at_once_before_a_model_loads(study):
    folder = study(trials())
    (folder / "3.png").unlink()
    (folder / "7.png").write_text("no picture")
    (folder / "9.png").write_bytes((folder / "9.png").read_bytes()[:48])
    with pytest.raises(bench.UsageError, match=r"(?s)3.png is missing.*7.png cannot be read.*9.png cannot be read"):
        bench.run(bench.Model("never", lambda: pytest.fail("the model was loaded")), folder)


def test_a_link_that_leads_out_and_too_many_pictures_are_refused(study, tmp_path, monkeypatch):
    folder = study(trials())
    (folder / "3.png").rename(tmp_path / "private.png")
    (folder / "3.png").symlink_to(tmp_path / "private.png")
    with pytest.raises(bench.UsageError, match=r"'3\.png' leads out"):
        registry().task(str(folder))
    monkeypatch.setattr("bench.folder.pictures.MOST_PICTURES", 30)
    with pytest.raises(bench.UsageError, match="36 pictures, and a task holds up to 30"):
        registry().task(str(folder))


def test_windows_separators_another_case_spaces_files_for_positions_and_a_workbook_change_nothing(study):
    rows, options = trials(3), ["option_1", "option_2", "option_3"]
    (clean,) = bench.run("pixels", study(rows, name="clean"))
    folder = study(rows)
    (folder / "My pictures").mkdir()
    for path in folder.glob("*.png"):
        path.rename(folder / "My pictures" / f"{path.stem}.PNG")
    rows[options] = ".\\My pictures\\" + rows[options]
    rows["answer"] = rows[options].to_numpy()[rows.index, rows["answer"] - 1]
    (folder / "trials.csv").unlink()
    rows[::-1].rename(columns={"choice": "key_resp.keys"}).to_excel(folder / "Trials.xlsx", index=False)
    (saved,) = bench.run("pixels", folder, columns={"choice": "key_resp.keys"})
    assert saved.measures == clean.measures
    assert saved.protocol == clean.protocol


def test_a_changed_picture_or_row_gives_a_new_result_and_nothing_is_taken_for_the_latest(study, cli):
    folder, keys = study(trials(3)), set()
    for change in (
        lambda: None,
        lambda: Image.new("L", (8, 8), 99).save(folder / "0.png"),
        lambda: study(changed(trials(3), 0, choice=2)),
    ):
        change()
        keys |= {result.key for result in bench.run(["pixels", "lowlevel"], folder, out="results")}
    assert len(keys) == 6
    (now,) = bench.compare("pixels", "lowlevel", folder)
    assert now.values[0] == bench.run("pixels", folder)[0].headline.value
    shutil.rmtree(folder)
    assert "3 states of my-study" in cli("compare", "pixels", "lowlevel", "-t", "my-study").err


def test_rescoring_follows_the_tables_people_but_not_its_pictures(study, cli):
    folder = study(trials(3))
    bench.run("pixels", folder, out="results")
    study(trials(5))
    (again,), (fresh,) = bench.rescore(folder, published=False), bench.run("pixels", folder)
    assert again.key == fresh.key
    assert again.measures == fresh.measures
    assert again.people == fresh.people
    Image.new("L", (8, 8), 99).save(folder / "0.png")
    assert "pictures have changed" in cli("rescore", "-t", folder, "--no-published").err


def test_people_who_took_a_folders_trials_later_become_its_headline(study, tmp_path):
    trials(4).to_csv(tmp_path / "later.csv", index=False)
    (together,) = bench.run(Knows(share=0.7), study(trials(4), name="together"))
    folder = study(trials())
    bench.run(Knows(share=0.7), folder, out=tmp_path / "r")
    (run,) = bench.run(Knows(share=0.7), folder, human=tmp_path / "later.csv")
    (rescored,) = bench.rescore(folder, human=tmp_path / "later.csv", results=tmp_path / "r", published=False)
    assert run.about.headline == rescored.about.headline == "human_match"
    assert run.headline.value == rescored.headline.value == together.headline.value


@pytest.mark.parametrize(
    ("rows", "toml", "sample"),
    [
        (trials(), 'conditions = ["kind"]', "the pictures"),
        (trials(4).drop(columns="participant"), "", "the pictures"),
        (trials(4), "", "the pictures and of the participants"),
        (trials(4), 'conditions = ["kind"]', "the conditions"),
    ],
)
def test_an_interval_claims_to_cover_only_what_was_resampled(rows, toml, sample, study):
    (result,) = bench.run("pixels", study(rows, toml=toml))
    assert result.about.resampled == sample


def test_its_results_outlive_it_and_its_text_stays_text(study, cli, tmp_path):
    name = "=1+1 <b>$x^$"
    rows = trials(4).replace({"kind": {"a": name}}).assign(group=name)
    folder = study(rows, toml=f'title = "{name}"\nconditions = ["kind"]')
    run = cli("run", "-m", "pixels", "-m", "untrained:test_resnet#seed=0-1", "-t", "./my-study", "--size=32")
    assert run.status == 0, run.err
    assert f"{name}: 4 participant(s), 48 trials" in run.err
    assert cli("plot", "-t", "./my-study", "-m", "untrained:test_resnet", "--mistakes", "--out=m.svg").status == 0
    shutil.rmtree(folder)
    assert "2 runs of" in cli("compare", "pixels (32 px)", "untrained:test_resnet#seed=all", "-t", "./my-study").out
    assert cli("plot", "-t", "my-study", "-m", "untrained:test_resnet", "--out=f.svg").status == 0
    assert (
        "Give its folder"
        in cli("plot", "-t", "my-study", "-m", "untrained:test_resnet", "--mistakes", "--out=m.svg").err
    )
    assert cli("leaderboard", "--no-published").status == 0
    assert "<b>$x" not in (tmp_path / "leaderboard" / "index.html").read_text(encoding="utf-8")
    assert f",'{name}," in (tmp_path / "leaderboard" / "measures.csv").read_text(encoding="utf-8")


def test_other_processes_find_the_folder_too(study, cli):
    study(trials(4))
    run = cli("run", "-m", "pixels", "-m", "lowlevel", "-t", "./my-study", "--size=32", "--jobs=2")
    assert run.status == 0, run.err
    assert len(bench.load_results("results")) == 2


@pytest.mark.parametrize("paradigm", ["odd_one_out", "similarity"])
def test_layers_styles_distances_budgets_and_trajectories_work_with_it(paradigm, study, cli, install):
    from sweep_plugin import Series

    install(Series())
    rows = trials(2).rename(columns={"option_1": "image_1", "option_2": "image_2", "choice": "similarity"})
    study(rows if paradigm == "similarity" else trials(2), paradigm)
    budget = [] if paradigm == "similarity" else ["--budget=8"]
    options = ["--size=32", "--eager", "--layer=all", "--style=all", "--distance=euclidean", "--json", *budget]
    run = cli("run", "-m", "untrained:test_resnet", "-t", "my-study", *options)
    assert run.status == 0, run.err
    assert len({(result["layer"], result["style"]) for result in run.json()}) == len(run.json()) == 20
    assert cli("trajectory", "toy@all", "-t", "my-study", "--out=curves").status == 0
    assert cli("rescore", "-t", "my-study", "--no-published").status == 0


def test_a_chat_models_default_budget_is_no_more_than_the_folder_holds(study):
    assert find_task(str(study(trials()))).default_budget == 12


def test_a_folder_cannot_take_the_name_of_an_installed_task(study):
    with pytest.raises(bench.UsageError, match="gt is taken"):
        bench.run("pixels", study(trials(), name="gt"))


def test_empty_cells_are_not_dropped_where_they_may_be_the_errors(study):
    rows = trials(3)
    rows["correct"] = np.where(rows.pop("choice") == rows["answer"], "1", "")
    with pytest.raises(bench.UsageError, match="If an empty cell is an error, write 0"):
        registry().task(str(study(rows)))


def test_a_later_rating_of_two_unknown_pictures_is_refused(study, tmp_path):
    rows = trials(2).rename(columns={"option_1": "image_1", "option_2": "image_2", "choice": "similarity"})
    changed(rows, 3, image_1="old/9.png", image_2="old/10.png").to_csv(tmp_path / "later.csv", index=False)
    with pytest.raises(bench.UsageError, match="line 5: my-study has no such pair"):
        bench.run("pixels", study(rows, "similarity"), human=tmp_path / "later.csv")


def test_the_folders_reference_holds_for_later_people_who_have_that_group(study, tmp_path):
    rows = trials(4).assign(group=lambda rows: np.where(rows["participant"] < 2, "adults", "controls"))
    folder, later = study(rows, toml='reference = "controls"'), tmp_path / "later.csv"
    rows.to_csv(later, index=False)
    assert bench.run("pixels", folder, human=later)[0].reference == "controls"
    assert bench.run("pixels", folder, human=later, reference="adults")[0].reference == "adults"
    rows.replace("controls", "patients").to_csv(later, index=False)
    assert bench.run("pixels", folder, human=later)[0].reference == "adults"


def test_easy_trials_have_an_instruction_that_fits_them(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "line-study", tmp_path / "lines")
    runpy.run_path(str(folder / "draw.py"), run_name="__main__")
    task = read_folder(folder, Declarations())
    settings = task.settings()
    dealt = task.deal(stimuli := task.stimuli(settings), settings)
    easy, _ = task.easy_trials(dealt, stimuli, 4, rng=np.random.default_rng(0))
    assert "line" in dealt.instruction
    assert "line" not in easy.instruction


@pytest.mark.parametrize(("toml", "kinds"), [('conditions = ["kind"]', ["kind"]), ('ignore = ["kind"]', ["option_1"])])
def test_people_are_given_by_condition_as_a_model_is_and_else_by_trial(study, toml, kinds):
    rows = trials(people=9)
    table = bench.run("pixels", str(study(rows, toml=toml))).trials()
    theirs = (rows["choice"] == rows["answer"]).groupby([rows[kind] for kind in kinds]).transform("mean")
    assert sorted(table["people_people"]) == pytest.approx(sorted(theirs[:12]))


def test_a_score_of_one_is_not_called_human_like_where_there_are_no_people(study, cli):
    assert "1 is no errors" in cli("run", "-m", "pixels", "-t", study(trials(), toml='conditions = ["kind"]')).out
    assert cli("leaderboard", "--out", "board").status == 0
    for page in ("README.md", "index.html"):
        assert "1 is no errors, and 0 is chance" in Path("board", page).read_text(encoding="utf-8")
