import os
import subprocess
import sys

import pandas as pd
import pytest
import torch
from filelock import FileLock
from PIL import Image
from safetensors.torch import load_file

import bench
import development
from bench_checkpoints.training import folder as run_folder
from bench_checkpoints.training.photos import shuffled_batches
from toys import BENCH, wait_for


@pytest.fixture
def train(photos):
    """The arguments of a tiny run."""

    def arguments(out, *more, epochs=4):
        options = {"--size": 32, "--batch": 8, "--lr": 0.02, "--lr-step": 2, "--device": "cpu", "--epochs": epochs}
        given = [f"{name}={value}" for name, value in options.items() if name not in more]
        return ["train", "test_resnet", "--data", str(photos), "--out", str(out), *given, *more]

    return arguments


def same_weights(one, other, epoch):
    torch.testing.assert_close(*(load_file(run / f"ep{epoch:03}.safetensors") for run in (one, other)), rtol=0, atol=0)


def test_runs_are_seeds_of_one_recipe_only_if_their_settings_agree(train, cli):
    def add(name, *options, epochs=1):
        assert cli(*train(name, "--name", name, "--recipe", "mine", *options, epochs=epochs)).status == 0
        assert cli("run", "-m", f"./{name}@ep1", "-m", "pixels", "-t", "bars").status == 0
        return cli("compare", "mine", "pixels", "-t", "bars")

    add("first")
    assert "2 runs" in add("longer", "--seed", "1", epochs=2).out
    refused = add("slower", "--seed", "2", "--lr", "0.001")
    assert refused.status == 2
    assert "slower@ep1 with batch=8, lr=0.001" in " ".join(refused.err.split())


def test_a_run_learns_logs_and_becomes_a_series_with_a_trajectory(train, cli, tmp_path):
    run = cli(*train("run", "--save", "1,2,4", "--lr-step", "4", epochs=6))
    assert run.status == 0, run.err
    assert run.err.startswith("This run needs 0.0")
    log = pd.read_csv("run/log.csv")
    assert log["lr"].tolist()[1:] == pytest.approx([0.02] * 4 + [0.002] * 2)
    assert log["val_accuracy"].iloc[-1] == 1
    assert cli("trajectory", "run@all", "-t", "bars", "--out", "curves").status == 0
    curves = pd.read_csv("curves/curves.csv").pivot(index="epoch", columns="measure", values="value")
    assert curves["validation_accuracy"].to_dict() == log["val_accuracy"][[0, 1, 2, 4, 6]].to_dict()
    assert "Score it with" in run.err
    assert (tmp_path / "curves" / "training.png").exists()
    assert {(r.subject.series, r.setup.size, r.setup.default_size) for r in bench.load_results()} == {
        ("test_resnet-photos", 32, True)
    }
    assert "already finished" in cli(*train("run", "--lr-step", "4", epochs=6)).err


def test_a_killed_run_ends_with_the_weights_of_one_that_never_stopped(train, cli, tmp_path):
    assert cli(*train("whole", epochs=8)).status == 0
    env = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    with subprocess.Popen([*BENCH, *train("killed", epochs=8)], cwd=tmp_path, env=env) as process:
        wait_for((tmp_path / "killed" / "ep002.safetensors").exists)
        process.kill()
    assert not (tmp_path / "killed" / "ep008.safetensors").exists()
    assert "Resuming after epoch" in cli(*train("killed", epochs=8)).err
    same_weights(tmp_path / "whole", tmp_path / "killed", 8)


def test_a_run_stopped_between_its_weights_and_its_state_resumes(train, cli, tmp_path, monkeypatch):
    cli(*train("whole", epochs=2))
    save_state = run_folder.save_state
    with monkeypatch.context() as patch:
        patch.setattr(
            run_folder, "save_state", lambda to, state: save_state(to, state) if len(state["log"]) < 2 else 1 / 0
        )
        assert cli(*train("stopped", epochs=2)).status == 1
    assert cli(*train("stopped", epochs=2)).status == 0
    same_weights(tmp_path / "whole", tmp_path / "stopped", 2)


def test_another_run_is_never_overwritten(train, cli, tmp_path, photos):
    cli(*train("run", epochs=1))
    before = {path: path.read_bytes() for path in (tmp_path / "run").glob("[!.]*")}
    assert "seed is 0, not 1" in cli(*train("run", "--seed", "1", epochs=1)).err
    assert "holds other files" in cli(*train(photos)).err
    with FileLock(tmp_path / "run" / ".lock"):
        assert "Another process" in cli(*train("run", epochs=1)).err
    (photos / "train" / "red" / "0.JPEG").unlink()
    assert "other photos" in cli(*train("run", epochs=1)).err
    assert before == {path: path.read_bytes() for path in (tmp_path / "run").glob("[!.]*")}


