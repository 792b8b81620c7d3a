import shutil

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import bench
from bench_relational import loop
from bench_relational.command import command
from bench_relational.dmts.model import TrainedMatch
from bench_relational.family import trained
from bench_relational.hyperparameters import NETS


@pytest.mark.parametrize("net", ["relnet-dmts", "lstm-dmts"])
def test_a_match_net_learns(tiny, net):
    history = trained(tiny(net)).history
    assert history[0].training_accuracy < 0.35
    assert history[-1].training_accuracy > 0.6


@pytest.mark.parametrize("net", ["relnet-geometric", "relnet-simclr"])
def test_an_oddball_net_learns_and_stops_at_the_first_epoch_that_reaches_the_level(tiny, net):
    *earlier, last = (check.validation_accuracy for check in trained(tiny(net)).history)
    assert earlier[0] < 0.4
    assert max(earlier) < 0.55 <= last
    assert NETS[net].stop == 0.77


def test_a_net_that_runs_out_of_epochs_says_so(tiny, capsys):
    trained(tiny("relnet-simclr", epochs=1, steps=1))
    assert "ran out of epochs" in capsys.readouterr().err


@pytest.mark.parametrize("net", ["relnet-dmts", "relnet-geometric"])
def test_an_interrupted_training_resumes_to_the_same_weights(tiny, net, monkeypatch, capsys):
    settings = tiny(net, seed=3, epochs=2, steps=2)
    whole = trained(settings)
    shutil.rmtree(whole.folder)
    run_epoch, started = loop._run_epoch, []

    def interrupted_once(learner, epoch):
        started.append(epoch)
        run_epoch(learner, epoch)
        if started == [1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_run_epoch", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        trained(settings)
    state = torch.get_rng_state()
    with torch.inference_mode():
        resumed = trained(settings)
    assert started == [1, 2, 2]
    assert "Resuming" in capsys.readouterr().err
    assert [check.sha256 for check in resumed.history] == [check.sha256 for check in whole.history]
    assert torch.equal(torch.get_rng_state(), state)


def test_training_happens_once_unless_the_cache_is_damaged(tiny, capsys):
    settings = tiny("relnet-dmts", epochs=1, steps=1)
    file, sha256 = trained(settings).stage(None)
    assert "Training relnet-dmts" in capsys.readouterr().err
    trained(settings)
    assert "Training" not in capsys.readouterr().err
    whole = file.read_bytes()
    file.write_bytes(whole[:-1] + b"?")
    assert trained(settings).stage(None) == (file, sha256)
    assert file.read_bytes() == whole
    assert trained(settings.changed({"seed": 1})).stage(None)[1] != sha256


def test_a_trajectory_says_that_it_will_train_and_for_how_long_before_it_does(cli, monkeypatch):
    def stop(_):
        raise bench.BenchError("The training began.")

    monkeypatch.setattr("bench_relational.oddball.model.TrainedOddball.train", stop)
    said = cli("trajectory", "relnet-geometric", "-t", "bars").err
    assert said.index("comes without weights. That can take several minutes") < said.index("The training began")


def test_an_encoder_that_changes_under_its_name_is_learnt_again(tiny, monkeypatch):
    def with_encoder(seed):
        weights = np.random.default_rng(seed).normal(size=(8 * 8 * 3, 20))
        encoder = bench.Encoder(lambda images: images.reshape(len(images), -1) @ weights, size=8)
        monkeypatch.setattr(bench, "resolve", lambda _: [bench.Model("mine", lambda: encoder)], raising=False)
        return TrainedMatch(tiny("relnet-dmts", encoder="mine", epochs=1, steps=1)).stage(None)[1]

    assert with_encoder(0) == with_encoder(0) != with_encoder(1)


def test_bench_train_prints_a_spec_for_the_net_that_it_trained(tiny, capsys):
    settings = tiny("lstm-dmts", epochs=1, steps=1, hidden=7)
    options = [f"--{key}={value}" for key, value in vars(settings).items()]
    outcome = CliRunner().invoke(command(NETS["lstm-dmts"]), ["lstm-dmts", *options])
    assert outcome.exit_code == 0
    assert bench.resolve(outcome.stdout.strip())[0].name == settings.spec()
    assert "Training" not in capsys.readouterr().err
