"""The code in the manual runs, and its links lead somewhere."""

import re

import pytest

from toys import ROOT, blocks

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_adding_a_model(follow):
    assert {("gabor", "gt"), ("gabor", "oddball"), ("projection", "dmts"), ("most-ink", "gt")} <= follow(
        "docs/adding-a-model.md"
    )
    assert (ROOT / "examples/gabor-model/bench_gabor.py").read_text() in blocks("docs/adding-a-model.md", "python")


def test_adding_a_task(follow):
    assert {("lowlevel", "length"), ("pixels", "colour")} <= follow("docs/adding-a-task.md")
    for name in ("length", "colour"):
        assert (ROOT / f"examples/{name}-task/bench_{name}.py").read_text() in blocks("docs/adding-a-task.md", "python")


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
    assert (done.status, "human_match" in done.out) == (0, True)
