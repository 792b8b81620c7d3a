"""Who counts, and which of their answers, in files of this release and of earlier ones."""

import json
import shutil
import zipfile

import pandas as pd
import pytest

import bench
from bench.humans.attempts import read_attempts
from bench.humans.exclusions import first_finished, merge_copies
from tablet import RELEASED
from toys import ROOT


@pytest.fixture
def ann(responses):
    return responses()


@pytest.fixture
def counted(tmp_path):
    """Gives the number of answers that count, by participant."""

    def read(path=tmp_path / "responses", **options):
        return bench.participants("colour", path, **options)["participant"].value_counts().to_dict()

    return read


@pytest.mark.parametrize(
    ("task", "file", "name"), [("dmts", "dmts--5-248e5b.csv", "'-5"), ("colour", "colour-collected.csv", "ann")]
)
def test_files_of_release_0_2_0_read_back_whole(task, file, name, export):
    written = pd.read_csv(RELEASED / file, dtype=str).query("participant == @name and phase == 'main'")
    read = bench.participants(task, RELEASED / file)
    assert set(read["participant"]) == {name.lstrip("'")}
    assert set(read["group"]) == set(written["group"])
    for column in ("age", "trial", "rt_ms", *(["sample_ms"] if task == "dmts" else [])):
        assert list(read[column]) == list(written[column].astype(float))
    assert list(read["choice"].astype(str)) == list(written["choice"])


def test_one_export_of_jatos_may_hold_files_of_both_releases(ann, tmp_path, capsys):
    old = (RELEASED / "colour-collected.csv").read_text(encoding="utf-8")
    new = ann.assign(participant="cy", attempt="tz").to_csv(index=False)
    (tmp_path / "jatos.txt").write_text(f"{new}\n{old}", encoding="utf-8")
    assert list(bench.participants("colour", tmp_path / "jatos.txt")["participant"]) == ["ann"] * 4 + ["cy"] * 4
    assert "Left out bob (jatos.txt, part 2): unfinished or cut off, with 3 of 12" in capsys.readouterr().err


def test_answers_that_reached_jatos_twice_or_out_of_order_count_once(ann, tmp_path):
    header, *lines = ann.to_csv(index=False).splitlines(keepends=True)
    (tmp_path / "jatos.txt").write_text("".join([header, *lines[:5], header, *lines[:2], *lines[5:], lines[7]]))
    assert list(bench.participants("colour", tmp_path / "jatos.txt")["trial"]) == list(ann["trial"][2::3].astype(int))


def test_trials_that_someone_answered_before_starting_afresh_are_left_out(ann, tmp_path, capsys):
    ann[:6].assign(attempt="ta").to_csv(tmp_path / "responses/first.csv", index=False)
    ann.to_csv(tmp_path / "responses/second.csv", index=False)
    assert list(bench.participants("colour", tmp_path / "responses")["trial"]) == list(ann["trial"][8::3].astype(int))
    assert "ann (second.csv): 2 of 4 trials had been seen before" in capsys.readouterr().err


def test_someone_without_a_usable_answer_is_named(ann, tmp_path, capsys):
    ann.assign(rt_ms=200).to_csv(tmp_path / "responses/ann.csv", index=False)
    ann.assign(participant="bob", attempt="tb", rt_ms=199).to_csv(tmp_path / "responses/bob.csv", index=False)
    assert list(bench.participants("colour", tmp_path / "responses")["participant"]) == ["ann"] * 4
    assert "Left out bob (bob.csv): every answer came in under 200 ms" in capsys.readouterr().err


def test_files_of_the_release_with_a_list_of_sessions_read_back_whole(export, capsys):
    written = pd.read_csv(RELEASED / "with-session-list/colour-collected.csv", dtype=str)
    written = written.query("participant == 'ann' and phase == 'main'").sort_values("age", kind="stable")
    read = bench.participants("colour", RELEASED / "with-session-list")
    assert list(read["participant"]) == ["ann (age 6)"] * 4 + ["ann (age 9)"] * 4
    for column in ("age", "trial", "choice", "rt_ms"):
        assert list(map(float, read[column])) == list(map(float, written[column]))
    assert "2 participant(s) count, and 1 file(s)" in capsys.readouterr().err


def test_a_childs_file_and_the_file_of_all_are_merged_in_one_line(responses, counted, tmp_path, capsys):
    files = [responses(f"{name}.csv", participant=name, attempt=f"t{name}") for name in ("ann", "bob")]
    responses("ann-unfinished.csv", rows=5, attempt="tann")
    pd.concat(files).to_csv(tmp_path / "responses/collected.csv", index=False)
    assert counted() == {"ann": 4, "bob": 4}
    merged, total = capsys.readouterr().err.splitlines()
    assert merged.startswith("Merged 3 further")
    assert total.startswith("2 participant(s) count, and 0")


@pytest.mark.parametrize(("column", "value"), [("group", "adults"), ("age", 30), ("choice", 1)])
def test_copies_of_which_only_one_was_corrected_stop_the_command(column, value, responses, counted):
    responses("ann.csv", **{column: value})
    responses("collected.csv")
    with pytest.raises(bench.UsageError, match=r"ann\.csv and collected\.csv hold the same session"):
        counted()


