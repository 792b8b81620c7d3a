"""The manual stays short, its reference is that of the code, and the notebook's questions take a few lines."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest

import bench
from toys import ROOT

REFERENCE = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
CELLS = json.loads((ROOT / "docs" / "tour.ipynb").read_bytes())["cells"]
QUESTIONS = ["".join(cell["source"]) for cell in CELLS if "question" in cell["metadata"].get("tags", ())]


def test_the_written_pages_are_short():
    made = {ROOT / "docs" / "reference" / name for name in REFERENCE["pages"]()}
    pages = [page for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")) if page not in made]
    words = {page.name: len(page.read_text(encoding="utf-8").split()) for page in pages}
    assert sum(words.values()) <= 20_000
    assert [name for name, count in words.items() if count > 1_800] == []


def test_the_reference_has_every_public_name():
    listed = {name for names in REFERENCE["PYTHON"].values() for name in names.split()}
    assert set(bench.__all__) - listed == {"Result", "hookimpl"}


def test_the_reference_is_up_to_date():
    for name, text in REFERENCE["pages"]().items():
        assert (ROOT / "docs" / "reference" / name).read_text(encoding="utf-8") == text, name


def answer(number):
    assert len(QUESTIONS[number].splitlines()) <= 10
    exec(QUESTIONS[number], names := {"bench": bench, "np": np, "pd": pd})
    return names


@pytest.mark.live_board
def test_the_trials_that_tell_two_models_apart_are_found_in_ten_lines(cli):
    found = answer(0)
    assert 0 < len(pd.read_csv("chosen.csv")) < 430
    assert found["by_concept"]["equilateral_triangle"] < 0


@pytest.mark.live_board
def test_objective_is_set_against_size_in_ten_lines(cli):
    nets = answer(1)["nets"].set_index("model")
    assert nets.index.is_unique
    assert nets.loc["open_clip:ViT-B-32/openai", "language"]
    assert nets.loc["resnet50.tv_in1k", "log_size"] == pytest.approx(np.log10(25.6e6), abs=0.05)


@pytest.mark.live_board
def test_each_layers_match_with_preschoolers_is_found_in_ten_lines(cli):
    match = answer(2)["match"]
    # A separate computation on all trials gave .73 and .30.
    assert match["all shapes"]["default"] == pytest.approx(0.73, abs=0.08)
    assert match["without two"]["default"] == pytest.approx(0.30, abs=0.12)
