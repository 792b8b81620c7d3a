"""What the first release stored, and the code that its manual showed, still work.

`tests/released` holds files that it wrote. Its code, which trains the nets whose weights cannot be committed, comes
from git.
"""

import io
import json
import os
import re
import shutil
import subprocess
import tarfile
from functools import partial

import pytest
import torch
from safetensors.torch import load_file

import bench
from bench_checkpoints.manifest import read_manifest
from toys import ROOT, command

RELEASE, STORED = "ec0e3c1", ROOT / "tests" / "released"


def holds(read, written):
    """Whether all that was written is there, beside any fields that came later."""
    if isinstance(written, dict):
        return all(holds(read[key], value) for key, value in written.items())
    return read == written


def test_results_open_whole_and_keep_their_keys():
    files = sorted((STORED / "results").rglob("*.json"))
    results = bench.load_results(STORED / "results")
    assert len(results) == len(files) == 5
    for path, result in zip(files, results, strict=True):
        written = json.loads(path.read_text())
        del written["checksum"]
        assert holds(result.model_dump(mode="json"), written)
        assert path.stem == f"{result.task}-{result.key[:12]}"


def test_they_make_a_board_with_every_figure(cli, tmp_path):
    run = cli("leaderboard", "--no-published", "--results", STORED / "results")
    assert (run.status, "warning" in run.err) == (0, False), run.err
    assert "oddball-1.png" in (tmp_path / "leaderboard" / "README.md").read_text(encoding="utf-8")


def test_version_1_of_numerosity_keeps_every_number_but_its_headline_and_cannot_be_rescored():
    (old,) = (r for r in bench.load_results(STORED / "results") if r.task == "numerosity")
    (fresh,) = bench.run("pixels", "numerosity")
    for name in old.measures.keys() - {"number_sense"}:
        assert fresh.measures[name].value == pytest.approx(old.measures[name].value, abs=1e-6), name
    with pytest.raises(bench.BenchError, match="has not seen the bars of version 2"):
        bench.rescore("numerosity", results=STORED / "results", published=False)


@pytest.mark.parametrize("task", ["gt", "dmts", "oddball"])
def test_no_number_has_moved_and_rescoring_gives_what_a_fresh_run_does(task):
    (old,) = (r for r in bench.load_results(STORED / "results") if (r.model, r.task) == ("pixels", task))
    (fresh,) = bench.run("pixels", task)
    rescored = bench.rescore(task, results=STORED / "results", published=False)[0]
    assert rescored.key == fresh.key
    for name in old.measures.keys() - {"human_match"}:
        assert fresh.measures[name].value == pytest.approx(old.measures[name].value, abs=1e-6)
    for name, measure in rescored.measures.items():
        if task == "dmts" and name not in old.measures:
            assert (measure.value, "cannot be had" in measure.reason) == (None, True)
        else:
            assert measure.value == pytest.approx(fresh.measures[name].value, abs=1e-6)
    if task in ("gt", "oddball"):
        assert rescored.replicates == pytest.approx(fresh.replicates, abs=2e-6)


def test_its_run_json_has_no_warm_up():
    recipe = read_manifest(STORED).recipe
    assert [recipe.rate(epoch, 0.1) for epoch in (1, 30, 31)] == pytest.approx([0.01, 0.01, 0.001])


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    parts = ("bench", "plugins", "docs", "examples")
    done = shutil.which("git") and subprocess.run(["git", "archive", RELEASE, *parts], cwd=ROOT, capture_output=True)
    if not done or done.returncode:
        pytest.skip("needs the project's git history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def with_code_of(release):
    roots = [release, *(release / "plugins").iterdir()]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, roots))}


def test_a_training_run_that_it_began_resumes_to_the_weights_that_it_would_have_reached(release, photos, cli, tmp_path):
    def train(out, epochs):
        options = f"--size=32 --batch=8 --lr=0.02 --device=cpu --epochs={epochs}"
        return ["train", "test_resnet", f"--data={photos}", f"--out={out}", *options.split()]

    for out, epochs in (("stopped", 1), ("whole", 2)):
        assert command(*train(out, epochs), cwd=tmp_path, env=with_code_of(release)).returncode == 0
    assert "warmup" not in (tmp_path / "whole" / "run.json").read_text()
    shutil.copy(tmp_path / "whole" / "run.json", tmp_path / "stopped")
    assert "Resuming after epoch 1" in cli(*train("stopped", 2)).err
    torch.testing.assert_close(*(load_file(f"{out}/ep002.safetensors") for out in ("stopped", "whole")), atol=0, rtol=0)
    assert [model.epoch for model in bench.resolve("whole@all")] == [0, 1, 2]


@pytest.mark.usefixtures("cache")
def test_a_relational_net_that_it_trained_is_not_trained_again(release, cli, tmp_path):
    trained = command(
        "train",
        "relnet-simclr",
        "--epochs=1",
        "--steps=1",
        "--views=6",
        "--size=32",
        cwd=tmp_path,
        env=with_code_of(release),
    )
    run = cli("run", "-m", trained.stdout.strip(), "-t", "bars", "--eager")
    assert (run.status, "Training" in trained.stderr, "Training" in run.err) == (0, True, False)


@pytest.mark.parametrize("page", ["adding-a-model.md", "adding-a-task.md", "reading-the-board.md"])
def test_its_manual_and_its_example_plugins_run_unchanged(page, release, follow):
    assert follow(release / "docs" / page)
    example = {"adding-a-model.md": "gabor-model/bench_gabor.py", "adding-a-task.md": "length-task/bench_length.py"}
    if page in example:
        assert (release / "examples" / example[page]).read_text() in (release / "docs" / page).read_text()


@pytest.mark.parametrize("page", ["running.md", "dmts.md"])
def test_the_rest_of_its_manuals_python_runs(page, release, tmp_path, monkeypatch):
    import timm

    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained: create("test_resnet"))
    monkeypatch.setattr(bench, "run", partial(bench.run, quick=True, size=32))
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", (release / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    exec(code, {})
    assert list(tmp_path.rglob("*.json" if page == "running.md" else "shape.png"))
