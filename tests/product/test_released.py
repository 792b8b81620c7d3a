"""What earlier releases stored, and the code that their manuals showed, still work.

`tests/released` holds files that those releases wrote, and the code of their manuals. Weights cannot be committed, so
a training run is held by all its other files.
"""

import json
import shutil
from functools import partial

import pandas as pd
import pytest
import torch

import bench
from bench.api.files import cache_dir
from bench.store.results import result_files
from bench_checkpoints.manifest import read_manifest
from toys import ROOT, blocks

STORED = ROOT / "tests" / "released"
RELEASES = ("0.1.0", "0.2.0")


def holds(read, written):
    """Whether all that was written is there, beside any fields that came later."""
    if isinstance(written, dict):
        return all(holds(read[key], value) for key, value in written.items())
    return read == written


@pytest.mark.parametrize("format", [1, 2])
def test_results_open_whole_and_keep_their_keys(format):
    files = sorted((STORED / f"format-{format}").rglob("*.json"))
    results = bench.load_results(STORED / f"format-{format}")
    assert len(results) == len(files) == 5
    for path, result in zip(files, results, strict=True):
        written = json.loads(path.read_text())
        del written["checksum"]
        assert written["format"] == format
        assert holds(result.model_dump(mode="json"), written)
        assert path.stem == f"{result.task}-{result.key[:12]}"


@pytest.mark.parametrize("format", [1, 2])
def test_they_make_a_board_with_every_figure(format, cli, tmp_path):
    run = cli("leaderboard", "--no-published", "--results", STORED / f"format-{format}")
    assert run.status == 0, run.err
    assert "warning" not in run.err
    assert "oddball-1.png" in (tmp_path / "leaderboard" / "index.html").read_text(encoding="utf-8")


def test_the_groups_of_format_2_get_their_records():
    (old,) = (result for result in bench.load_results(STORED / "format-2") if result.protocol.human)
    assert old.people.matches == old.breakdowns["shared_r_by_group"]
    assert old.people.groups["children"].participants == 4
    assert old.people.breakdowns() == {name: parts for name, parts in old.breakdowns.items() if "_by_group" in name}


def test_results_of_format_2_pass_verify(cli):
    assert "3 result(s) passed, and 0" in cli("verify", next((STORED / "format-2").glob("lowlevel-*"))).out


def test_rescoring_format_2_against_its_own_table_moves_no_match_and_wins_over_the_old_result(tmp_path):
    shutil.copytree(STORED / "format-2", tmp_path, dirs_exist_ok=True)
    (old,) = (result for result in bench.load_results(tmp_path) if result.protocol.human)
    table = STORED / "simulated-people.csv"
    again = bench.rescore("oddball", human=table, results=tmp_path, out=tmp_path, published=False)
    (new,) = (result for result in again if result.model == "pixels")
    assert new.headline.value == pytest.approx(old.headline.value)
    # Without `deviant`, the interval now comes from the resamples that `bench compare` uses, as the changelog says.
    assert new.headline.low == pytest.approx(old.headline.low, abs=0.002)
    for group, match in old.people.matches.items():
        assert new.people.matches[group].value == pytest.approx(match.value)
    for path, result in result_files(tmp_path)[0].items():
        if not result.protocol.human:
            path.unlink()
    assert bench.compare("pixels", "pixels", "oddball", results=tmp_path)[0].reference == "adults"


@pytest.mark.parametrize("task", ["gt", "numerosity", "dmts", "oddball"])
def test_no_number_of_format_1_has_moved_and_measuring_it_again_takes_the_model(task):
    (old,) = (r for r in bench.load_results(STORED / "format-1") if (r.model, r.task) == ("pixels", task))
    (fresh,) = bench.run("pixels", task)
    for name in old.measures.keys() - {"human_match", "number_sense"}:
        assert fresh.measures[name].value == pytest.approx(old.measures[name].value, abs=1e-6), name
    with pytest.raises(bench.BenchError, match="Run the model again"):
        bench.rescore(task, results=STORED / "format-1", published=False)


