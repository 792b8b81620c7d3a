"""People's data are read right, or the cause is named with a way on."""

import re
import shlex

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import bench
from bench.engine.registry import registry
from bench.humans.matching import ceiling
from bench_dmts.design import SHAPES as DMTS_SHAPES
from bench_gt.concepts import CONCEPTS
from bench_oddball.design import CONDITIONS
from toys import ROOT, Colour, Knows, people_in

CASES = ROOT.parent / "shared" / "cases"
ODDBALL = registry().task("oddball")


def simulated(levels, accuracies=(("adults", 0.8), ("children", 0.5)), people=6):
    """Trials of groups with those accuracies, whose ids start again in each group."""
    grid = pd.MultiIndex.from_product([dict(accuracies), range(1, people + 1), *levels.values()])
    rows = grid.to_frame(index=False).set_axis(["group", "participant", *levels], axis=1)
    right = np.random.default_rng(0).random(len(rows)) < rows["group"].map(dict(accuracies))
    return rows.assign(correct=right.astype(int))


def dmts_trials(rows):
    """Six choices from the target on, and times that differ between the groups."""
    first, rng = rows["target"].map(DMTS_SHAPES.index), np.random.default_rng(1)
    choices = {f"choice{n + 1}": np.array(DMTS_SHAPES)[(first + n) % 68] for n in range(6)}
    response = np.where(rows["correct"], choices["choice1"], choices["choice2"])
    return rows.assign(**choices, response=response, choice_ms=rng.integers(900, 2000, len(rows)))


CLEAN = simulated(CONDITIONS)
TABLES = {
    "oddball": CLEAN,
    "gt": simulated({"concept": CONCEPTS}),
    "dmts": dmts_trials(simulated({"target": DMTS_SHAPES}, people=4)),
    "comparison": simulated({"pair": range(1, 321), "order": ["published"]}, people=1),
}


@pytest.fixture
def read(tmp_path):
    def people(rows, task="oddball", **declared):
        rows.to_csv(tmp_path / "h.csv", index=False)
        return people_in(tmp_path / "h.csv", registry().task(task), **declared)

    return people


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        with pd.ExcelWriter(tmp_path / "h.xlsx") as book:
            for name, rows in sheets.items():
                rows.to_excel(book, sheet_name=name, index=False)
        return tmp_path / "h.xlsx"

    return write


def renamed(rows, **groups):
    return rows.assign(group=rows["group"].replace(groups))


@pytest.mark.parametrize("task", TABLES)
def test_the_reference_is_the_group_asked_for_else_adults_else_everyone_else_the_published_people(task, read):
    rows = TABLES[task]
    clinic = renamed(rows, adults="controls", children="adults with dyscalculia")
    alone = rows[rows["group"] == "adults"].drop(columns="group")
    assert read(rows, task, reference="Children").reference == "children"
    assert read(renamed(rows, adults="ADULTS "), task).reference == "ADULTS"
    assert read(alone, task).reference == "people"
    assert read(clinic, task).reference is None
    assert read(alone.assign(group="students"), task).reference is None
    assert read(alone.assign(age=60), task).reference is None
    with pytest.raises(bench.UsageError, match="Did you mean controls"):
        read(clinic, task, reference="control")


@pytest.mark.parametrize("task", TABLES)
def test_the_headline_rests_on_the_reference_group_alone_and_names_it(task, tmp_path):
    def run(rows, **declared):
        rows.to_csv(tmp_path / "h.csv", index=False)
        subject = "lowlevel" if task == "dmts" else Knows(share=0.6)
        budget = None if task == "dmts" else 440
        return bench.run(subject, task, human=tmp_path / "h.csv", quick=True, budget=budget, **declared)[0]

    rows = renamed(TABLES[task], adults="controls", children="adults with dyscalculia")
    chosen, fallen_back = run(rows, reference="controls"), run(rows)
    alone = run(rows[rows["group"] == "controls"].drop(columns="group"))
    assert chosen.reference == "controls"
    assert chosen.headline.value == pytest.approx(alone.headline.value)
    assert chosen.key != fallen_back.key
    assert fallen_back.reference.startswith("published")
    assert "against the published" in fallen_back.headline.reason
    assert list(fallen_back.people.groups) == ["adults with dyscalculia", "controls"]
    if task == "dmts":
        assert fallen_back.headline.value == bench.run("lowlevel", task, quick=True)[0].headline.value


