import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file

import bench
from bench.api.files import cache_dir
from bench_timm.build import as_network, create
from toys import Bars, features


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
    assert result.model == "local-dir:net"
    assert result.setup.size == 224
    assert result.measures == same.measures
    assert result.subject.weights == same.subject.weights
    assert not any(str(tmp_path) in path.read_text() for path in (tmp_path / "r").rglob("*.*"))


def test_weights_with_a_layer_missing_do_not_load(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["layer1.0.conv1.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(bench.BenchError, match=r"layer1\.0\.conv1\.weight"):
        bench.run(f"local-dir:{folder}", Bars())


def test_offline_with_an_empty_cache_is_an_error(hub, cli, tmp_path):
    run = cli("run", "-m", "resnet18.a1_in1k", "-t", "bars")
    assert run.status == 1
    assert "cannot be reached" in run.err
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


def test_a_linked_folder_keeps_the_name_that_was_typed(folder, tmp_path):
    (tmp_path / "mine").symlink_to(folder)
    assert bench.resolve(f"local-dir:{tmp_path / 'mine'}")[0].name == "local-dir:mine"


@pytest.mark.parametrize(
    ("old", "present"),
    [("tv_resnet50", "resnet50.tv_in1k"), ("vit_base_patch16_224_sam", "vit_base_patch16_224.sam_in1k")],
)
def test_an_old_alias_gives_the_model_under_its_present_name(old, present):
    assert [model.name for model in bench.resolve(old)] == [present]


SMALL = {"embed_dim": 32, "depth": 1, "num_heads": 1}


def activations(net):
    return {type(part).__name__ for part in net.modules() if "GELU" in type(part).__name__}


def test_every_tag_that_was_trained_with_quick_gelu_gets_it():
    tags = [name for name in timm.list_pretrained("vit_*_clip_*") if "quickgelu" not in name]
    twinned = [name for name in tags if name.replace("_clip_", "_clip_quickgelu_") in timm.list_pretrained("vit_*")]
    with torch.device("meta"):
        quick = [name for name in tags if activations(create(name, **SMALL)) == {"QuickGELU"}]
    assert set(quick) >= set(twinned) >= {"vit_base_patch32_clip_224.openai"}
    assert "vit_base_patch32_clip_224.laion2b" not in quick


@pytest.mark.parametrize("notes", [True, False])
def test_a_saved_clip_runs_as_timms_quick_gelu_twin_does(notes, tmp_path):
    net = timm.create_model("vit_base_patch32_clip_224.openai", **SMALL)
    net.pretrained_cfg = net.pretrained_cfg | ({} if notes else {"notes": None})
    timm.models._hub.save_for_hf(net, tmp_path, model_args=SMALL, safe_serialization=True)
    twin = timm.create_model("vit_base_patch32_clip_quickgelu_224.openai", **SMALL)
    twin.load_state_dict(net.state_dict())
    np.testing.assert_array_equal(features(f"local-dir:{tmp_path}"), features(bench.Model("twin", lambda: twin)))


def test_offline_a_cached_model_with_only_a_bin_file_loads(folder, cli, hub):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    hub("lab/net", folder, "0" * 40)
    run = cli("run", "-m", "hf-hub:lab/net", "-t", "bars", "--size=32", "--eager")
    assert run.status == 0, run.err


def test_a_hubs_revision_is_recorded_and_one_with_the_same_files_changes_no_key(folder, cli, hub, cache):
    run = ("run", "-m", "hf-hub:lab/net", "-t", "bars", "--size=32", "--eager", "--json")
    hub("lab/net", folder, "a" * 40)
    (first,) = cli(*run).json()
    assert first["subject"]["details"]["revision"] == f"lab/net@{'a' * 40}"
    hub("lab/net", folder, "b" * 40)
    assert cli(*run, "--seed=1").status == 0
    embeddings = list(cache_dir("embeddings").iterdir())
    (moved,) = cli(*run, "--force").json()
    assert moved["subject"]["details"]["revision"] == f"lab/net@{'b' * 40}"
    assert moved["file"] == first["file"]
    assert list(cache_dir("embeddings").iterdir()) == embeddings


@pytest.mark.parametrize(("pool", "words"), [("avg", "the mean over positions"), ("token", "the class token")])
def test_a_result_says_how_a_transformer_pools_its_output(pool, words):
    sizes = {"img_size": 32, "embed_dim": 16, "depth": 1, "num_heads": 1}
    net = timm.create_model("vit_small_patch16_dinov3", global_pool=pool, **sizes)
    for model in (net, as_network(net, 32)):
        (result,) = bench.run(model, Bars(), size=32, eager=True)
        assert result.subject.details["features"] == f"pre-logits, from {words}"


def test_a_model_that_cannot_be_scored_is_refused_in_plain_words(monkeypatch):
    with pytest.raises(bench.BenchError, match="takes 1 channel"):
        as_network(timm.create_model("test_resnet", in_chans=1))
    monkeypatch.delattr(timm.models.ResNet, "forward_head")
    with pytest.raises(bench.BenchError, match="test_resnet has no forward_head"):
        as_network(timm.create_model("test_resnet"))
