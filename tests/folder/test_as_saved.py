"""A study goes in as its authors saved it, and a message gives the line of `task.toml` that lets it go on."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.stats import rankdata

import bench
from bench.api import stats
from bench.engine.registry import registry
from bench.humans.reading import is_a_labs_own
from bench.kit.display import ANSWER

MATCH, BY_FILE = "match_to_sample", '[columns]\nparticipant = "file"'
FILES = f'table = "data/*"\n{BY_FILE}'


def answers(people=4):
    rng = np.random.default_rng(0)
    shown = pd.DataFrame(np.arange(36).reshape(12, 3), columns=["sample", "option_1", "option_2"]).astype(str) + ".png"
    shown = shown.assign(answer=np.arange(12) % 2 + 1)
    right = rng.random((people, 12)) < np.linspace(0.5, 1, 12)
    return pd.concat(
        [
            shown.assign(participant=f"Secret {n}", choice=np.where(right[n], shown["answer"], 3 - shown["answer"]))
            for n in range(people)
        ],
        ignore_index=True,
    )


def called(names, rows=None, columns=("answer", "choice")):
    rows = answers() if rows is None else rows
    return rows.assign(**{name: np.array(names, dtype=object)[rows[name] - 1] for name in columns})


def read(folder):
    return registry().task(str(folder))


def refusal(folder):
    with pytest.raises(bench.UsageError) as error:
        read(folder)
    return str(error.value)


def follow(folder, key):
    """Paste the line for that key from the folder's message into its `task.toml`, where the message says."""
    pattern = rf'({key} = (?:\[.*?\]|".*?")) (?:at the top of|under (\[\w+\]) in) task\.toml'
    line, heading = re.search(pattern, refusal(folder)).groups()
    old = re.sub(rf"(?m)^{key} = .*", "", (folder / "task.toml").read_text())
    (folder / "task.toml").write_text(f"{old}\n{heading}\n{line}" if heading else f"{line}\n{old}")
    return folder


def split(folder, rows, ids=False):
    """Replace a folder's table by a file for each person."""
    (folder / "trials.csv").unlink()
    (folder / "data").mkdir()
    for name, own in rows.groupby("participant"):
        own.drop(columns=[] if ids else "participant").to_csv(folder / "data" / f"{name}.csv", index=False)
    return folder


@pytest.fixture
def plain(study):
    """This is the hash of all that the results of the plain table depend on."""
    return read(study(answers(), MATCH, name="plain")).data


# Positions


@pytest.mark.parametrize("names", [["left", "right"], ["f", "j"], [0, 1]])
def test_the_message_gives_the_positions_that_make_the_plain_twin(names, study, plain):
    assert read(follow(study(called(names), MATCH), "positions")).data == plain


@pytest.mark.parametrize(
    ("rows", "positions"),
    [
        (called(["Z", "m"]), '["z", "m"]'),
        (called(["f", "j"], columns=["choice"]), '["f", "j"]'),
        (called([2, 1]), "[2, 1]"),
        (called(["0.0", "1.0"]), '["0", "1"]'),
        (called([0, 1]).assign(answer=lambda r: r["option_1"].where(r["answer"] == 0, r["option_2"])), "[0, 1]"),
    ],
)
def test_declared_positions_hold_in_their_order(rows, positions, study, plain):
    assert read(study(rows, MATCH, f"positions = {positions}")).data == plain


def test_a_stray_key_is_no_position_and_joins_the_codes_for_no_answer(study):
    rows = called(["f", "j"])
    rows.loc[[3, 4], "choice"] = ["1", "late"]
    folder = study(rows, MATCH, 'positions = ["f", "j"]\nmissing = ["late"]')
    assert "line 5: choice is '1'" in refusal(folder)
    assert read(follow(folder, "missing")).settings().reference.count == len(rows) - 2


