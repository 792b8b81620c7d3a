"""Schools test on iPads, where every browser has Safari's engine."""

import re

import pandas as pd
import pytest

import bench
from tablet import edit
from webkit import WebKitTab, launched, watch


@pytest.fixture(scope="module")
def webkit(tmp_path_factory):
    yield from launched(tmp_path_factory.mktemp("webkit"))


@pytest.fixture
def tab(webkit, jspsych, home, tmp_path):
    edit(tmp_path / "study/settings.js", between_trials_ms=20, feedback_ms=40)
    watch(tmp_path / "study/index.html")
    return WebKitTab(webkit)


def test_a_whole_session_with_a_reload_halfway_is_read_back(tab, answers, home, tmp_path):
    answers.give(tab.open(f"{home}?participant=ann&age=6&group=children"), 6, ms=220)
    assert re.search(r"(?s)Welcome back.*ann.*6.*children", tab.reload().text)
    assert answers.give(tab, ms=220).text.startswith("That was all")
    path = tab.save("Save the file again", tmp_path)
    assert list(pd.read_csv(path)["seen_before"]) == [0] * 6 + [1] + [0] * 5
    assert list(bench.participants("colour", path)["correct"]) == [1] * 4


def test_the_list_stops_a_session_saves_all_and_goes_on_with_one(tab, answers, home, tmp_path):
    answers.give(tab.open(f"{home}?participant=ann"), 2, ms=220)
    answers.give(tab.open(f"{home}?participant=bob"), 1, ms=220)
    assert tab.hold_corner().confirm().save("Stop", tmp_path, row="bob").name.endswith("-unfinished.csv")
    assert re.search(r"(?s)bob.*1 / 12 · stopped.*ann.*2 / 12 · unfinished", tab.text)
    assert list(pd.read_csv(tab.save("Save all in one file", tmp_path))["participant"]) == [
        "bob",
        "participant",
        "ann",
        "ann",
    ]
    assert re.search(r"(?s)Welcome back.*ann", tab.press("Go on", row="ann").text)