def test_an_age_that_is_missing_or_mistyped_moves_nobody(tmp_path):
    rows, headlines = TABLES["gt"], []
    ages = np.where(rows["group"] == "adults", 25.0, 6.0)
    first = rows["participant"] == 1
    for typed in (ages, np.where(first & (ages == 25), np.nan, ages), np.where(first & (ages == 6), 66, ages)):
        rows.assign(age=typed).to_csv(tmp_path / "h.csv", index=False)
        (result,) = bench.run(Knows(share=0.6), "gt", human=tmp_path / "h.csv", quick=True, budget=90)
        headlines.append(result.details["adults"])
    assert headlines == pytest.approx([rows[ages == 25]["correct"].mean()] * 3)


@pytest.mark.parametrize("title", ["age_months", "Age (months)"])
def test_an_age_in_months_is_read_as_months(title, read):
    assert read(CLEAN.assign(**{title: 66})).digest == read(CLEAN.assign(age=5.5)).digest


def test_every_use_says_what_was_read(cli, workbook):
    rows = CLEAN.assign(age=np.where(CLEAN["group"] == "adults", 30, 5), browser="Firefox")
    path = workbook(notes=pd.DataFrame({"written by": ["us"]}), data=rows)
    said = cli("run", "-m", "pixels", "-t", "oddball", "--quick", "--human", path, "--json")
    accuracy = CLEAN["correct"][:528].mean()
    assert f"adults: 6 participant(s), 528 trials, {accuracy:.1%} right, aged 30 years" in said.err
    for sentence in ("The reference group is adults.", "Sheets not used: notes.", "Columns not used: browser."):
        assert sentence in said.err
    assert said.json()[0]["reference"] == "adults"


def way_on(error, flag):
    """The first option of that kind in a message, as keywords, and as a shell would split it."""
    key, _, value = shlex.split(re.search(rf"{flag} ('[^']*'|\S*[^\s.,])", str(error.value))[1])[0].partition("=")
    return {"--column": {"columns": {key: value}}, "--keep": {"keep": {key: value}}, "--ignore": {"ignore": key}}[flag]


def with_fixations(rows):
    screens = [rows.assign(correct=0, **{"Zone Type": "fixation"}), rows.assign(**{"Zone Type": "response button"})]
    return pd.concat(screens).assign(Incorrect=lambda both: 1 - both["correct"])


@pytest.mark.parametrize(
    ("rows", "flag"),
    [
        (CLEAN.rename(columns={"group": "AgeGroup"}), "--column"),
        (CLEAN.rename(columns={"group": "population"}), "--column"),
        (CLEAN.rename(columns={"correct": "key_resp.corr"}), "--column"),
        (with_fixations(CLEAN), "--keep"),
        (CLEAN.assign(trials=CLEAN.index + 1), "--ignore"),
    ],
)
def test_a_table_that_would_be_misread_stops_and_the_option_in_the_message_gives_the_clean_one(rows, flag, read):
    with pytest.raises(bench.UsageError) as error:
        read(rows)
    assert read(rows, **way_on(error, flag)).digest == read(CLEAN).digest


def test_a_column_that_is_only_named_like_ours_can_be_ignored(read):
    rows = CLEAN[CLEAN["group"] == "adults"].drop(columns="group")
    with pytest.raises(bench.UsageError) as error:
        read(rows.assign(group_size=3))
    assert read(rows.assign(group_size=3), **way_on(error, "--ignore")).digest == read(rows).digest


def test_groups_that_differ_only_in_their_times_are_not_pooled_either(read):
    rows = dmts_trials(simulated({"target": DMTS_SHAPES}, (("adults", 1), ("children", 1))))
    rows["choice_ms"] *= np.where(rows["group"] == "adults", 1, 2)
    with pytest.raises(bench.UsageError, match=r"'cohort'.*differ much in time"):
        read(rows.rename(columns={"group": "cohort"}), "dmts")