@pytest.mark.parametrize(
    ("rows", "toml", "cause"),
    [
        (answers(), "positions = [0, 1]", "line 3: answer is '2', which is neither .* 0 or 1"),
        (answers(), 'positions = ["a", "b", "c"]', "needs one for each of option_1, option_2"),
        (answers(), 'positions = ["f", "F"]', "'f' stands twice"),
        (answers(), "positions = [0, 1]\nmissing = [0]", "'0' stands twice"),
        (answers(), 'matrix = "similarity"', "matrix is for"),
        (answers(), '[columns]\nmissing = ["0"]', r"move missing to the top of the file, above \[columns\]"),
        (answers(), '[columns]\nsizes = "keep"', "The key sizes belongs at the top"),
        (answers(), '[keep]\nsizes = "keep"', "The key sizes belongs at the top"),
        (answers(), 'table = "../my-study/trials.csv"', "leads out of the folder"),
        (answers(), "table = 'C:\\data\\*.csv'", "leads out of the folder"),
        (answers(), 'table = "data/*.csv"', 'fits no file.* table = "trials.csv"'),
        (answers().replace("4.png", "44.png"), "", "line 3: '44.png' is no picture"),
    ],
)
def test_a_declaration_that_cannot_hold_is_named(rows, toml, cause, study):
    assert re.search(cause, refusal(study(rows, MATCH, toml)))


def test_a_name_that_fits_two_files_is_refused_with_its_line(study):
    folder = study(answers().replace("4.png", "4"), MATCH)
    shutil.copy(folder / "4.png", folder / "4.jpg")
    assert re.search(r"trials\.csv, line 3: .* '4' could be 4\.jpg or 4\.png", refusal(folder))


# Columns


def test_a_column_with_another_name_is_declared_by_the_message(study, plain):
    assert read(follow(study(answers().rename(columns={"choice": "Choise"}), MATCH), "choice")).data == plain


@pytest.mark.parametrize("key", ["ignore", "conditions", '"trial kind"'])
def test_each_way_past_an_unread_column_can_be_pasted(key, study):
    rows = answers(40).assign(notes="")
    is_hard = rows.index >= len(rows) / 2
    rows = rows.assign(choice=rows["choice"].mask(is_hard, 1), **{"trial kind": np.where(is_hard, 'a "hard" one', "é")})
    task = read(follow(study(rows, MATCH, 'ignore = "notes"'), key))
    assert task.settings().reference.count == len(rows) / (2 if "kind" in key else 1)


# Files


def test_a_file_for_each_person_is_the_plain_twin_after_two_messages(study, plain):
    folder = split(study(answers(), MATCH), answers())
    assert read(follow(follow(folder, "table"), "participant")).data == plain


def test_files_that_were_saved_in_several_ways_are_one_table(study, plain):
    data = split(study(answers(), MATCH, f"table = 'Data\\secret*'\n{BY_FILE}"), answers()) / "data"
    first, second, third = (pd.read_csv(data / f"Secret {n}.csv") for n in range(3))
    first.iloc[:, ::-1].to_csv(data / "Secret 0.csv", sep=";", encoding="utf-8-sig", lineterminator="\r\n", index=False)
    second.rename(columns=str.upper).to_csv(data / "Secret 1.csv", sep="\t", encoding="utf-16", index=False)
    (data / "Secret 2.csv").unlink()
    third.to_excel(data / "Secret 2.xlsx", startrow=2, index=False)
    third[:0].to_csv(data / "Secret who left.csv", index=False)
    assert read(data.parent).data == plain
    assert "Files without rows: data/Secret who left.csv." in read(data.parent).notes


def test_a_level_that_a_spreadsheet_rewrote_in_one_file_stays_one_level(study):
    rows = answers().assign(cued=["True", "False"] * 24, contrast=["1e-05"] * 48)
    rows.loc[:11, ["cued", "contrast"]] = [["TRUE", "1.00E-05"], ["FALSE", "0.00001"]] * 6
    task = read(split(study(rows, MATCH, f'conditions = ["cued", "contrast"]\n{FILES}'), rows))
    assert task.conditions == {"cued": ["FALSE", "TRUE"], "contrast": ["1e-05"]}