def test_an_interrupted_catch_trial_is_not_held_against_anyone(responses, ann, counted):
    missed = ann.index.isin([0, 1, 3])
    wrong = ann["choice"].mask(missed, ann["choice"].astype(int) % 4 + 1)
    responses("ann.csv", choice=wrong, interrupted=missed.astype(int))
    responses("bob.csv", choice=wrong, participant="bob", attempt="tb")
    responses("cy.csv", interrupted=(ann["phase"] == "control").astype(int), participant="cy", attempt="tc")
    assert counted() == {"ann": 4}


def test_an_earlier_releases_answer_to_a_sample_that_was_tapped_away_is_left_out(export, tmp_path):
    table = pd.read_csv(RELEASED / "dmts--5-248e5b.csv", dtype=str)
    table.assign(sample_ms=table["sample_ms"].mask(table["number"] == "2", "5")).to_csv("tapped.csv", index=False)
    assert list(bench.participants("dmts", "tapped.csv")["trial"]) == list(
        table.query("phase == 'main'")["trial"][1:].astype(int)
    )


@pytest.fixture
def archive(responses, tmp_path):
    """An archive from JATOS, whose files have no column that tells how each run was started."""
    runs = [
        ("real", "GeneralMultiple", 101, {"PROLIFIC_PID": "real"}),
        ("p0000000001", "Jatos", 1, {}),
        ("p0000000002", "GeneralMultiple", 102, {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}),
        ("p0000000003", "PersonalMultiple", 103, {}),
        ("p0000000004", "PersonalMultiple", 103, {}),
        ("named", "PersonalMultiple", 103, {"participant": "named"}),
    ]
    results = []
    with zipfile.ZipFile(tmp_path / "results.jrzip", "w") as file:
        for number, (name, kind, worker, query) in enumerate(runs):
            table = responses(participant=name, attempt=f"t{number}").drop(columns=["pilot", "interrupted"])
            file.writestr(f"study_result_{number}/comp-result_{number}/data.txt", table.to_csv(index=False))
            results.append({"id": number, "workerType": kind, "workerId": worker})
            results[-1] |= {"urlQueryParameters": query} if query else {}
        file.writestr("metadata.json", json.dumps({"data": [{"studyResults": results}]}))
    return tmp_path / "results.jrzip"


def test_in_an_archive_pilots_do_not_count_and_a_personal_link_counts_once(archive, counted, tmp_path, capsys):
    assert set(counted(archive)) == {"real", "worker-103", "named"}
    said = capsys.readouterr().err
    assert said.count("a pilot run") == 2
    assert said.count("a duplicate") == 1
    shutil.unpack_archive(archive, tmp_path / "responses/unpacked", "zip")
    assert counted() == counted(archive)


def test_of_the_three_finished_runs_in_the_case_with_pilots_one_counts():
    if not (case := ROOT.parent / "shared/cases/jatos-pilots.zip").exists():
        pytest.skip("the cases are not on this machine")
    attempts = merge_copies(read_attempts(case)[0])
    assert [one.participant for one in first_finished(attempts, []) if not one.is_pilot] == ["aaa1"]


@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        ({"participant": "real"}, {"real"}),
        ({"participant!": ["real", "named"]}, {"worker-103"}),
        ({"participant": ["real", "named"], "participant!": "real"}, {"named"}),
        ({"pilot": 1}, {"p0000000001", "p0000000002"}),
        ({"group": "Children", "age": 6.5}, {"real", "worker-103", "named"}),
    ],
)
def test_keep_chooses_among_participants(keep, expected, archive, counted):
    assert set(counted(archive, keep=keep)) == expected


def test_anyone_can_be_left_out_of_a_run_by_id_and_a_slip_is_refused(archive, cli):
    def run(*options):
        return cli("run", "-m", "pixels", "-t", "colour", "--quick", f"--human={archive}", *options)

    assert "children: 2 participant(s)" in run("--keep=participant!=real").err
    assert "Did you mean real?" in run("--keep=participant!=Real").err
    assert "and not 'phase'" in run("--keep=phase=main").err
    assert "layout is fixed" in run("--ignore=age").err


def test_a_second_export_keeps_texts_of_release_0_2_0_and_prints_the_lines_to_add(export, cli, tmp_path):
    export("colour", "--budget=4")
    texts = shutil.copy(RELEASED / "texts.js", tmp_path / "study/texts.js")
    done = cli("experiment", "colour", "--budget=4", "--out=study")
    assert texts.read_bytes() == (RELEASED / "texts.js").read_bytes()
    assert f"lacks {len(done.out.splitlines())} sentence(s)" in done.err
    assert '  stop: "Stop",\n' in done.out
    assert "agree" not in done.out
    texts.write_text(texts.read_text().replace("const TEXTS = {\n", "const TEXTS = {\n" + done.out))
    assert "lacks" not in cli("experiment", "colour", "--budget=4", "--out=study").err
