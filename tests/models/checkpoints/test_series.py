import json

import numpy as np
import pytest
import torch

import bench
from bench.api.files import cache_dir
from bench_checkpoints.epochs import epoch_of
from toys import features

EP45 = "/m/resnet18_imagenet_full/ep45.pt"


@pytest.mark.parametrize(
    ("name", "epoch"),
    [
        ("ep2.pt", 2),
        ("epoch_045.PTH", 45),
        ("resnet50_ep10-ba5000-rank0.pt", 10),
        ("checkpoint_7.pth", 7),
        ("epoch=44-step=900.ckpt", 45),
        ("checkpoint-44.pth.tar", 45),
        ("step900.pt", None),
        ("resnet50.pt", None),
        ("last.ckpt", None),
        ("ep3.json", None),
    ],
)
def test_the_epoch_of_a_file(name, epoch):
    assert epoch_of(name) == epoch


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my run").mkdir()
    for name in ("ep10.pt", "ep2.pt", "epoch_045.pt", "._ep2.pt", "last.pt"):
        (tmp_path / "my run" / name).touch()
    return tmp_path / "my run"


def names(spec):
    return [model.name for model in bench.resolve(spec)]


def test_a_folder_sorts_by_number_and_never_matches_a_part_of_one(folder):
    assert names(f"resnet50={folder}@all") == [f"resnet50=my run@ep{epoch}" for epoch in (2, 10, 45)]
    with pytest.raises(bench.UsageError, match=r"no epoch 4\. Nearest: @ep2, @ep10"):
        names(f"resnet50={folder}@ep4")


def test_two_files_for_one_epoch_are_an_error(folder):
    (folder / "epoch=44-step=900.ckpt").touch()
    with pytest.raises(bench.UsageError, match="two files for epoch 45"):
        names(f"resnet50={folder}@all")


@pytest.mark.parametrize(
    ("facts", "name"),
    [
        ({"name": "ours"}, "ours@ep2"),
        ({"name": "resnet50"}, "resnet50=my run@ep2"),
        ({"first_epoch": 0}, "resnet50=my run@ep3"),
    ],
)
def test_run_json_names_the_series_but_never_as_the_public_one(facts, name, folder):
    (folder / "run.json").write_text(json.dumps({"architecture": "resnet50"} | facts), encoding="utf-8-sig")
    assert names(f"{folder}@ep1-9") == [name]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("{}@all", "no run.json"),
        ("resnet50={}", "Add the epochs"),
        ("resnet50={}/ep2.pt@ep2", "takes no epochs"),
        ("{}/absent@all", "does not exist"),
        ("resnet50@ep44", "no epoch 44. Nearest: @ep40, @ep45"),
        ("resnet50@ep0", "Nearest: @ep1"),
        ("resnet50@ep45#seed=3", "#seed=0, 1 and 2"),
        ("vgg19@ep45", "no public series of vgg19"),
    ],
)
def test_a_wrong_spec_says_what_to_write(spec, cause, folder):
    with pytest.raises(bench.UsageError, match=cause):
        names(spec.format(folder))


def test_the_public_name_means_the_public_run_even_beside_a_folder_of_that_name(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    folder.rename("resnet50")
    assert names("resnet50@ep9-21#seed=1") == [f"resnet50@ep{epoch}#seed=1" for epoch in (9, 10, 15, 20)]
    assert len(names("resnet152@all")) == 28


def test_the_signature_command_scores_every_task_from_a_mirror_and_downloads_once(mirror, composer_file, cli):
    mirror.files[EP45] = composer_file.content
    run = cli("run", "--model", "resnet18@ep45", "--task", "all", "--quick", "--size", "32", "--json")
    assert run.status == 0, run.err
    assert [(each["model"], each["task"]) for each in run.json()][:4] == [
        ("resnet18@ep45", task) for task in ("gt", "numerosity", "dmts", "oddball")
    ]
    assert mirror.asked == [EP45]
    assert "secret" not in run.err


def test_the_same_weights_give_the_same_features_from_a_download_a_file_and_a_folder(mirror, composer_file, tmp_path):
    mirror.files["/m/resnet18_imagenet_full_seed-2/ep5.pt"] = composer_file.content
    torch.save(composer_file.weights, tmp_path / "ep1.pt")
    specs = ("resnet18@ep5#seed=2", f"resnet18={tmp_path / 'ep1.pt'}", f"resnet18={tmp_path}@ep1")
    first, *others = (features(spec, size=32) for spec in specs)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("fault", ["absent", "error page", "cut short", "cut short, no length"])
def test_a_bad_download_is_never_kept_and_the_error_gives_the_ways_out(fault, mirror, composer_file, cli):
    half, whole = composer_file.content[:100_000], len(composer_file.content)
    bodies = {"error page": b"<html>Sign in</html>", "cut short": (half, whole), "cut short, no length": (half, None)}
    mirror.files = {EP45: bodies[fault]} if fault in bodies else {}
    run = cli("run", "-m", "resnet18@ep45", "-t", "bars")
    assert run.status == 1
    assert all(way in run.err for way in ("BENCH_CHECKPOINT_MIRROR", "resnet18=FOLDER@ep45", "bench train resnet18"))
    assert not any(path.stat().st_size for path in cache_dir("downloads").rglob("*") if path.is_file())


def test_a_kept_file_that_was_truncated_is_fetched_again(mirror, composer_file):
    mirror.files[EP45] = composer_file.content
    (model,) = bench.resolve("resnet18@ep45")
    before = model.fingerprint()
    (kept,) = cache_dir("downloads").rglob("ep45.pt")
    kept.write_bytes(composer_file.content[:5000])
    assert (model.fingerprint(), mirror.asked) == (before, [EP45, EP45])
