"""What a number depends on, and only that, makes it stale."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import bench
from bench.api.files import cache_dir
from bench.store.freshness import task_key
from toys import ROOT, Bars, command

pytestmark = pytest.mark.usefixtures("cache")


class Counted(Bars):
    self_contained = True
    drawn = scored = 0

    def stimuli(self, settings):
        Counted.drawn += 1
        return super().stimuli(settings)

    def score(self, subject, stimuli, settings):
        Counted.scored += 1
        return super().score(subject, stimuli, settings)


class FromFiles(Counted):
    """It opens a lab's pictures and a table, and does not say again that it is self-contained."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def stimuli(self, settings):
        paths = sorted(self.folder.glob("*.png"))
        return bench.Stimuli.from_images({"length": range(len(paths))}, map(Image.open, paths))

    def score(self, subject, stimuli, settings):
        score = super().score(subject, stimuli, settings)
        return bench.Score({**score.measures, "hit": bench.Measure(float((self.folder / "hit.txt").read_text()))})


def test_a_task_that_reads_a_labs_files_follows_them_without_force(tmp_path):
    def run(images, hit):
        for place, image in enumerate(images):
            image.save(tmp_path / f"{place:02}.png")
        (tmp_path / "hit.txt").write_text(hit)
        return bench.run("pixels", FromFiles(tmp_path), out=tmp_path / "results")[0]

    images = list(Bars().stimuli(Bars().settings()).images())
    assert run(images, "0.5").headline.value > 0.8
    assert run(images, "0.25").measures["hit"].value == 0.25
    assert run(images[:1] + images[:0:-1], "0.25").headline.value < 0
    assert not list(cache_dir("stimuli").glob("*.zip"))


def test_a_self_contained_task_is_drawn_and_measured_once_whatever_else_is_installed(tmp_path, monkeypatch):
    monkeypatch.setattr(Counted, "drawn", 0)
    monkeypatch.setattr(Counted, "scored", 0)
    for release in ("1.0", "2.0"):
        (tmp_path / release / f"unrelated-{release}.dist-info").mkdir(parents=True)
        monkeypatch.syspath_prepend(tmp_path / release)
        bench.run("pixels", Counted(), out=tmp_path / "results")
    assert Counted.drawn == 1
    assert Counted.scored == 1
    monkeypatch.setattr("bench.store.freshness._versions", lambda *_: ["a new release of Pillow"])
    bench.run("pixels", Counted(), out=tmp_path / "results")
    assert Counted.drawn == 2
    assert Counted.scored == 2


def test_a_task_that_holds_an_array_is_never_taken_to_be_unchanged():
    task = Counted()
    assert task_key(task) is not None
    task.angles = np.arange(2000)
    assert task_key(task) is None


def test_changed_code_for_kappa_measures_again_and_neither_draws_nor_embeds_again(tmp_path, site):
    shutil.copytree(ROOT / "bench", tmp_path / "bench")
    env = site("bars", "from sweep_plugin import *")

    def inputs_after_a_change_to(file):
        with (tmp_path / "bench" / file).open("a") as source:
            source.write("\nCHANGED = 1\n")
        run = command("run", "-m", "pixels", "-t", "bars", "--json", cwd=tmp_path, env=env)
        return json.loads(run.stdout)[0]["provenance"]["inputs"]

    first = inputs_after_a_change_to("report/text.py")
    cached = {path for section in ("stimuli", "embeddings") for path in cache_dir(section).rglob("*.*")}
    assert inputs_after_a_change_to("report/text.py") == first
    assert inputs_after_a_change_to("engine/consistency.py") != first
    assert {path for section in ("stimuli", "embeddings") for path in cache_dir(section).rglob("*.*")} == cached


@pytest.mark.parametrize("command", [["run", "-m", "pixels", "--force"], ["run", "-m", "pixels"]])
def test_a_newer_releases_result_is_never_overwritten(cli, tmp_path, command):
    cli("run", "-m", "pixels", "-t", "bars")
    (path,) = (tmp_path / "results").rglob("*.json")
    path.write_text(newer := path.read_text().replace('"format": 3', '"format": 4'))
    again = cli(*command, "-t", "bars")
    assert "newer MathSense Bench" in " ".join((again.out + again.err).split())
    assert path.read_text() == newer