def test_its_run_json_has_no_warm_up():
    recipe = read_manifest(STORED / "training" / "long").recipe
    assert [recipe.rate(epoch, 0.1) for epoch in (1, 30, 31)] == pytest.approx([0.01, 0.01, 0.001])


def test_a_training_run_that_it_began_resumes_to_the_losses_that_it_reached(photos, cli, tmp_path):
    def train(epochs):
        options = f"--size=32 --batch=8 --lr=0.02 --device=cpu --epochs={epochs}"
        return cli("train", "test_resnet", f"--data={photos}", "--out=run", *options.split())

    released = STORED / "training" / "short"
    assert train(1).status == 0
    state = torch.load("run/resume.pt")
    layout = {"parts": sorted(state), "optimiser": sorted(state["optimiser"]), "log": sorted(state["log"][-1])}
    assert layout == json.loads((released / "resume-layout.json").read_text())
    # The photos' hash depends on the platform's JPEG library.
    manifest, photos_hash = (released / "run.json").read_text(), read_manifest(tmp_path / "run").recipe.data
    (tmp_path / "run" / "run.json").write_text(manifest.replace(read_manifest(released).recipe.data, photos_hash))
    assert "Resuming after epoch 1" in train(2).err
    losses = [pd.read_csv(folder / "log.csv")["train_loss"][1:].tolist() for folder in (tmp_path / "run", released)]
    assert losses[0] == pytest.approx(losses[1], abs=0.005)  # Another processor's rounding grows to about .002.
    assert [model.epoch for model in bench.resolve("run@all")] == [0, 1, 2]


@pytest.mark.usefixtures("cache")
def test_a_relational_net_that_it_trained_is_not_trained_again(cli):
    (released,) = (STORED / "training").glob("relnet-*")
    spec = cli("train", "relnet-simclr", "--epochs=1", "--steps=1", "--views=6", "--size=32").out.strip()
    record, old = cache_dir("trained") / released.name / "run.json", json.loads((released / "run.json").read_text())
    for check, todays in zip(old["history"], json.loads(record.read_text())["history"], strict=True):
        check["sha256"] = todays["sha256"]
    record.write_text(json.dumps(old))
    run = cli("run", "-m", spec, "-t", "bars", "--eager")
    assert run.status == 0, run.err
    assert "Training" not in run.err


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    ("page", "scored"),
    [
        ("adding-a-model", ("gabor", "gt")),
        ("adding-a-task", ("lowlevel", "length")),
        ("reading-the-board", ("pixels", "dmts")),
    ],
)
def test_its_manual_and_its_example_plugins_run_unchanged(release, page, scored, follow):
    assert scored in follow(STORED / "manual" / f"{release}-{page}.md")


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(("page", "written"), [("running", "*.json"), ("dmts", "shape.png")])
def test_the_rest_of_its_manuals_python_runs(release, page, written, tmp_path, monkeypatch):
    import timm

    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained: create("test_resnet"))
    monkeypatch.setattr(bench, "run", partial(bench.run, quick=True, size=32))
    monkeypatch.chdir(tmp_path)
    (code,) = blocks(STORED / "manual" / f"{release}-{page}.md", "python")
    exec(code, {})
    assert list(tmp_path.rglob(written))


def test_a_plugin_with_the_optional_methods_of_0_2_0_reads_its_own_table_and_rescores(tmp_path):
    from bench.api.tables import read_table
    from toys import Bars

    class Old(Bars):
        def read_human(self, path):
            return pd.DataFrame({"bias": read_table(path, ["bias"]).numbers("bias")})

        def rescore(self, stored, settings):
            score = stored.as_score()
            return bench.Score({**score.measures, "hit": bench.Measure(settings.human["bias"].sum())})

    (tmp_path / "h.csv").write_text("Bias;Note\n0,25;x\n")
    bench.run("pixels", Old(), out=tmp_path / "r")
    (again,) = bench.rescore(Old(), human=tmp_path / "h.csv", results=tmp_path / "r", published=False)
    assert again.measures["hit"].value == 0.25
