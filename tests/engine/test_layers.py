from collections import namedtuple

import numpy as np
import pytest
import timm
import torch
import torchvision

import bench
from bench.encoding import whole_maps
from bench.kit.stages import stages
from bench.kit.torch_state import seeded
from bench_timm.build import as_network, create_untrained
from toys import Bars, assert_same_features, features, normalised, tiny_net


def model_of(net):
    return bench.Model("net", lambda: net)


@pytest.mark.parametrize("eager", [True, False])
@pytest.mark.parametrize(
    ("arch", "pool"), [("test_resnet", "mean"), ("test_resnet", "none"), ("test_vit", "mean"), ("test_vit", "cls")]
)
def test_a_layer_read_in_a_sweep_equals_that_layer_read_alone(arch, pool, eager, capsys):
    options = {"size": 64, "pool": pool, "eager": eager}
    together = features(f"untrained:{arch}", ["all", None], **options)
    first, *_, last, default = together
    assert len(together) == {"test_resnet": 6, "test_vit": 7}[arch]
    assert default == "default"
    for layer in (first, last):
        assert_same_features(together[layer], features(f"untrained:{arch}", layer, **options), 0 if eager else 1e-5)
    assert_same_features(together[default], features(f"untrained:{arch}", size=64), 1e-5)
    assert "plain torch" not in capsys.readouterr().err


def test_stages_finer_submodules_and_the_default_take_one_pass_over_each_image():
    net, passes = create_untrained("test_resnet", 0, 32), []
    model = bench.Model("net", lambda: as_network(net, 32))
    net.conv1.register_forward_hook(lambda _, inputs, __: passes.append(len(inputs[0])))
    found = features(model, ["all", "layer2.0.conv1", None], batch=12)
    assert len(found) == 7
    assert passes.count(12) == 1


def test_a_sweep_and_a_single_layer_share_their_results_and_their_cache(cli, cache):
    run = ("run", "-m", "untrained:test_resnet", "-t", "bars", "--size=32", "--eager", "--json")
    swept = {each["layer"]: each for each in cli(*run, "--layer=all").json()}
    assert list(swept) == cli("list", "layers", "untrained:test_resnet").out.split()
    depths = [each["subject"]["depth"] for each in swept.values()]
    assert sorted(set(depths)) == depths
    assert depths[-1] == 1
    assert cli(*run, "--layer=layer2").json() == [swept["layer2"]]
    elsewhere = cli(*run, "--layer=layer2", "--layer=layer3", "--out=other").json()
    assert [(each["measures"], each["provenance"]["engine"]) for each in elsewhere] == [
        (swept[layer]["measures"], "cached") for layer in ("layer2", "layer3")
    ]
    whole = cli(*run, "--layer=layer2", "--pool=none").json()[0]
    assert whole["file"] != swept["layer2"]["file"]
    assert whole["measures"] != swept["layer2"]["measures"]


def test_each_pool_keeps_what_it_says_of_a_transformer_with_registers():
    with seeded():
        net = timm.create_model("test_vit", reg_tokens=4, img_size=64).eval()
    tokens = []
    with torch.no_grad(), net.blocks[2].register_forward_hook(lambda _, __, output: tokens.append(output)):
        net(normalised(64, net.pretrained_cfg["mean"], net.pretrained_cfg["std"]))
    expected = {"mean": tokens[0][:, 5:].mean(1), "cls": tokens[0][:, 0], "none": tokens[0].flatten(1)}
    for model in (model_of(net), bench.Model("spec", lambda: as_network(net, 64))):
        for pool, values in expected.items():
            assert_same_features(features(model, "blocks.2", pool=pool, size=64), values, 1e-5)