def test_bad_input_is_named(train, cli, photos):
    assert "public model's name" in cli(*train("run", "--name", "resnet50")).err
    assert "Did you mean resnet50" in cli("train", "resnt50").err
    (photos / "val" / "red" / "3.JPEG").write_text("not a photo")
    assert "3.JPEG cannot be read" in cli(*train("run")).err
    (photos / "val").rename(photos / "test")
    assert "needs train/ and val/" in cli(*train("run")).err


def test_processes_share_out_each_batch():
    whole = list(shuffled_batches(22, 8, seed=0, epoch=1, rank=0, world=1))
    halves = zip(*(shuffled_batches(22, 8, seed=0, epoch=1, rank=rank, world=2) for rank in (0, 1)), strict=True)
    assert [first + second for first, second in halves] == whole
    assert sorted(index for batch in whole for index in batch) == list(range(22))
    assert whole != list(shuffled_batches(22, 8, seed=0, epoch=2, rank=0, world=1))


def test_two_processes_under_torchrun_learn_what_one_does(train, cli, tmp_path):
    # ConvNeXt has no BatchNorm, so splitting a batch changes its gradient by rounding only.
    def arguments(out):
        return ["train", "test_convnext", *train(out, epochs=2)[2:]]

    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    subprocess.run(
        [*torchrun, "--nproc-per-node=2", "-m", "bench", *arguments("two")], cwd=tmp_path, env=env, check=True
    )
    assert cli(*arguments("one")).status == 0
    one, two = (pd.read_csv(tmp_path / run / "log.csv") for run in ("one", "two"))
    pd.testing.assert_frame_equal(one.drop(columns="seconds"), two.drop(columns="seconds"), atol=1e-3)
    torch.testing.assert_close(
        *(load_file(tmp_path / run / "ep002.safetensors") for run in ("one", "two")), atol=1e-4, rtol=0
    )


def test_the_development_study_trains_scores_and_draws(photos, cli, tmp_path, monkeypatch):
    name, cheaper = development.LARGE, {"train": [], "run": ["--quick", "--eager"], "trajectory": ["--quick"]}
    monkeypatch.setattr(development, "RUNS", {name: "test_resnet --epochs=1 --batch=8 --device=cpu"})
    monkeypatch.setattr(development, "KEPT", {name: "0,1"})
    monkeypatch.setattr(development, "TASKS", ("dmts",))
    monkeypatch.setattr(development, "FIGURES", {name: []})
    monkeypatch.setattr(development, "command", lambda name, *more: cli(name, *more, *cheaper[name]))
    development.train(photos)
    development.score(tables=tmp_path / "tables")
    development.report(tables=tmp_path / "tables", images=tmp_path / "images")
    curves = pd.read_csv(f"tables/{name}/curves.csv").set_index(["measure", "epoch"])["value"]
    results = [result for result in bench.load_results() if result.task == "dmts" and not result.protocol.style]
    (last,) = (result for result in results if (result.subject.epoch, result.setup.layer) == (1, None))
    assert curves["human_match", 1] == pytest.approx(last.headline.value, abs=1e-3)
    assert curves["validation_accuracy", 1] == pd.read_csv(f"tables/{name}/log.csv")["val_accuracy"][1]
    assert (tmp_path / "images" / "development-resnet50-dmts-epoch-against-depth.png").exists()


def test_a_warm_up_raises_the_rate_step_by_step(train, cli, monkeypatch):
    rates, step = [], torch.optim.SGD.step
    monkeypatch.setattr(torch.optim.SGD, "step", lambda sgd: rates.append(sgd.param_groups[0]["lr"]) or step(sgd))
    assert cli(*train("run", "--warmup", "2", "--zero-init", epochs=3)).status == 0
    assert rates == pytest.approx([0.002 * n for n in range(1, 11)] + [0.002] * 5)
    assert not load_file("run/ep000.safetensors")["layer1.0.bn2.weight"].any()
    assert "--lr takes one value" in cli(*train("other"), "--lr=1").err


def test_a_net_that_has_not_learnt_is_not_offered_for_scoring(train, cli, photos):
    for name, other in (("red", "x"), ("blue", "red"), ("x", "blue")):
        (photos / "val" / name).rename(photos / "val" / other)
    run = cli(*train("run"))
    assert "has not learnt" in run.err
    assert "Score it" not in run.err


def test_a_photo_past_the_limit_for_stimuli_is_trained_on(train, cli, photos):
    Image.new("L", (5980, 6430)).save(photos / "train" / "red" / "large.JPEG")
    assert cli(*train("run", epochs=1)).status == 0


def test_a_narrow_strided_shortcut_trains_without_avx512():
    code = """
import torch
from bench.kit.devices import training_format
for width in range(1, 20):
    conv = torch.nn.Conv2d(width, 8, 1, stride=2)
    form = training_format(conv, "cpu")
    conv.to(memory_format=form)(torch.randn(22, width, 16, 16).to(memory_format=form).requires_grad_()).sum().backward()
"""
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)
