import argparse
import collections
import io
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

import bench
from bench_checkpoints.weights import load_weights, read_tensors
from bench_timm.build import create_untrained
from toys import Bars, features

PLAIN, OTHER = (create_untrained("test_resnet", seed).state_dict() for seed in (1, 2))
BACKBONE = {key: value for key, value in PLAIN.items() if not key.startswith("fc.")}


def prefixed(prefix, weights=PLAIN):
    return {prefix + key: value for key, value in weights.items()}


def loaded(path, choice="plain"):
    network = bench.resolve(f"test_resnet={path}#weights={choice}")[0].load()
    state = network.module.net.state_dict()
    return {key: state[key] for key in BACKBONE}, network.details["copy of the weights"]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="w.pt", **options):
        torch.save(content, tmp_path / name, **options)
        return tmp_path / name

    return save


FILES = {
    "plain.pt": PLAIN,
    "parallel.pth": prefixed("module."),
    "several.pth": prefixed("model._orig_mod.module."),
    "inner-compile.pt": {key.replace("layer1.", "layer1._orig_mod."): value for key, value in PLAIN.items()},
    "lightning.ckpt": {"state_dict": prefixed("model.") | {"criterion.weight": torch.ones(9)}, "epoch": 3},
    "timm.pth.tar": {
        "state_dict": PLAIN,
        "args": argparse.Namespace(out=Path("x")),
        "optimizer": {"state": {0: PLAIN}},
    },
    "model.pt": {"model": PLAIN, "rng": np.random.RandomState(0).get_state(), "best": np.float64(0.7)},
    "tutorial.pt": {"model_state_dict": PLAIN, "log": collections.defaultdict(list, a=[1]), "seen": {1, 2}},
    "beside.pt": PLAIN | {"optimizer": {"slots": {"a": torch.ones(3)}}, "rng": torch.get_rng_state()},
    "ten-classes.pt": BACKBONE | {"fc.weight": torch.ones(10, 96), "fc.bias": torch.ones(10)},
    "projector.pt": BACKBONE | {"fc.0.weight": torch.ones(10, 96)},
    "headless.pt": BACKBONE,
    "list.pt": [PLAIN, {"state": {0: {"momentum_buffer": torch.ones(3)}}, "param_groups": [{"lr": 0.1}]}],
    "tuple.pt": (3, prefixed("module.")),
    "simclr.pt": BACKBONE | {"projector.0.weight": torch.ones(9, 96), "projection_head.2.bias": torch.ones(9)},
    "swav.pt": prefixed("module.", BACKBONE | {"prototypes.weight": torch.ones(9, 96)}),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_to_save_weights_gives_those_weights(name, saved):
    torch.testing.assert_close(loaded(saved(FILES[name], name))[0], BACKBONE, rtol=0, atol=0)


def test_safetensors_half_precision_and_the_old_format(saved, tmp_path):
    save_file(dict(PLAIN), tmp_path / "w.safetensors")
    old = saved(FILES["timm.pth.tar"], "old.pth", _use_new_zipfile_serialization=False)
    half = saved({key: value.half() if value.is_floating_point() else value for key, value in PLAIN.items()})
    for path, tolerance in ((tmp_path / "w.safetensors", 0), (old, 0), (half, 1e-3)):
        torch.testing.assert_close(loaded(path)[0], BACKBONE, rtol=0, atol=tolerance)


def test_weights_saved_on_a_gpu(saved):
    path = saved(PLAIN)
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"X\x03\x00\x00\x00cpu", b"X\x06\x00\x00\x00cuda:3"))
    assert b"cuda:3" in path.read_bytes()
    torch.testing.assert_close(loaded(path)[0], BACKBONE)


@pytest.mark.parametrize("zipped", [True, False])
def test_classes_that_are_not_installed(zipped, saved, monkeypatch):
    module = types.ModuleType("absent")
    for name, base in (("Config", object), ("AttributeDict", dict), ("ListConfig", list)):
        setattr(module, name, type(name, (base,), {"__module__": "absent"}))
    config = module.Config()
    config.__dict__.update(parent=config, content=module.AttributeDict(a=module.ListConfig([1, 2]), b=2), kind=dict)
    config.types = [int, str, range]  # As in OmegaConf. The old format spells these as Python 2 did.
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "absent", module)
        path = saved(module.AttributeDict(state_dict=PLAIN, config=config), _use_new_zipfile_serialization=zipped)
    torch.testing.assert_close(loaded(path)[0], BACKBONE)


