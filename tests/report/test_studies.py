"""The pages of the two studies say what the published results and the studies' tables do."""

import re
import shlex

import pandas as pd
import pytest

import bench
import development
import relational_tables
from bench.engine.registry import registry
from bench.report.course import Course
from bench.report.trajectory import Shown, write_trajectory
from bench.store.recipes import seed_of
from development_taught import ALL, CONTRAST, NAMED, taught_changes
from fakes import result
from relational_findings import findings
from toys import PUBLISHED, ROOT, blocks

pytestmark = pytest.mark.live_board
SERIES = (development.SMALL, development.LARGE)


def published(name):
    results = (result for folder in PUBLISHED.glob(f"{name}-*") for result in bench.load_results(folder))
    return [result for result in results if result.task in development.TASKS and not result.protocol.style]


def page(name):
    return (ROOT / "studies" / f"{name}.md").read_text(encoding="utf-8")


def printed(value, digits=2):
    return re.sub(r"^(-?)0\.", r"\1.", f"{round(value, digits) + 0.0:.{digits}f}")


def bracketed(value, low, high, digits=2):
    return "{} [{}, {}]".format(*(printed(number, digits) for number in (value, low, high)))


def cells(first, last, row):
    change = bracketed(row.change, row.change_low, row.change_high)
    return f"{printed(first)} → {printed(last)} | " + (
        f"**{change}**" if row.verdict != "no reliable change" else change
    )


def table_rows(text):
    return re.findall(r"(?m)^\| ([^|]+) \| (\S+ → .*) \|$", text)


def taught_section():
    return next(section for section in page("development").split("\n## ") if section.startswith("Does geometry grow"))


def output_cells(folder, measure, part):
    which = f"task in ('gt', 'numerosity') and measure == {measure!r} and part == {part!r}"
    curve, fit = (pd.read_csv(folder / name).fillna({"part": ""}).query(which) for name in ("curves.csv", "fits.csv"))
    return cells(curve["value"].iloc[0], curve["value"].iloc[-1], fit.iloc[0])


def layer_cells(folder, layer):
    row = pd.read_csv(folder / "layers.csv").set_index(["task", "layer"]).loc["numerosity", layer]
    return cells(row["first"], row["last"], row)


def test_the_study_of_development_gives_the_changes_and_verdicts_that_bench_trajectory_does(tmp_path, monkeypatch):
    monkeypatch.setattr("bench.report.trajectory.png", lambda _: b"")  # Drawing takes most of the time.
    tasks, baselines = [registry().task(task) for task in development.TASKS], published("lowlevel")
    for name in SERIES:
        write_trajectory(Course(name, published(name)), tasks, tmp_path / name, Shown(known=baselines))
        for table in ("curves.csv", "layers.csv"):
            made, kept = (pd.read_csv(folder / name / table) for folder in (tmp_path, development.TABLES))
            kept = kept[kept["task"].isin(made["task"])].reset_index(drop=True)
            pd.testing.assert_frame_equal(made, kept, atol=1e-4)
    rows = table_rows(page("development").replace(taught_section(), ""))
    assert len(rows) == 19
    for label, said in rows:
        code = re.search(r"`(\w+)`", label)
        if re.fullmatch(r"`(act|layer)\d`|best layer", label):
            expected = [layer_cells(tmp_path / name, label.strip("`")) for name in SERIES]
        else:
            curve = (code[1], "") if code else ("accuracy_by_class", label.capitalize())
            expected = [output_cells(tmp_path / name, *curve) for name in SERIES]
        assert said == " | ".join(expected), label
    # The page says in words that nothing else moves.
    moved = pd.concat(pd.read_csv(development.TABLES / name / "layers.csv") for name in SERIES)
    moved = moved.query("task != 'numerosity' and verdict != 'no reliable change'")
    assert moved[["series", "task", "layer"]].to_numpy().tolist() == [
        [development.LARGE, *where] for where in (("gt", "layer3"), ("triangles", "act1"), ("triangles", "layer2"))
    ]