def test_keep_looks_at_all_files_together_and_clutter_is_no_file(study, plain):
    rows = pd.concat([answers().assign(phase="test"), answers().assign(phase="pilot", participant="Pilot")])
    folder = split(study(rows, MATCH, f'{FILES}\n[keep]\nphase = "test"'), rows)
    for name in ("._Secret 0.csv", "~$Secret 0.xlsx", "Thumbs.db"):
        (folder / "data" / name).write_bytes(b"\0\1")
    assert read(folder).data == plain


def test_files_of_one_name_in_a_subfolder_each_are_several_people(study, plain):
    folder = split(study(answers(), MATCH, f'table = "**/log [1].csv"\n{BY_FILE}'), answers())
    for path in list((folder / "data").iterdir()):
        path.with_suffix("").mkdir()
        path.rename(path.with_suffix("") / "log [1].csv")
    assert read(folder).data == plain


def test_one_tables_own_column_called_file_still_holds_the_ids(study, plain):
    assert read(study(answers().rename(columns={"participant": "file"}), MATCH, BY_FILE)).data == plain


def test_files_with_other_columns_are_refused_until_those_are_ignored(study, plain):
    folder = split(study(answers(), MATCH, FILES), answers())
    path = folder / "data" / "Secret 2.csv"
    (rows := pd.read_csv(path)).assign(remark="tired").to_csv(path, index=False)
    assert "Secret 0.csv, line 1: there is no column 'remark', which data/Secret 2.csv has" in refusal(folder)
    assert read(follow(folder, "ignore")).data == plain
    rows.drop(columns="choice").to_csv(path, index=False)
    assert "Secret 2.csv, line 1: there is no column 'choice'" in refusal(folder)


def test_a_fault_in_one_of_many_files_names_that_file_and_its_line(study):
    rows = answers()
    rows.loc[26, "choice"] = 7
    assert "line 4 of data/Secret 2.csv: choice is '7'" in refusal(split(study(rows, MATCH, FILES), rows))


@pytest.mark.parametrize(
    ("name", "cause"), [("Secret 1 - Copy.csv", "have the same rows"), ("Secret 1.txt", "one table in two formats")]
)
def test_a_file_that_is_there_twice_is_refused(name, cause, study):
    folder = split(study(answers(), MATCH, 'table = "data/*"'), answers(), ids=True)
    shutil.copy(folder / "data" / "Secret 1.csv", folder / "data" / name)
    assert cause in refusal(folder)


def test_decimal_commas_in_only_one_file_are_refused(study):
    rows = answers().assign(delay_s=0.5)
    folder = split(study(rows, MATCH, f'conditions = ["delay_s"]\n{FILES}'), rows)
    pd.read_csv(path := folder / "data" / "Secret 1.csv").to_csv(path, sep=";", decimal=",", index=False)
    assert "Secret 1.csv, line 2: the file separates its cells in another way" in refusal(folder)


def test_a_table_that_links_out_of_the_folder_is_refused(study, tmp_path):
    folder = split(study(answers(), MATCH, FILES), answers())
    (folder / "data" / "Secret 1.csv").rename(tmp_path / "private.csv")
    (folder / "data" / "Secret 1.csv").symlink_to(tmp_path / "private.csv")
    assert "leads out of the folder, by the link data/Secret 1.csv" in refusal(folder)


def test_human_takes_a_folder_of_files_whose_names_reach_no_result(study, tmp_path):
    rows, sides = called(["left", "right"]), 'positions = ["left", "right"]\n'
    data = split(own := study(rows, MATCH, sides + FILES, name="own"), rows) / "data"
    design = study(rows[:12].drop(columns=["participant", "choice"]), MATCH, sides)
    with pytest.raises(bench.UsageError, match="add --column participant=file"):
        bench.run("pixels", design, human=data)
    (later,) = bench.run("pixels", design, human=data, columns={"participant": "file"}, out=tmp_path / "r")
    (together,) = bench.run("pixels", own, out=tmp_path / "r")
    assert later.people.groups["people"].participants == 4
    assert later.people.groups["people"].accuracy == together.people.groups["people"].accuracy
    assert b"Secret" not in b"".join(path.read_bytes() for path in (tmp_path / "r").rglob("*.*") if path.is_file())


