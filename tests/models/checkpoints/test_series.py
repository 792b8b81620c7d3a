import json

import numpy as np
import pytest
import torch

import bench
from bench.api.files import cache_dir
from bench.kit import download
from bench.store.rows import fold_series, model_rows
from bench_checkpoints.epochs import epoch_of
from bench_timm.build import create_untrained
from toys import Bars, features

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


def test_the_signature_command_scores_every_task_from_a_mirror_and_downloads_once(mirror, tiny_resnets, cli):
    mirror.files[EP45] = tiny_resnets(seed=0)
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
    assert model.fingerprint() == before
    assert mirror.asked == [EP45, EP45]


def trained_once():
    net = create_untrained("test_resnet", 0)
    net(torch.randn(2, 3, 32, 32))
    return net.state_dict()


def torchvision_file(weights, number):
    return {"model": weights, "optimizer": {}, "lr_scheduler": {"last_epoch": number + 1}, "epoch": number}


@pytest.mark.parametrize(
    ("name", "numbers", "content", "epochs"),
    [
        ("model_{}.pth", (0, 1), lambda n: torchvision_file({"w": torch.ones(2)}, n), [1, 2]),
        ("model_{}.pth", (9, 19), lambda n: torchvision_file({"w": torch.ones(2)}, n), [10, 20]),
        ("model_{}.pth", (10, 20), lambda n: trained_once(), [10, 20]),
        ("epoch_{}.pt", (0, 1), lambda n: trained_once(), [1, 2]),
        ("epoch_{}.pt", (0, 1), lambda n: create_untrained("test_resnet", 0).state_dict(), [0, 1]),
    ],
)
def test_a_files_content_shows_whether_its_series_counts_from_zero(name, numbers, content, epochs, tmp_path):
    for number in numbers:
        torch.save(content(number), tmp_path / name.format(number))
    assert [model.epoch for model in bench.resolve(f"test_resnet={tmp_path}@all")] == epochs


def test_a_file_numbered_zero_that_shows_nothing_asks_for_first_epoch(tmp_path):
    torch.save(create_untrained("test_vit", 0).state_dict(), tmp_path / "ep0.pt")
    with pytest.raises(bench.UsageError, match="first_epoch"):
        names(f"test_vit={tmp_path}@all")
    (tmp_path / "run.json").write_text('{"first_epoch": 0}')
    assert bench.resolve(f"test_vit={tmp_path}@all")[0].epoch == 1


@pytest.mark.parametrize(("last", "series"), [("checkpoints", 2), ("run", 1)])
def test_two_runs_whose_folders_share_a_name_never_make_one_curve(last, series, tmp_path):
    specs = []
    for version in (0, 1):
        (folder := tmp_path / f"version_{version}" / last).mkdir(parents=True)
        for epoch in (version, version + 2):
            torch.save(create_untrained("test_resnet", epoch).state_dict(), folder / f"epoch={epoch}-step=9.ckpt")
        specs.append(f"test_resnet={folder}@all")
    results = bench.run(specs, Bars(), size=32, eager=True)
    assert len({result.subject.series for result in results}) == series
    assert [[each.info.epoch for each in row.epochs] for row in fold_series(model_rows(results))] == [[1, 3], [2, 4]]


def test_stored_results_never_hide_a_fault_in_the_folder(cli, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "run.json").write_text('{"architecture": "test_resnet", "name": "mine", "size": 32}')
    torch.save(trained_once(), folder / "ep1.pt")
    assert cli("run", "-m", "mine@all", "-t", "bars", "--eager").status == 0
    torch.save(trained_once(), folder / "epoch_1.pt")
    run = cli("trajectory", "mine@all", "-t", "bars")
    assert run.status == 2
    assert "two files for epoch 1" in run.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"architecture": "test_resnet", "mean": [0.1, 0.1, 0.1],}', "not a JSON object"),
        ('{"architecture": "test_resnet", "mean": [0.1]}', "mean"),
        ('{"mean": [123.7, 116.3, 103.5]}', "less than or equal to 1"),
        ('{"means": [0.1, 0.1, 0.1]}', "Did you mean mean"),
        ('{"img_size": 64}', "Did you mean size"),
        ('{"architecture": "test-resnet"}', "says test-resnet"),
    ],
)
def test_a_faulty_run_json_beside_one_file_is_never_passed_over(text, cause, tmp_path):
    (tmp_path / "w.pt").touch()
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(bench.UsageError, match=cause):
        names(f"test_resnet={tmp_path / 'w.pt'}")


def test_run_json_may_have_other_letter_case_and_a_labs_own_keys(tmp_path):
    torch.save(trained_once(), tmp_path / "w.pt")
    (tmp_path / "run.json").write_text('{"Mean": [0.1, 0.2, 0.3], "author": "us", "seed": 3}')
    assert bench.resolve(f"test_resnet={tmp_path / 'w.pt'}")[0].load().mean == (0.1, 0.2, 0.3)


def test_where_an_architectures_tags_disagree_something_must_say_which(tmp_path):
    (file := tmp_path / "w.pt").touch()
    with pytest.raises(bench.UsageError, match=r"vit_small_patch16_224\.dino with mean 0\.485.*ARCH\.TAG.*run\.json"):
        names(f"vit_small_patch16_224={file}#weights=teacher")
    assert names(f"vit_small_patch16_224.dino={file}") == ["vit_small_patch16_224.dino=w.pt"]
    (tmp_path / "run.json").write_text('{"mean": [0.5, 0.5, 0.5], "std": [0.5, 0.5, 0.5]}')
    assert names(f"vit_small_patch16_224={file}") == ["vit_small_patch16_224=w.pt"]
    with pytest.raises(bench.UsageError, match="QuickGELU"):
        names(f"vit_base_patch32_clip_224={file}")


@pytest.mark.parametrize("trouble", ["busy", "breaks off", "stalls", "breaks off, and takes no range"])
def test_a_download_is_retried_and_goes_on_from_where_it_stopped(trouble, mirror, composer_file, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", (10, 1))
    mirror.files[EP45], mirror.trouble, mirror.ranges = composer_file.content, [trouble], "no range" not in trouble
    bench.resolve("resnet18@ep45")[0].fingerprint()
    (kept,) = cache_dir("downloads").rglob("ep45.pt")
    assert kept.read_bytes() == composer_file.content
    assert mirror.starts == [0, 0 if trouble == "busy" else 1 << 20]
