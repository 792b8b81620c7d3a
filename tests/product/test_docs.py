"""The code in the manual runs, and its links lead somewhere."""

import re
import runpy

import pandas as pd
import pytest

import bench
from bench.engine.registry import registry
from toys import ROOT, blocks

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def _text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_adding_a_model(follow):
    assert {("gabor", "gt"), ("gabor", "oddball"), ("projection", "dmts"), ("most-ink", "gt")} <= follow(
        "docs/adding-a-model.md"
    )
    assert (ROOT / "examples/gabor-model/bench_gabor.py").read_text() in blocks("docs/adding-a-model.md", "python")


def test_adding_a_task(follow, install, monkeypatch):
    install(*runpy.run_path(str(ROOT / "examples/length-task/bench_length.py"))["bench_tasks"](), name="length")
    monkeypatch.syspath_prepend(ROOT / "examples" / "colour-task")
    assert {("lowlevel", "length"), ("pixels", "colour")} <= follow("docs/adding-a-task.md")
    assert (ROOT / "examples/colour-task/bench_colour.py").read_text() in blocks("docs/adding-a-task.md", "python")


def test_a_coded_task_ships_its_people_and_takes_a_labs(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "colour-task")
    (code,) = (block for block in blocks("docs/adding-a-task.md", "python") if "HumanData" in block)
    (tmp_path / "colour_match.py").write_text(code, encoding="utf-8")
    counts = pd.DataFrame({"group": "adults", "step": [10, 20, 40, 80, 160], "trials": 100})
    counts.assign(correct=[30, 40, 60, 80, 90]).to_csv(tmp_path / "people.csv", index=False)
    counts.assign(correct=[90, 80, 60, 40, 30]).to_csv(tmp_path / "lab.csv", index=False)
    task = runpy.run_path(str(tmp_path / "colour_match.py"))["ColourMatch"]()
    model = "untrained:test_resnet"
    (shipped,), (lab,) = bench.run(model, task), bench.run(model, task, human=tmp_path / "lab.csv")
    assert shipped.measures["condition_r"].value > 0 > lab.measures["condition_r"].value


@pytest.mark.parametrize("task", ["gt", "numerosity", "dmts", "oddball", "comparison", "triangles"])
def test_a_tasks_page_names_its_measures_and_the_columns_of_its_people(task):
    page = _text(f"docs/{task}.md")
    section = page.split("## Your own people\n")[1].split("\n## ")[0]
    section = section.replace("`choice1` to `choice6`", " ".join(f"`choice{place}`" for place in range(1, 7)))
    columns = {name for kind in registry().task(task).human_tables() for name in (*kind.required, *kind.optional)}
    columns.discard("trials")  # Any table may hold counts, as the reference of tables says.
    assert [name for name in columns if f"`{name}`" not in section] == []
    assert [name for name in registry().task(task).measures if f"`{name}`" not in page] == []


def test_reading_the_board(follow, tmp_path):
    assert ("pixels", "dmts") in follow("docs/reading-the-board.md")
    assert (tmp_path / "leaderboard" / "index.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert heading in {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_ci_runs_the_readmes_test_command():
    (command,) = (line for block in blocks("README.md", "sh") for line in block.splitlines() if "pytest" in line)
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()


def test_the_readmes_first_command_needs_no_network(cli, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("it went online"))
    done = cli(*blocks("README.md", "sh")[0].splitlines()[-1].split()[1:])
    assert done.status == 0
    assert "human_match" in done.out
