"""The pages on a lab's own tasks and people work as they are written."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

import bench
from bench.api.tables.kind import ABOUT_A_TRIAL
from bench.engine.registry import registry
from toys import ROOT, blocks

FOLDER, OWN_DATA = "docs/task-from-a-folder.md", "docs/your-own-data.md"


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def people_in(folder, toml, table):
    for grey, name in enumerate(("cat", "dog", "car")):
        Image.new("L", (8, 8), grey).save(folder / f"{name}.png")
    (folder / "data").mkdir()
    (folder / "task.toml").write_text(toml)
    (folder / ("data/p1.csv" if "data/" in toml else "trials.csv")).write_text(table)
    return registry().task(str(folder)).settings().reference


def test_a_task_from_a_folder(follow, tmp_path):
    folder = Path(shutil.copytree(ROOT / "examples" / "line-study", tmp_path / "my-study"))
    runpy.run_path(str(folder / "draw.py"), run_name="__main__")
    assert follow(FOLDER) == {("pixels", "my-study"), ("lowlevel", "my-study")}
    assert (folder / "task.toml").read_text() == blocks(FOLDER, "toml")[0]
    assert (folder / "trials.csv").read_text().startswith(blocks(FOLDER, "csv")[0])
    stated = re.search(r"`pixels`\sgets an accuracy of ([\d.]+), and `lowlevel` gets ([\d.]+),", text(FOLDER))
    results = bench.run(["pixels", "lowlevel"], folder)
    assert [result.measures["accuracy"].value for result in results] == pytest.approx(
        list(map(float, stated.groups())), abs=0.005
    )
    by_degrees = [measure.value for measure in results[0].breakdowns["accuracy_by_degrees"].values()]
    assert results[0].people is None
    assert by_degrees[-1] > 0.9
    assert by_degrees[0] < by_degrees[-1]


@pytest.mark.parametrize(("toml", "table"), list(zip(blocks(FOLDER, "toml"), blocks(FOLDER, "csv"), strict=True))[1:])
def test_the_folder_pages_other_files_are_read(toml, table, tmp_path):
    assert people_in(tmp_path, toml, table).count == 2


def test_in_a_same_or_different_study_slow_pairs_are_alike(tmp_path):
    rows = people_in(tmp_path, blocks(FOLDER, "toml")[2], blocks(FOLDER, "csv")[2]).trials
    assert sorted(rows["rating"]) == [-710, -520]


def test_in_a_same_or_different_study_errors_serve_as_ratings(tmp_path):
    line = re.search(r'`(dissimilarity = "correct")`', text(FOLDER))[1]
    table = "image_1,image_2,correct\ncat,dog,0\ncat,car,1\ncat,cat,1"
    rows = people_in(tmp_path, f'paradigm = "similarity"\n[columns]\n{line}', table).trials
    assert sorted(rows["rating"]) == [0, 1]


def test_your_own_data_prints_the_summary_that_it_shows(cli):
    command = shlex.split(blocks(OWN_DATA, "sh")[0].splitlines()[0])
    assert cli("run", "--model=pixels", "--task=oddball", "--quick").status == 0
    done = cli(*(ROOT / word if "/" in word else word for word in command[1:]), "--no-published")
    assert done.status == 0, done.err
    assert blocks(OWN_DATA, "text")[0] in done.err


def test_the_reference_names_the_columns_of_any_table_of_trials():
    assert [name for name in ABOUT_A_TRIAL if f"`{name}`" not in text("docs/reference/tables.md")] == []