class WithRegisters(torch.nn.Module):
    """A transformer whose three registers have a name of their own, and stand before or after its 16 patches."""

    def __init__(self, *, last=False):
        super().__init__()
        self.last, self.embed = last, torch.nn.Conv2d(3, 8, 8, 8)
        self.cls_token, self.storage_tokens = (torch.nn.Parameter(torch.randn(1, count, 8)) for count in (1, 3))
        self.block = torch.nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)

    def tokens(self, images):
        patches = self.embed(images).flatten(2).transpose(1, 2)
        first, registers = (learnt.expand(len(images), -1, -1) for learnt in (self.cls_token, self.storage_tokens))
        return self.block(torch.cat([first, patches, registers] if self.last else [first, registers, patches], 1))

    def forward(self, images):
        return self.tokens(images)[:, 0]


@pytest.mark.parametrize(("pool", "kept"), [("mean", slice(4, None)), ("cls", slice(1))])
def test_registers_are_told_from_patches_whatever_their_name(pool, kept):
    with seeded():
        net = WithRegisters().eval()
    expected = net.tokens(normalised(32))[:, kept].mean(1)
    assert_same_features(features(model_of(net), "block", pool=pool, size=32), expected)


def test_registers_after_the_patches_are_never_averaged_in():
    model = model_of(WithRegisters(last=True))
    with pytest.raises(bench.BenchError, match="do not all come before its patches"):
        features(model, "block", size=32)
    assert features(model, "block", pool="none", size=32).shape == (12, 20 * 8)


class Overflows(torch.nn.Module):
    """Gives infinity for every image, or only for those with a short bar, which none of the probes is."""

    def __init__(self, below):
        super().__init__()
        self.below = below

    def forward(self, images):
        return images / ((images < 0).float().mean((1, 2, 3), keepdim=True) >= self.below)


@pytest.mark.parametrize("below", [2, 0.1])
@pytest.mark.parametrize("eager", [True, False])
def test_a_layer_that_is_not_finite_fails_alone_and_by_name(below, eager, cli, install, cache):
    net = tiny_net()
    install(bench.Model("net", lambda: bench.Network(net, 32, layers={"bad": Overflows(below)}), lambda: "weights"))
    run = ("run", "-m", "net", "-t", "bars", "--json", *["--eager"] * eager, "--layer=0", "--layer=default")
    first, default, bad = cli(*run, "--layer=bad").json()
    assert "layer 'bad' are not finite" in bad["error"]
    assert first["provenance"]["engine"] == ("torch on cpu" if eager else "onnxruntime on cpu")
    alone = cli(*run, "--force").json()
    assert [first["measures"], default["measures"]] == [each["measures"] for each in alone]
    assert "not finite" in cli(*run, "--layer=bad").json()[2]["error"]


def test_a_stage_that_is_no_submodules_output_is_still_read_as_timm_gives_it():
    net = create_untrained("coat_lite_tiny", 0, 64).eval()
    with torch.no_grad():
        expected = net.forward_intermediates(normalised(64), indices=[1], intermediates_only=True)[0].mean((2, 3))
    assert_same_features(features(bench.Model("net", lambda: as_network(net, 64)), "all")["serial_blocks2"], expected)


def test_a_layer_without_a_class_token_is_refused():
    with pytest.raises(bench.BenchError, match="'layer1' has no class token"):
        features("untrained:test_resnet", "layer1", pool="cls", size=32)


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        ("resnet152", ["layer1", "layer2", "layer3", "layer4"]),
        ("convnext_base", [f"features.{place}" for place in (1, 3, 5, 7)]),
        ("swin_t", [f"features.{place}" for place in (1, 3, 5, 7)]),
        ("vit_b_32", [f"encoder.layers.encoder_layer_{place}" for place in range(12)]),
        ("alexnet", [f"features.{place}" for place in (2, 5, 7, 9, 12)]),
    ],
)
def test_the_stages_of_torchvisions_networks_are_found(arch, expected):
    with torch.device("meta"):
        assert list(stages(torchvision.models.get_model(arch))) == expected


def test_a_live_torchvision_resnet_gets_the_features_of_the_same_weights_in_timm():
    twin = create_untrained("resnet18", 0, 64)
    live = torchvision.models.resnet18()
    live.load_state_dict(twin.state_dict())
    spec = features(bench.Model("spec", lambda: as_network(twin, 64)), ["all", None])
    found = features(model_of(live), ["all", None], size=64)
    assert len(found) == 5
    for layer, values in found.items():
        assert_same_features(values, spec[layer], 1e-5)