@pytest.mark.parametrize(
    "harmless",
    [
        {"feedback": CLEAN["correct"].map({0: "wrong", 1: "well done"})},
        {"block": CLEAN.index % 4, "sex": CLEAN["participant"] % 2},
        {"is_child": CLEAN["group"] == "children"},
        {"correct": CLEAN["correct"].map({0: "F", 1: "T"})},
    ],
)
def test_other_columns_and_other_spellings_change_nothing(harmless, read):
    assert read(CLEAN.assign(**harmless)).digest == read(CLEAN).digest


def test_a_column_that_follows_from_the_conditions_is_no_hidden_group(read):
    rows = CLEAN.assign(regular=CLEAN["shape"].isin(CONDITIONS["shape"][:5]))
    rows["correct"] |= rows["regular"]
    assert read(rows).reference == "adults"


@pytest.mark.parametrize("task", ["oddball", "gt", "comparison"])
def test_rows_without_an_answer_and_rows_not_kept_are_left_out_and_counted(task, read, capsys):
    rows = TABLES[task].astype(object).assign(trial_kept=1)
    more = [rows[:2][["group", "participant"]], rows[:1].assign(correct="NA"), rows[:4].assign(trial_kept=0)]
    assert read(pd.concat([*more, rows]), task).digest == read(TABLES[task], task).digest
    said = capsys.readouterr().err
    assert "3 row(s) have no answer" in said
    assert "4 rows are marked as not kept" in said


def test_empty_cells_that_may_be_the_errors_are_not_left_out(read):
    with pytest.raises(bench.UsageError, match="never 0"):
        read(CLEAN.assign(correct=CLEAN["correct"].where(CLEAN["correct"] == 1)))


def test_a_pause_and_a_missing_response_count_in_no_mean(read, capsys):
    rows = TABLES["dmts"].drop(columns="correct").astype({"choice_ms": float})
    paused = pd.concat([rows, rows[:1].assign(response="NA")], ignore_index=True)
    paused.loc[3, "choice_ms"], rows.loc[3, "choice_ms"] = 300_000, np.nan
    assert read(paused, "dmts").digest == read(rows, "dmts").digest
    assert "1 time(s) above 20 s" in capsys.readouterr().err


def test_a_ratio_with_more_digits_is_our_ratio_and_another_is_not(read):
    rows = pd.DataFrame({"ratio": [4 / 3, 31 / 30, 1.02], "correct": [1, 0, 1]})
    assert read(rows, "comparison").trials["ratio"].tolist() == [1.02, 1.033, 1.333]
    with pytest.raises(bench.UsageError, match=r"line 2: ratio is 1\.3, not one of"):
        read(rows.assign(ratio=1.3), "comparison")


def test_all_unknown_names_stand_in_one_message_with_those_that_we_know(read):
    theirs = {"rhombus": "losange", "hinge": "rustedHinge", "irregular": "random", "longer": "1"}
    with pytest.raises(bench.UsageError) as error:
        read(CLEAN.replace(theirs))
    assert all(f"'{name}'" in str(error.value) for name in theirs.values())
    assert "right_hinge" in str(error.value)


def test_ids_are_exact_and_names_are_folded(read):
    ids, names = {1: "aB3", 2: "Ab3", 4: "5.0"}, {"adults": "young_adults", "children": "NA"}
    rows = CLEAN.astype({"participant": object}).replace({"participant": ids, "group": names})
    rows.loc[0, "group"] = "Young adults"
    assert {name: group.participants for name, group in read(rows).groups.items()} == {"NA": 6, "young_adults": 6}


def test_a_sheet_for_each_group_reads_as_one_table_and_a_misspelt_sheet_is_named(read, workbook):
    sheets = dict(list(CLEAN.groupby("group")))
    nameless = {name: rows.drop(columns="group") for name, rows in sheets.items()}
    assert people_in(workbook(**nameless), ODDBALL).digest == read(CLEAN).digest
    path = workbook(**sheets | {"adults": sheets["adults"].rename(columns={"correct": "corr"})})
    with pytest.raises(bench.UsageError, match="the sheet adults has no column called correct") as error:
        people_in(path, ODDBALL)
    assert people_in(path, ODDBALL, **way_on(error, "--column")).digest == read(CLEAN).digest
    assert list(people_in(path, ODDBALL, keep={"sheet": "children"}).groups) == ["children"]


