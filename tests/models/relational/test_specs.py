import subprocess
import sys

import pytest

import bench
from bench_relational.hyperparameters import NETS


@pytest.mark.parametrize("defaults", NETS.values(), ids=NETS)
def test_every_setting_shows_in_the_name_and_reads_back(defaults):
    assert defaults.spec() == defaults.changed(vars(defaults)).spec() == defaults.net
    for key, value in vars(defaults).items():
        other = "resnet50@ep45#seed=1" if key == "encoder" else value + 1 if type(value) is int else value / 3 + 0.01
        changed = defaults.changed({key: other})
        spec = bench.Spec.parse(changed.spec(4))
        assert list(spec.parameters) == [key]
        assert spec.epochs.spans == ((4, 4),)
        assert defaults.changed(spec.parameters) == changed


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("relnet-geometric#lr=nan", "lr must be a number from"),
        ("relnet-geometric#seed=-1", "seed must be a whole number"),
        ("relnet-simclr#epochs=2.5", "epochs must be a whole number"),
        ("relnet-geometric#encoder=pixels", "takes no #encoder"),
        ("relnet-dmts#hidden=5", "takes no #hidden"),
        ("relnet-dmts#encoder=pixles", "Did you mean pixels"),
        ("relnet-dmts#encoder=[resnet50@ep1-3]", "must be one model"),
    ],
)
def test_a_wrong_spec_is_refused_before_any_training(spec, message, capsys):
    with pytest.raises(bench.UsageError, match=message):
        bench.resolve(spec)
    assert "Training" not in capsys.readouterr().err


def test_stages_form_a_series_that_ends_in_the_finished_net(tiny):
    spec = tiny("relnet-dmts").spec()
    (finished,), stages = bench.resolve(spec), bench.resolve(f"{spec}@all")
    assert [(stage.series, stage.epoch) for stage in stages] == [(spec, 0), (spec, 1), (spec, 2)]
    assert bench.resolve(stages[1].name)[0].epoch == 1
    weights = [model.decisions["match_to_sample"].fingerprint() for model in (*stages, finished)]
    assert weights[0] != weights[1] != weights[2] == weights[3]
    with pytest.raises(bench.UsageError, match="has no epoch 3"):
        bench.resolve(f"{spec}@ep3")


def test_a_match_net_has_its_encoders_embeddings_and_a_headline_of_its_own(tiny):
    net, encoder = bench.run([tiny("relnet-dmts").spec(), "pixels"], "dmts", quick=True)
    assert net.measures["choice_time_r"] == encoder.measures["choice_time_r"]
    assert net.headline.value != encoder.headline.value
    assert net.measures["accuracy"] != encoder.measures["accuracy"]
    assert list(net.breakdowns["accuracy_by_delay"]) == ["3", "5", "10", "15", "20"]
    assert net.subject.trained_on == ("dmts",)
    assert not net.subject.baseline
    assert "Shares the embeddings" in net.subject.note


def test_a_match_net_refuses_features_of_another_size(tiny):
    with pytest.raises(bench.BenchError, match="learnt from 4096 features"):
        bench.run(tiny("relnet-dmts").spec(), "dmts", quick=True, size=16)


def test_an_oddball_net_makes_its_own_choices_and_a_repeat_run_needs_no_torch(tiny, tmp_path):
    specs = {"oddball": tiny("relnet-geometric").spec(), "dmts": tiny("relnet-dmts").spec()}
    result, _ = (bench.run(spec, task, quick=True, eager=True, out=tmp_path)[0] for task, spec in specs.items())
    assert result.setup.decision == "feedforward on cosines"
    assert result.setup.size == 32
    assert result.subject.trained_on == ("oddball",)
    assert result.measures["accuracy"].value > 0.2
    runs = "".join(f"bench.run({spec!r}, {task!r}, quick=True, out=sys.argv[1]); " for task, spec in specs.items())
    script = f"import sys, bench; {runs}print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "False"
