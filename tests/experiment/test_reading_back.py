"""Simulated participants' files, as the page writes them."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import bench
from bench.engine.their_trials import control_trials
from bench.humans import consistency
from toys import Knows


@pytest.fixture
def simulate(export, quick, tmp_path):
    """Exports a task, and gives a function that writes one participant's file."""

    def start(task, *options):
        study, materials = export(task, "--quick", *options), quick(task)
        dealt = materials.task.deal(materials.stimuli, materials.settings)
        controls, count = control_trials(materials, dealt)[0], iter(range(1000))
        (tmp_path / "responses").mkdir(exist_ok=True)

        def write(name, right=lambda trials: True, attends=True, times=lambda trials: 900, file=None, **head):
            number = next(count)
            own = dealt[
                np.array([study["trials"]["main"][at]["id"] for at in study["shares"][number % len(study["shares"])]])
            ]
            parts = [
                {
                    "phase": phase,
                    "trial": trials.ids,
                    "choice": (trials.answers + 1 - good) % trials.positions + 1,
                    "rt_ms": ms,
                }
                for phase, trials, good, ms in (
                    ("control", controls, attends, 700),
                    ("main", own, right(own), times(own)),
                )
            ]
            rows = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
            known = {key: study[key] for key in ("task", "task_version", "stimuli", "protocol")}
            rows = rows.assign(
                participant=name, attempt=f"t{number:04d}", number=rows.index + 1, of=len(rows), **known | head
            )
            path = tmp_path / "responses" / (file or f"{name}.csv")
            rows.reindex(columns=study["columns"]).to_csv(path, index=False, encoding="utf-8-sig")
            return path

        return write

    return start


def values(result, breakdown):
    return {part: measure.value for part, measure in result.breakdowns[breakdown].items()}


def test_who_is_left_out_is_named_with_the_reason_and_costs_nobody_else(simulate, cli, tmp_path):
    write, folder = simulate("colour", "--budget=40"), tmp_path / "responses"
    kept = [write(name) for name in ("ann", "bob", "007", "dee")]
    write("careless", attends=False)
    write("ann", right=lambda _: False, file="ann-again.csv")
    write("elsewhere", task="gt", stimuli="sother")
    kept[0].write_text("Pilot, Tuesday\n\n" + kept[0].read_text(encoding="utf-8-sig"))
    (folder / "bob (1).csv").write_bytes(kept[1].read_bytes())
    for name, end in (("cut", 1000), ("last-digit", -2), ("header-only", 130), ("empty", 0)):
        path = write(name)
        path.write_bytes(path.read_bytes()[:end])
    (folder / "notes.txt").write_text("Dee sneezed.")
    (folder / ".DS_Store").write_text("clutter")
    pd.read_csv(kept[2]).sort_values("trial").to_csv(
        kept[2], sep=";", decimal=",", float_format="%.2f", index=False, encoding="utf-16"
    )
    pd.read_csv(kept[3]).to_excel(folder / "dee.xlsx", index=False)
    kept[3].unlink()
    done = cli("participants", "colour", "responses")
    said = " ".join(done.err.split())
    for line in (
        "careless (careless.csv): failed the control trials, with 0 of 8",
        "ann (ann-again.csv): a duplicate",
        "Merged 1 further copy",
        "cut (cut.csv): unfinished",
        "last-digit (last-digit.csv): unfinished or cut off, with 47 of 48",
        "elsewhere (elsewhere.csv): it is of the task gt",
        *(f"Left out {file}: it is damaged or no" for file in ("header-only.csv", "empty.csv", "notes.txt")),
        "4 participant(s) count, and 8",
    ):
        assert line in said
    assert done.out.count("\n") == 1 + 4 * 40
    assert bench.participants("colour", folder)["correct"].mean() == 1


@pytest.mark.parametrize(
    ("head", "cause"), [({"stimuli": "s123"}, "other stimuli"), ({"task_version": "v7"}, "version 7")]
)
def test_a_file_from_other_stimuli_or_another_version_is_refused_by_name(head, cause, simulate, cli):
    write = simulate("colour", "--budget=20")
    write("ann")
    write("bob", **head)
    done = cli("run", "-m", "pixels", "-t", "colour", "--quick", "--human=responses")
    assert done.status == 2
    assert "bob.csv" in done.err
    assert cause in done.err
    assert "ann" not in done.err


def test_jatos_exports_give_the_result_that_the_folder_gives(simulate, tmp_path):
    write = simulate("colour", "--budget=40")
    texts = [write(f"p{n}", lambda trials, n=n: trials.ids % 7 > n).read_text(encoding="utf-8-sig") for n in range(3)]
    quitter = write('"a, b', file="x.csv")
    cut = quitter.read_text(encoding="utf-8-sig").rpartition('"""a')[0] + '"""a'
    quitter.unlink()
    saved_on_the_way = "".join(texts[1].splitlines(keepends=True)[:20])
    (tmp_path / "jatos.txt").write_text("\n".join([texts[0], cut, saved_on_the_way, *texts[1:]]))
    with zipfile.ZipFile(tmp_path / "jatos.jrzip", "w") as archive:
        archive.writestr("metadata.json", "{}")
        for place, text in enumerate(reversed(texts)):
            archive.writestr(f"study_result_{place}/comp_result_{place}/data.txt", text)
    found = [
        bench.run(Knows(0.5), "colour", quick=True, human=tmp_path / name)[0]
        for name in ("responses", "jatos.txt", "jatos.jrzip")
    ]
    assert found[0] == found[1] == found[2]


