"""The public ImageNet runs as one recipe, from a loopback mirror of tiny stand-ins."""

from pathlib import Path

import pandas as pd
import pytest

import bench
from bench_checkpoints import public


@pytest.fixture
def stand_ins(mirror, tiny_resnets, monkeypatch):
    """Serve two epochs of each of the three seeds."""
    monkeypatch.setattr(public, "EPOCHS", (1, 100))
    for seed, run in enumerate(("", "_seed-1", "_seed-2")):
        for epoch in public.EPOCHS:
            mirror.files[f"/m/resnet50_imagenet_full{run}/ep{epoch}.pt"] = tiny_resnets(epoch + seed)
    return mirror


def follow(cli):
    done = cli("trajectory", "resnet50@all#seed=all", "--task=bars", "--layer=all", "--size=32", "--out=curves")
    return done, Path("curves/README.md").read_text(encoding="utf-8").replace("\\", "")


def test_the_public_runs_give_a_recipes_curves_and_epoch_against_depth(stand_ins, cli):
    done, page = follow(cli)
    assert done.status == 0, done.err
    assert sorted(stand_ins.asked) == sorted(stand_ins.files)
    assert "the mean of 3 runs" in page
    assert "Note" not in page
    assert {path.name for path in Path("curves").glob("*.png")} == {"bars-measures.png", "bars-epoch-against-depth.png"}
    runs = pd.DataFrame(
        {"layer": r.setup.layer or "output", "epoch": r.subject.epoch, "value": r.headline.value}
        for r in bench.load_results()
    ).groupby(["layer", "epoch"])["value"]
    assert set(runs.size()) == {3}
    shown = pd.read_csv("curves/depth.csv").set_index(["layer", "epoch"])["value"]
    assert shown.to_dict() == pytest.approx(runs.mean().to_dict(), abs=1e-5)
    layers = pd.read_csv("curves/layers.csv")
    assert layers["layer"].tolist() == ["act1", "layer1", "layer2", "layer3", "layer4", "output", "best layer"]
    assert set(zip(layers["first_epoch"], layers["last_epoch"], strict=True)) == {(1, 100)}


def test_an_epoch_that_one_seed_lacks_is_named_and_never_averaged_over_the_others(stand_ins, cli):
    del stand_ins.files["/m/resnet50_imagenet_full_seed-2/ep100.pt"]
    done, page = follow(cli)
    assert done.status == 1
    assert "Epoch 100 is left out of bars, since there is no result of resnet50#seed=2." in page
    assert set(pd.read_csv("curves/depth.csv")["epoch"]) == {1}