def test_two_versions_of_one_table_are_never_added_up(read, workbook):
    path = workbook(raw=CLEAN, cleaned=CLEAN)
    with pytest.raises(bench.UsageError, match="two sheets, raw and cleaned") as error:
        people_in(path, ODDBALL)
    assert people_in(path, ODDBALL, **way_on(error, "--keep")).digest == read(CLEAN).digest


def test_merged_cells_speak_for_their_rows_and_a_far_cell_is_refused_before_it_takes_memory(read, workbook):
    book = openpyxl.load_workbook(path := workbook(data=CLEAN))
    for cells in ("A2:A529", "A530:A1057"):
        book["data"].merge_cells(cells)
    book.save(path)
    assert people_in(path, ODDBALL).digest == read(CLEAN).digest
    book["data"]["XFD1048576"] = " "
    book.save(path)
    with pytest.raises(bench.UsageError, match="reaches to XFD1048576"):
        people_in(path, ODDBALL)


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"columns": {"corect": "correct"}}, "starts with one of our names"),
        ({"ignore": "partcipant"}, "Did you mean participant"),
        ({"keep": {"group": "adult"}}, "no row whose group is 'adult'. It has 'adults', 'children'"),
    ],
)
def test_a_slip_in_an_option_is_named(declared, cause, read):
    with pytest.raises(bench.UsageError, match=cause):
        read(CLEAN, **declared)


@pytest.mark.parametrize("spread", [0, 0.06, 0.2])
def test_the_interval_of_a_ceiling_covers_the_truth(spread):
    rng, covered = np.random.default_rng(0), []
    rows = simulated({"condition": range(44)}, [("people", 0)], people=12).assign(trials=1)
    for _ in range(50):
        rates = (0.5 + spread * rng.standard_normal(44)).clip(0, 1)
        truth = np.sqrt(spread**2 / (spread**2 + (0.25 - spread**2) / 12))
        found = ceiling(rows.assign(correct=rng.random(len(rows)) < rates[rows["condition"]]), ["condition"])
        covered.append(found.low <= truth <= found.high)
    assert np.mean(covered) >= 0.9


def test_every_picture_past_the_limit_is_named_before_any_is_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr("bench.api.images.MAX_PIXELS", 100)
    monkeypatch.setattr("bench.api.stimuli.read_image", lambda *_: pytest.fail("a picture was decoded"))
    paths = [tmp_path / f"{name}.png" for name in ("small", "large", "larger", "gone")]
    for path, side in zip(paths, (5, 11, 12), strict=False):
        Image.new("L", (side, side)).save(path)
    with pytest.raises(bench.BenchError, match=r"(?s)large.png has more.*larger.png has more.*gone.png is missing"):
        bench.Stimuli.from_files({"file": [path.name for path in paths]}, paths)


def test_a_task_that_ships_its_people_needs_only_their_table():
    class WithPeople(Colour):
        reference, headline = "adults", "human_match"

        def __init__(self):
            super().__init__()
            self.measures = {name: bench.MeasureInfo(name) for name in ("human_match", "condition_r")}

        def humans(self):
            counts = {"group": "adults", "step": self.conditions["step"], "trials": 10, "correct": [0, 0, 10, 10, 10]}
            return bench.HumanData(pd.DataFrame(counts), "adults", "a simulation")

        def measure(self, responses, settings):
            return self.match(responses, settings.reference, settings)

    (result,) = bench.run(Knows(from_step=40), WithPeople())
    assert result.headline.value == pytest.approx(1)
    assert result.reference == "adults"
    assert result.people.groups["adults"].trials == 50