def test_the_study_of_development_gives_the_changes_in_taught_accuracy_that_the_published_results_do(tmp_path):
    development.taught(tmp_path)
    tables = [pd.read_csv(tmp_path / name / "taught.csv") for name in SERIES]
    for name, made in zip(SERIES, tables, strict=True):
        pd.testing.assert_frame_equal(made, pd.read_csv(development.TABLES / name / "taught.csv"), atol=1e-4)
    joint = {"joint_low": "change_low", "joint_high": "change_high", "joint_verdict": "verdict"}
    rows = table_rows(taught_section())
    assert len(rows) == 13
    for label, said in rows:
        where = (label.strip("`"), ALL) if label.startswith("`") else ("layer4", label.capitalize())
        found = [table.set_index(["layer", "part"]).loc[where] for table in tables]
        if label.startswith("`"):
            found = [row.drop(list(joint.values())).rename(joint) for row in found]
        assert said == " | ".join(cells(row["first"], row["last"], row) for row in found), label
    # The page says in words that only this class holds among all 35, and the paper's contrast nowhere.
    both = pd.concat(tables).query("part != @ALL")
    assert both.query("joint_verdict == 'rises'")["part"].tolist() == ["Chiral figures"]
    assert set(both[both["part"] == CONTRAST]["verdict"]) == {"no reliable change"}


def test_the_papers_contrast_is_the_mean_gain_of_its_classes_less_that_of_the_others():
    def checkpoint(epoch, layer):
        values = dict.fromkeys(NAMED, 0.3 + 0.2 * epoch) | dict.fromkeys("abc", 0.3 + 0.05 * epoch)
        by_class = {name: bench.Measure(value, value - 0.098, value + 0.098) for name, value in values.items()}
        scores = {"measures": {"taught_accuracy": by_class["a"]}, "breakdowns": {"taught_accuracy_by_class": by_class}}
        return result(f"net@ep{epoch}", "gt", 0.1, setup={"layer": layer}, series="net", epoch=epoch, **scores)

    course = Course("net", [checkpoint(epoch, layer) for epoch in (0, 1) for layer in (None, "inner")])
    (row,) = (row for row in taught_changes(course) if row["part"] == CONTRAST)
    assert row["change"] == pytest.approx(0.15)
    # Each class changes with a variance of twice 0.05², and the means are of four and of three.
    assert row["change_high"] - 0.15 == pytest.approx(1.96 * (0.005 / 4 + 0.005 / 3) ** 0.5, abs=1e-4)


def test_every_interval_of_the_relational_study_is_one_that_its_script_gives():
    measures = [measure for _, _, measure in findings(relational_tables.read()) if measure.low is not None]
    summary = pd.read_csv(relational_tables.TABLES / "summary.csv")
    assert [m.low for m in measures] == pytest.approx(summary["low"].dropna().tolist(), rel=1e-4, abs=1e-9)
    # A sentence may give a difference the other way round.
    both_ways = [ends for m in measures for ends in ((m.value, m.low, m.high), (-m.value, -m.high, -m.low))]
    given = {bracketed(*ends, digits) for ends in both_ways for digits in (2, 3)}
    said = set(re.findall(r"-?[\d.]+ \[[-\d., ]+\]", page("relational")))
    assert len(said) > 50
    assert said - given == set()


def test_the_relational_studys_controls_are_of_the_nets_that_are_published():
    last = relational_tables.read().training.groupby(["net", "seed"])["validation_accuracy"].last()
    specs = {net: (net, "dmts") for net in relational_tables.MATCH_NETS}
    specs |= {net: (spec, "oddball") for net, spec in relational_tables.ODDBALL_NETS.items()}
    on_the_board = {
        (net, seed_of(run)): run.subject.validation_accuracy
        for net, (spec, task) in specs.items()
        for run in relational_tables.published(spec, task).values()
    }
    assert on_the_board == pytest.approx(last.to_dict())


@pytest.mark.parametrize("study", ["development", "relational"])
def test_a_studys_first_example_runs(study, cli):
    done = cli(*shlex.split(blocks(f"studies/{study}.md", "sh")[0])[1:])
    assert done.status == 0, done.err
