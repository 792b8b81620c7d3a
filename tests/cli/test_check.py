import numpy as np
import pytest

import bench
from toys import Counting, tiny_net

RNG = np.random.default_rng(0)
sound = Counting()


def unseeded():
    weights = RNG.normal(size=(224, 4))
    return lambda images: sound(images) @ weights


FAULTS = {
    "One image": (lambda: lambda images: sound(images).squeeze(), "do not squeeze"),
    "Maps": (lambda: lambda images: images, "pool or flatten"),
    "Text": (lambda: lambda images: "cat", "no array of numbers"),
    "NaN": (lambda: lambda images: sound(images) * np.nan, "not finite"),
    "Noise": (lambda: lambda images: RNG.normal(size=(len(images), 4)), "Turn off dropout"),
    "Batch": (lambda: lambda images: sound(images) / sound(images).mean(), "other images in its batch"),
    "Constant": (lambda: lambda images: np.ones((len(images), 4)), "every cosine is the same"),
    "Scalar": (lambda: lambda images: sound(images).sum(axis=1, keepdims=True), "more than one feature"),
    "Unseeded": (unseeded, "seed the initialisation"),
    "Nothing": (lambda: None, "Return a bench.Network"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_found_with_its_remedy(name, cli, install):
    load, remedy = FAULTS[name]
    install(bench.Model(name, load))
    run = cli("check", name)
    (failed,) = (line for line in run.out.splitlines() if "FAIL" in line)
    assert run.status == 1, failed
    assert remedy in failed, failed


@pytest.mark.parametrize("spec", ["net", "pixels", "lowlevel", "untrained:test_resnet"])
def test_a_sound_model_passes(spec, cli, install):
    install(bench.Model("net", tiny_net))
    assert cli("check", spec).status == 0


@pytest.mark.parametrize("paradigm", ["odd_one_out", "match_to_sample", "which_has_more"])
def test_an_own_decision_passes_if_it_runs_and_fails_if_not(paradigm, cli, install):
    def choose(features, *trial):
        return features[trial[-2] if len(trial) > 1 else trial[0]].sum(axis=-1)

    for name, function in (("sound", choose), ("broken", lambda *_: [1])):
        install(bench.Model(name, tiny_net, decisions={paradigm: bench.Decision("own", function, lambda: "w")}))
    assert f"ok   decides in {paradigm}" in cli("check", "sound").out
    assert f"FAIL decides in {paradigm}" in cli("check", "broken").out


def test_a_run_refuses_features_that_depend_on_the_batch(cli, install):
    install(bench.Model("Batch", FAULTS["Batch"][0]))
    run = cli("run", "-m", "Batch", "-t", "bars")
    assert run.status == 1
    assert "other images in its batch" in run.err
