import os

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file

import bench
from bench_timm.network import as_network
from toys import Bars, command, features


@pytest.fixture
def folder(tmp_path):
    timm.models._hub.save_for_hf(timm.create_model("test_resnet"), tmp_path / "net", safe_serialization=True)
    return tmp_path / "net"


def test_a_bare_name_records_its_tag():
    assert [model.name for model in bench.resolve("resnet50")] == ["resnet50.a1_in1k"]


def test_a_local_folder_is_named_without_its_path_and_scores_as_its_file_does(folder, tmp_path):
    (result,) = bench.run(f"local-dir:{folder}", Bars(), out=tmp_path / "r", eager=True)
    (same,) = bench.run(
        f"test_resnet={folder / 'model.safetensors'}", Bars(), out=tmp_path / "r", eager=True, force=True
    )
    assert (result.model, result.setup.size) == ("local-dir:net", 224)
    assert (result.measures, result.subject.weights) == (same.measures, same.subject.weights)
    assert not any(str(tmp_path) in path.read_text() for path in (tmp_path / "r").rglob("*.*"))


def test_weights_with_a_layer_missing_do_not_load(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["layer1.0.conv1.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(bench.BenchError, match=r"layer1\.0\.conv1\.weight"):
        bench.run(f"local-dir:{folder}", Bars())


def test_offline_with_an_empty_cache_is_an_error(tmp_path):
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    run = command("run", "-m", "resnet18.a1_in1k", "-t", "dmts", "--quick", env=env, cwd=tmp_path)
    assert (run.returncode, "cannot be reached" in run.stderr, "Traceback" in run.stderr) == (1, True, False)
    assert not (tmp_path / "results").exists()


def test_a_transformer_of_another_size_is_shown_224_px_unless_told():
    (default,), (told,) = (bench.run("untrained:test_vit", Bars(), size=size, eager=True) for size in (None, 96))
    assert [(r.setup.size, r.setup.default_size, r.setup.mean) for r in (default, told)] == [
        (224, True, (0.5, 0.5, 0.5)),
        (96, False, (0.5, 0.5, 0.5)),
    ]


def test_an_inner_layer_is_that_stage_averaged_over_positions():
    net = timm.create_model("test_resnet").eval()
    network = as_network(net)
    tapped = features(bench.Model("tapped", lambda: net), layer="layer2", size=64)
    np.testing.assert_allclose(
        features(bench.Model("stage", lambda: network), layer="layer2", size=64), tapped, atol=1e-6
    )
    with pytest.raises(bench.BenchError, match="Did you mean layer"):
        features(bench.Model("stage", lambda: network), layer="layer9")


def test_swins_channels_come_first():
    net = timm.create_model("swin_tiny_patch4_window7_224", embed_dim=24, depths=(1, 1, 1, 1))
    with torch.no_grad():
        assert as_network(net).layers["layers.1"](torch.zeros(1, 3, 224, 224)).shape == (1, 48, 28, 28)