def test_none_of_the_files_code_runs(saved, tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.testing.assert_close(loaded(saved({"model": PLAIN, "extra": Writes()}))[0], BACKBONE)
    assert not (tmp_path / "ran").exists()


def test_a_whole_model_or_an_unreadable_file_is_refused_with_the_way_to_convert(saved, tmp_path):
    net = timm.create_model("test_resnet")
    (tmp_path / "page.pt").write_text("<html>Forbidden</html>")
    (tmp_path / "short.pt").write_bytes(saved(PLAIN).read_bytes()[:9000])
    paths = [saved(net, "a.pt"), saved({"model": net, "step": torch.ones(1)}, "b.pt")]
    for path in (*paths, tmp_path / "page.pt", tmp_path / "short.pt"):
        with pytest.raises(bench.BenchError, match=r"torch\.save\(model\.state_dict"):
            loaded(path)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (
            {k: v for k, v in PLAIN.items() if k != "layer2.0.bn1.running_var"},
            r"1 missing \(layer2\.0\.bn1\.running_var",
        ),
        (PLAIN | {"layer2.0.conv1.weight": torch.ones(2, 2)}, r"of another shape \(layer2\.0\.conv1\.weight"),
        (PLAIN | {"layer2.1.conv1.weight": torch.ones(2, 2)}, r"1 unexpected \(layer2\.1\.conv1\.weight"),
        (PLAIN | {"norm_pre.weight": torch.ones(2)}, r"1 unexpected \(norm_pre\.weight"),
        (PLAIN | {"fc_norm.weight": torch.ones(2)}, r"1 unexpected \(fc_norm\.weight"),
        ({"blocks.0.attn.qkv.weight": torch.ones(2)}, r"needs keys such as conv1.*has blocks\.0"),
    ],
)
def test_another_architecture_is_refused_by_its_keys_and_nothing_is_loaded(weights, cause, saved):
    net = create_untrained("test_resnet", 2)
    with pytest.raises(bench.BenchError, match=cause):
        load_weights(net, read_tensors(saved(weights)), classifiers=["fc"])
    torch.testing.assert_close(net.state_dict(), OTHER)


@pytest.mark.parametrize(
    "content",
    [
        {"state_dict_ema": OTHER, "state_dict": PLAIN},
        {"model_ema": prefixed("module.", OTHER) | {"n_averaged": torch.tensor(3)}, "model": PLAIN},
        {"state_dict": prefixed("ema_model.", OTHER) | prefixed("model.")},
        PLAIN | prefixed("ema.", OTHER),
    ],
)
def test_plain_weights_by_default_and_ema_on_request(content, saved):
    for choice, weights in (("plain", PLAIN), ("ema", OTHER)):
        found, recorded = loaded(saved(content), choice)
        assert recorded == choice
        torch.testing.assert_close(found, {key: weights[key] for key in BACKBONE})


def test_two_networks_in_one_file_need_a_choice(saved):
    path = saved({"teacher": OTHER, "student": PLAIN})
    for choice, cause in (("plain", r"several networks \(teacher, student\)"), ("ema", "no 'ema' weights")):
        with pytest.raises(bench.BenchError, match=cause):
            loaded(path, choice)
    torch.testing.assert_close(loaded(path, "student")[0], BACKBONE)


def test_a_checkpoint_overwritten_in_place_is_scored_again(saved):
    first, second = (bench.run(f"test_resnet={saved(w)}", Bars(), size=32, eager=True)[0] for w in (PLAIN, OTHER))
    assert first.subject.weights != second.subject.weights
    assert first.headline.value != second.headline.value


def test_a_transformer_from_a_file_equals_the_same_from_timm(saved):
    path = saved(create_untrained("test_vit", 0).state_dict())
    np.testing.assert_array_equal(features(f"test_vit={path}"), features("untrained:test_vit"))


@pytest.mark.parametrize("zipped", [True, False])
def test_a_newer_pickle_protocol_is_named_as_the_cause(zipped, saved):
    with pytest.raises(bench.BenchError, match=r"pickle_protocol=4.*torch\.save\(model\.state_dict"):
        loaded(saved(PLAIN, pickle_protocol=4, _use_new_zipfile_serialization=zipped))


@pytest.mark.parametrize("size", [None, 64])
def test_a_transformer_that_was_trained_at_another_size_is_shown_that_size(size, saved):
    net = create_untrained("test_vit", 0, 64).eval()
    expected = features(bench.Model("live", lambda: net), size=64)
    np.testing.assert_allclose(features(f"test_vit={saved(net.state_dict())}", size=size), expected, atol=1e-6)


def test_an_open_clip_file_gives_its_image_tower(saved, monkeypatch):
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, **o: create(name, embed_dim=24, depth=1, num_heads=1, **o))
    net = create_untrained("vit_base_patch32_clip_224.openai", 0)
    theirs = {
        "visual.class_embedding": net.cls_token[0, 0],
        "visual.positional_embedding": net.pos_embed[0],
        "visual.proj": net.head.weight.T,
        "positional_embedding": torch.ones(77, 8),
        "transformer.resblocks.0.ln_1.weight": torch.ones(8),
    }
    renamed = {"patch_embed.proj": "conv1", "norm_pre": "ln_pre", "blocks": "transformer.resblocks", "norm1": "ln_1"}
    renamed |= {"norm2": "ln_2", "qkv.": "in_proj_", "attn.proj": "attn.out_proj", "fc1": "c_fc", "fc2": "c_proj"}
    for key, value in net.state_dict().items():
        if key not in ("cls_token", "pos_embed") and not key.startswith("head"):
            for ours, other in (renamed | {"norm.": "ln_post."}).items():
                key = key.replace(ours, other)
            theirs[f"visual.{key}"] = value
    path = saved({"epoch": 3, "state_dict": prefixed("module.", theirs)})
    network = bench.resolve(f"vit_base_patch32_clip_224.openai={path}")[0].load()
    torch.testing.assert_close(network.module.net.blocks.state_dict(), net.blocks.state_dict())
    torch.testing.assert_close(network.module.net.pos_embed, net.pos_embed)
    assert network.details["activation"] == "QuickGELU"