class Rotatable(Bars):
    dot_products_suffice = True


def test_whole_maps_give_the_same_measures_through_their_dot_products_and_are_not_cached(cache):
    model = bench.Model("net", lambda: bench.Network(tiny_net(), 128))
    options = {"layer": ["0", "2"], "pool": "none", "eager": True}
    short, again = (bench.run(model, Rotatable(), **options) for _ in range(2))
    assert sum(path.stat().st_size for path in cache.rglob("*.npz")) < 10_000
    assert [each.provenance.engine for each in (*short, *again)] == ["torch on cpu"] * 2 + ["cached"] * 2
    for one, whole in zip(short, bench.run(model, Bars(), **options), strict=True):
        assert one.headline.value == pytest.approx(whole.headline.value, abs=1e-6)


def test_shortened_vectors_keep_every_dot_product_and_keep_copies_equal(cache, monkeypatch):
    monkeypatch.setattr(whole_maps, "_BLOCK_BYTES", 20_000)
    long = 100 + np.random.default_rng(0).standard_normal((9, 1000)).astype(np.float32)
    long[7], long[8] = long[2], 0
    spool = whole_maps.Spool({"a": 1000}, 9)
    for rows in (long[:4], long[4:]):
        spool.add("a", rows)
    short, long = spool.shortened("a").astype(float), long.astype(float)
    assert short.shape == (9, 7)
    assert short[7].tolist() == short[2].tolist()
    assert not short[8].any()
    np.testing.assert_allclose(short @ short.T, long @ long.T, rtol=2e-7)
    np.testing.assert_allclose(*(np.linalg.norm(x[0] - x[1]) for x in (short, long)), rtol=1e-5)


def test_whole_maps_that_cannot_fit_are_refused_before_any_is_computed(cache, monkeypatch):
    net, seen = tiny_net(), []
    net.register_forward_hook(lambda _, inputs, __: seen.append(len(inputs[0])))
    model, options = bench.Model("net", lambda: bench.Network(net, 128)), {"pool": "none", "eager": True, "batch": 12}
    monkeypatch.setattr(whole_maps, "MOST_BYTES", 10_000)
    with pytest.raises(bench.BenchError, match="What would fit: --pool mean; one of these layers at a time: 4"):
        bench.run(model, Bars(), layer=["0", "4"], **options)
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    with pytest.raises(bench.BenchError, match="GB of disk"):
        bench.run(model, Rotatable(), layer="0", **options)
    assert max(seen) < 12


def test_a_name_replaces_the_spec_and_never_mixes_two_models(cli):
    run = ("run", "-t", "bars", "--size=32", "--eager", "--json")
    plain = [cli(*run, "-m", f"untrained:test_resnet#seed={seed}").json()[0] for seed in (0, 1)]
    for seed, unnamed in enumerate(plain):
        (named,) = cli(*run, "-m", f"untrained:test_resnet#seed={seed}", "--name", "My net").json()
        assert named["model"] == "My net"
        assert named["subject"]["spec"] == unnamed["model"]
        assert named["measures"] == unnamed["measures"]
    assert plain[0]["measures"] != plain[1]["measures"]


def test_a_named_series_keeps_its_epochs_in_worker_processes(sweep):
    done = sweep.finish(sweep.start("--name=Toy", "--jobs=2"))
    assert [(each["model"], each["subject"]["series"]) for each in done.pairings] == [
        (f"Toy@ep{epoch}", "Toy") for epoch in range(1, 5)
    ]


def test_the_mean_of_a_large_blank_map_stays_exact_on_the_fast_path(capsys):
    net = torch.nn.Sequential(torch.nn.Conv2d(3, 16, 1), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    found = features(bench.Model("net", lambda: bench.Network(net, 224)), "0", eager=False)
    assert_same_features(found, net[0](normalised(224)).double().mean((2, 3)), 1e-5)
    assert "plain torch" not in capsys.readouterr().err