def test_a_folder_of_the_browser_experiments_files_is_not_taken_for_a_labs_tables(tmp_path):
    assert not is_a_labs_own(tmp_path)
    (tmp_path / "notes.csv").write_text("name,paid\nAda,yes")
    assert is_a_labs_own(tmp_path)
    (tmp_path / "p1.csv").write_text("attempt,task_version,protocol\n1,2,3")
    assert not is_a_labs_own(tmp_path)


# Counts and categories


def test_counts_for_each_item_give_what_the_single_answers_give(study, encoder):
    rows, model = answers(9), encoder(np.random.default_rng(0).normal(size=(40, 4)))
    rows = rows.assign(correct=1 * (rows.pop("choice") == rows["answer"])).drop(columns="participant")
    counts = rows.groupby(list(rows)[:4], as_index=False).agg(trials=("correct", "size"), correct=("correct", "sum"))
    (single,), (counted,) = (bench.run(model, study(table, MATCH)) for table in (rows, counts))
    assert counted.measures["condition_r"].value is not None
    assert counted.measures == single.measures
    assert counted.people.groups["people"].trials == 108
    assert "line 2: correct is more than trials" in refusal(study(counts.assign(correct=10), MATCH))
    assert "must be a count" in refusal(study(counts.assign(correct=counts["correct"] / 9), MATCH))


def test_a_column_that_numbers_the_trials_weighs_nothing(study, plain):
    task = read(study(answers().assign(trials=np.arange(48)), MATCH))
    assert task.data == plain
    assert "Columns not used: trials." in task.notes


def test_a_category_is_partialled_out_level_by_level(study, encoder):
    rng = np.random.default_rng(0)
    features, (first, second) = rng.normal(size=(12, 6)), np.triu_indices(12, 1)
    apart, level = 1 - bench.Subject(features).similarity(range(12))[first, second], rng.integers(3, size=66)
    felt = apart + np.array([0, 2, 0.5])[level] + 0.3 * rng.normal(size=66)
    rows = pd.DataFrame({"image_1": first, "image_2": second, "dissimilarity": felt})
    rows["family"], toml = np.array(["a", "b", "c"])[level], 'controls = ["family"]'
    (result,) = bench.run(encoder(features), study(rows, "similarity", toml))
    within = (pd.Series(rankdata(values)).groupby(level).transform(lambda r: r - r.mean()) for values in (apart, felt))
    assert result.headline.value == pytest.approx(stats.pearson(*within))
    slip, units = ["0.5"] * 65 + ["0.5x"], [f"{n} cm" for n in range(66)]
    assert "line 67: family must be a number" in refusal(study(rows.assign(family=slip), "similarity", toml))
    assert "It has 66 levels" in refusal(study(rows.assign(family=units), "similarity", toml))


@pytest.mark.parametrize("has_answers", [True, False])
def test_the_example_frames_a_picture_only_where_one_is_right(has_answers, study):
    example = read(study(answers().drop(columns=[] if has_answers else "answer"), MATCH)).example()
    assert (np.asarray(example) == Image.new("RGB", (1, 1), ANSWER).getpixel((0, 0))).all(axis=2).any() == has_answers


def test_the_vcs_study_runs_with_its_table_unedited(originals, tmp_path):
    folder = shutil.copytree(originals / "vcs", tmp_path / "vcs", copy_function=shutil.copyfile)
    folder.chmod(0o700)
    columns = {"participant": "subjCode", "sample": "top_stim", "option_1": "left_stim", "option_2": "right_stim"}
    lines = [
        f'{ours} = "{theirs}"' for ours, theirs in (columns | {"answer": "correct_resp", "choice": "response"}).items()
    ]
    top = ['paradigm = "match_to_sample"', 'table = "vcs_data.csv"', 'positions = ["left", "right"]', "[columns]"]
    (folder / "task.toml").write_text("\n".join([*top, *lines]))
    (result,) = bench.run("pixels", folder)
    assert result.people.groups["people"].trials == 36_085
    assert result.headline.n == 216
    assert result.headline.value == pytest.approx(0.56, abs=0.02)