@pytest.mark.skipif(not CASES.is_dir(), reason="the labs' files are not on this machine")
@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("dmts-merged.xlsx", None),
        ("oddball-jspsych.csv", None),
        ("oddball-sheets.xlsx", None),
        ("oddball-gorilla.csv", "--keep"),
        ("oddball-psychopy.csv", "--column"),
        ("oddball-sheets-typo.xlsx", "--column"),
        ("oddball-unread-group.csv", "--column"),
    ],
)
def test_files_as_labs_have_them_give_their_clean_twins(name, flag):
    task, declared = registry().task(name.partition("-")[0]), {}
    if flag:
        with pytest.raises(bench.UsageError) as error:
            people_in(CASES / name, task)
        declared = way_on(error, flag)
    assert people_in(CASES / name, task, **declared).digest == people_in(CASES / f"{task.name}.csv", task).digest


def test_a_sheet_that_is_named_after_its_participant_is_no_group(workbook):
    people = CLEAN.drop(columns="group").groupby("participant")
    path = workbook(**{f"sub-{name}": rows for name, rows in people})
    assert list(people_in(path, ODDBALL).groups) == ["people"]


def test_sheets_that_may_be_people_never_become_groups_unasked(workbook):
    people = CLEAN.groupby(["group", "participant"])
    rows = [part.drop(columns=["group", "participant"]) for _, part in people][:2]
    path = workbook(**{"Ann Lee": rows[0], "Bo Diaz": rows[1]})
    with pytest.raises(bench.UsageError, match="--column group=sheet or --column participant=sheet"):
        people_in(path, ODDBALL)
    as_people = people_in(path, ODDBALL, columns={"participant": "sheet"}).groups
    assert {name: group.participants for name, group in as_people.items()} == {"people": 2}
    assert list(people_in(path, ODDBALL, columns={"group": "sheet"}).groups) == ["Ann Lee", "Bo Diaz"]


def test_two_spellings_of_a_column_in_keep_both_hold(read):
    rows = CLEAN.assign(block=CLEAN["participant"])
    assert read(rows, keep={"block": 1, "Block": 2}).groups["adults"].participants == 2


def test_rows_are_left_out_by_a_negated_keep(read):
    rows = CLEAN.assign(block=CLEAN["participant"])
    assert read(rows, keep={"block!": [1, 2]}).groups["adults"].participants == 4
    assert read(rows, keep={"block": [1, 2, 3], "Block!": 2}).groups["adults"].participants == 2
    with pytest.raises(bench.UsageError, match="no row whose block is '7'"):
        read(rows, keep={"block!": 7})
    with pytest.raises(bench.UsageError, match="Every row"):
        read(rows, keep={"block!": list(range(1, 7))})


def test_a_sheet_is_left_out_by_a_negated_keep(workbook):
    path = workbook(raw=CLEAN, cleaned=CLEAN[CLEAN["participant"] < 5])
    assert people_in(path, ODDBALL, keep={"sheet!": "raw"}).groups["adults"].participants == 4


def test_one_column_may_be_read_under_two_names(read):
    rows = CLEAN.assign(age=CLEAN["group"].map({"adults": 30, "children": 5})).drop(columns="group")
    groups = read(rows, columns={"group": "age", "age": "age"}).groups
    assert {name: set(group.trials["age"]) for name, group in groups.items()} == {"30": {30}, "5": {5}}


def test_times_in_seconds_stop_and_the_summary_has_the_median(read, capsys):
    rows = TABLES["dmts"]
    read(rows.assign(choice_ms=1300, encoding_ms=np.where(rows["participant"] == 2, 45, 900)), "dmts")
    assert "a median time of 1,300 ms" in capsys.readouterr().err
    # One person's file may come from another program.
    seconds = rows["choice_ms"].astype(float).mask(rows["participant"] == 2, 1.3)
    with pytest.raises(bench.UsageError, match="If they are in seconds"):
        read(rows.assign(choice_ms=seconds), "dmts")


def test_a_row_of_instructions_is_left_out_and_counted(read, capsys):
    rows = TABLES["dmts"]
    humans = read(pd.concat([pd.DataFrame({"group": ["adults"], "participant": 1}), rows]), "dmts")
    assert "1 row(s) show no pictures" in capsys.readouterr().err
    assert humans.digest == read(rows, "dmts").digest