def test_each_model_is_set_against_each_group_and_rescoring_equals_a_fresh_run(simulate, cli, tmp_path):
    write = simulate("gt")
    (pixels,) = cli("run", "-m", "pixels", "-t", "gt", "--quick", "--trials", "--json").json()
    credit = pd.read_csv(pixels["file"].replace(".json", ".trials.csv"))["correct"].to_numpy() > 0.5
    for place in range(5):
        write(f"Secret {place}", lambda trials: credit[trials.ids], group="copies", age=30)
    for place in range(5):
        write(
            f"Secret {place}",
            lambda t: t.conditions["class"].to_numpy() != "Topology",
            file=f"{place}.csv",
            group="Kids",
            age=5 + place,
        )
    shown = cli("rescore", "-t", "gt", "--human=responses", "--no-published", "--out=again")
    (again,) = bench.load_results("again")
    (fresh,) = bench.run("pixels", "gt", quick=True, human="responses")
    assert again.key == fresh.key
    assert again.breakdowns == fresh.breakdowns
    assert values(fresh, "error_consistency_by_group") == pytest.approx({"copies": 1, "Kids": 0}, abs=0.1)
    assert values(fresh, "condition_r_by_group")["copies"] > 0.8
    by_concept = values(fresh, "people_accuracy_by_condition")
    assert by_concept["Kids: holes"] == 0
    assert by_concept["Kids: square"] == 1
    assert len(by_concept) == 2 * 43
    assert values(fresh, "ceiling_by_group")["Kids"] == pytest.approx(1)
    assert all(words in shown.out for words in ("your people", "split-half ceiling", "error_consistency"))
    assert not any("Secret" in path.read_text() for path in (tmp_path / "again").rglob("*.*"))
    (other,) = bench.run("pixels", "gt", quick=True, seed=1, human="responses")
    assert "other pictures" in other.breakdowns["error_consistency_by_group"]["Kids"].reason


def test_in_dmts_participants_times_replace_the_published_ones_for_any_subject(simulate, cli):
    write = simulate("dmts")
    slow = pd.Series({f"s{n:02d}": 500 + 900 * (n % 3 == 0) for n in range(1, 69)})
    for place in range(4):
        write(
            f"p{place}",
            times=lambda trials, n=place: np.where(trials.ids % 50 == n, 9e5, slow[trials.conditions["target"]] + n),
        )

    class ErrsWhereTheyAreSlow(bench.Subject):
        def respond(self, trials, stimuli):
            errs = (slow[trials.conditions["target"]].to_numpy() > 500) & (trials.ids % 2 == 0)
            return bench.Responses.from_choices(trials, (trials.answers + errs) % 6)

    bench.run([ErrsWhereTheyAreSlow(), "pixels"], "dmts", quick=True, budget=600, out="results")
    again = {each.model: each for each in bench.rescore("dmts", human="responses", published=False)}
    assert again["ErrsWhereTheyAreSlow"].measures["margin_r"].value > 0.85
    assert (
        again["pixels"].measures == bench.run("pixels", "dmts", quick=True, budget=600, human="responses")[0].measures
    )


@pytest.mark.parametrize("task", ["gt", "oddball"])
def test_a_trajectory_sets_children_beside_the_epochs(task, simulate, cli, install, tmp_path):
    from sweep_plugin import Series

    install(Series())
    write = simulate(task)
    for age in (6, 7, 8):
        write(f"child {age}", lambda trials, age=age: trials.ids % 10 < age, age=age, group="children")
    done = cli("trajectory", "toy@all", "-t", task, "--quick", "--human=responses", "--out=curves")
    assert done.status == 0, done.err
    assert "Beside people, by age" in (tmp_path / "curves/README.md").read_text(), done.err


def test_kappa_is_cohens_and_its_interval_covers_what_a_simulation_was_built_with():
    def simulated(rng, people, trials):
        hard = rng.standard_normal(trials)
        return tuple((hard + rng.standard_normal(shape) < 0.6).astype(float) for shape in (trials, (people, trials)))

    def answers(theirs):
        participant, display = np.indices(theirs.shape).reshape(2, -1)
        return pd.DataFrame({"participant": participant, "display": display, "correct": theirs.ravel()})

    def kappa(own, theirs):
        return consistency.error_consistency(answers(theirs), np.tile(own, len(theirs)), rng)

    rng = np.random.default_rng(0)
    own, theirs = simulated(rng, 3, 60)
    expected = np.mean([cohen_kappa_score(own, each) for each in theirs])
    assert kappa(own, theirs).value == pytest.approx(expected)
    assert consistency.among_people(answers(theirs[:2])).value == pytest.approx(cohen_kappa_score(*theirs[:2]))
    own, theirs = simulated(rng, 1, 400_000)
    true = cohen_kappa_score(own, theirs[0])
    found = [kappa(*simulated(rng, 8, 80)) for _ in range(100)]
    assert sum(each.low <= true <= each.high for each in found) >= 92


def test_a_groups_interval_covers_when_its_people_differ():
    rng = np.random.default_rng(0)

    def covers():
        correct = rng.random((10, 30)) < rng.beta(4, 2, (10, 1))
        found = consistency.accuracy(
            pd.DataFrame({"participant": np.repeat(range(10), 30), "correct": correct.ravel(), "trials": 1})
        )
        return found.low <= 2 / 3 <= found.high

    assert 0.91 <= np.mean([covers() for _ in range(300)]) <= 0.99


def test_nobody_is_lost_to_a_files_suffix_or_to_ids_that_a_spreadsheet_rounded(simulate, cli):
    write = simulate("colour", "--budget=40")
    write("ann", file="ann.csv.download")
    write("bob", file="bob.numbers").write_bytes(b"PK")
    write("1.23457E+11", file="one.csv")
    write("1.23457E+11", file="two.csv")
    said = cli("participants", "colour", "responses").err
    assert "3 participant(s) count" in said
    assert "Left out bob.numbers" in said


def test_displays_that_were_timed_differently_are_not_pooled_in_one_group(simulate, cli):
    write = simulate("colour", "--budget=40")
    write("ann", group="adults", timing="display_ms=600 feedback_ms=1")
    write("bob", group="adults", timing="display_ms=600 feedback_ms=2")
    write("cy", group="children", timing="display_ms=2000")
    assert cli("participants", "colour", "responses").status == 0
    write("dee", group="adults", timing="display_ms=100")
    done = cli("participants", "colour", "responses")
    assert done.status == 2
    assert "dee.csv with display_ms=100" in done.err


def test_each_layer_has_its_own_row_of_error_consistency(simulate, cli):
    simulate("colour", "--budget=40")("ann", right=lambda trials: trials.ids % 3 > 0)
    call = "run -m untrained:test_resnet -t colour --quick --size=32 --layer=all --human=responses"
    table = cli(*call.split()).out.partition("kappa with people")[2]
    assert [f"layer layer{stage}" in table for stage in (1, 2, 3, 4)] == [True] * 4


def test_ids_that_differ_in_case_are_two_people_and_a_negative_id_is_printed_plainly(simulate, cli):
    write = simulate("colour", "--budget=40")
    for place, name in enumerate(("aB3", "Ab3", "-5")):
        write(name, file=f"{place}.csv", group="NA")
    rows = cli("participants", "colour", "responses").out.splitlines()[1:]
    assert {tuple(row.split(",")[:2]) for row in rows} == {("aB3", "NA"), ("Ab3", "NA"), ("-5", "NA")}


def chosen_table(task, tmp_path, count=30):
    """Stores two models, and writes the trials on which just the first is right."""
    results = bench.run(["lowlevel", "pixels"], task, quick=True, out="results")
    table = results.trials()
    right = table.pivot(index="trial", columns="model", values="correct")
    apart = right.index[(right["lowlevel"] == 1) & (right["pixels"] == 0)][::2][:count]
    table[table["trial"].isin(apart)].to_csv(tmp_path / "chosen.csv", index=False)
    return apart


def test_an_experiment_of_chosen_trials_holds_just_those_and_sets_stored_models_on_just_those(simulate, tmp_path):
    apart = chosen_table("gt", tmp_path)
    write = simulate("gt", "--only=chosen.csv")
    for number in range(5):
        write(f"p{number}", right=lambda trials, number=number: (trials.ids + number) % 3 > 0)
    assert set(bench.participants("gt", "responses")["trial"]) == set(apart)
    rescored = {result.model: result for result in bench.rescore("gt", human="responses")}
    assert rescored["lowlevel"].measures["accuracy"].value == 1
    assert rescored["pixels"].measures["accuracy"].value == 0
    fresh = bench.run("lowlevel", "gt", quick=True, human="responses")
    assert fresh[0].key == rescored["lowlevel"].key
    assert fresh[0].measures["accuracy"] == rescored["lowlevel"].measures["accuracy"]
    assert fresh.trials()["trial"].tolist() == sorted(apart)


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ("trial\n3\n99999", [], "has no trial 99999 for people. Its 720 trials have numbers from 0 to 719"),
        ("trial\n2.5", [], "has no trial 2.5"),
        ("task,trial\ngt,3", [], "task is gt, and not colour"),
        ("number\n3", [], "no column called trial"),
        ("trial,option_1\n3,99.png", [], "Give the --seed"),
        ("trial\n3", ["--budget=5"], "Give one of them"),
    ],
)
def test_a_table_of_trials_that_are_not_the_tasks_is_refused(rows, options, cause, export, cli, tmp_path):
    (tmp_path / "chosen.csv").write_text(rows)
    done = cli("experiment", "colour", "--only=chosen.csv", "--out=study", *options)
    assert done.status == 2
    assert cause in " ".join(done.err.split())
    assert not (tmp_path / "study").exists()
