import numpy as np
import pytest
import torch

import bench
from bench.encoding import fast
from bench.encoding.eager import Eager
from bench.kit.torch_state import seeded
from toys import Bars, features, tiny_net


def engine(model, **options):
    return bench.run(model, Bars(), force=True, device="cpu", **options)[0].provenance.engine


@pytest.mark.parametrize(("arch", "size"), [("test_resnet", 64), ("test_vit", 160), ("test_convnext", 96)])
def test_the_default_is_the_fast_path_and_agrees_with_eager(arch, size, capsys):
    quick, exact = (features(f"untrained:{arch}", size=size, eager=eager) for eager in (False, True))
    assert "plain torch" not in capsys.readouterr().err
    assert 0 < np.abs(quick - exact).max() <= 1e-4 * np.abs(exact).max()


class Then(torch.nn.Module):
    def __init__(self, step):
        super().__init__()
        self.net, self.step = tiny_net(), step

    def forward(self, images):
        return self.step(self.net(images))


@pytest.mark.parametrize(
    "step",
    [
        lambda x: x * 2 if x.sum() > 1e9 else x,
        lambda x: torch.special.bessel_j0(x),
        lambda x: x + torch.jit.is_tracing(),
    ],
    ids=["branches on a value", "has no ONNX operator", "exports wrongly"],
)
def test_a_model_that_cannot_take_it_runs_eagerly_with_the_same_results(step):
    model = bench.Model("odd", lambda: bench.Network(Then(step), 32))
    assert engine(model) == "torch on cpu"
    np.testing.assert_array_equal(features(model, eager=False), features(model, eager=True))


class UnusualWeights(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.normed = torch.nn.utils.parametrizations.weight_norm(torch.nn.Conv2d(3, 3, 3))
        self.channels_last = torch.nn.Conv2d(3, 3, 3).to(memory_format=torch.channels_last)
        self.norm = torch.nn.BatchNorm2d(3, eps=3)
        self.first, self.tied, self.unused = (torch.nn.Linear(3, 3) for _ in range(3))
        self.tied.weight = self.first.weight
        self.listed = torch.nn.ParameterList([torch.randn(3), torch.tensor(2.0)])
        self.register_buffer("order", torch.tensor([2, 0, 1]))
        self.register_buffer("unsaved", torch.rand(3), persistent=False)

    def forward(self, images):
        pooled = self.norm(self.channels_last(self.normed(images))).mean((2, 3))
        return (self.tied(self.first(pooled)) * self.listed[0] * self.listed[1] + self.unsaved)[:, self.order]


@pytest.mark.parametrize("build", [UnusualWeights, lambda: torch.nn.AvgPool2d(4)], ids=["unusual", "none"])
def test_weights_of_every_kind_reach_the_fast_path_and_are_left_as_they_were(build):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 16, 16, 3), dtype=np.uint8)
    with seeded():
        eager = Eager(bench.Network(build(), 16))
    before = eager(pixels)
    assert fast.agrees(fast.Exported(eager.module, pixels)(pixels), before)
    np.testing.assert_array_equal(eager(pixels), before)


def test_the_check_holds_the_stated_tolerance():
    exact = np.array([[10.0, 0.0]], dtype=np.float32)
    assert [fast.agrees(exact + error, exact) for error in (9e-4, 11e-4, np.nan)] == [True, False, False]


def test_lower_precision_is_only_ever_asked_for():
    model = bench.Model("net", lambda: bench.Network(tiny_net(), 32))
    with torch.autocast("cpu", torch.bfloat16):
        inside = features(model)
    np.testing.assert_array_equal(inside, features(model))
    assert np.abs(features(model, precision="bfloat16") - inside).max() > 1e-4
    assert engine(model) == "onnxruntime on cpu"
    assert engine(model, precision="bfloat16") == "torch on cpu"


def test_tf32_is_off_inside_and_the_callers_setting_returns():
    seen = []
    before = torch.backends.cudnn.conv.fp32_precision

    def note(x):
        seen.append((torch.backends.cudnn.conv.fp32_precision, torch.backends.cuda.matmul.fp32_precision))
        return x

    features(bench.Model("net", lambda: bench.Network(Then(note), 32)))
    assert set(seen) == {("ieee", "ieee")}
    assert torch.backends.cudnn.conv.fp32_precision == before


@pytest.mark.parametrize("room", [3, 0])
def test_running_out_of_memory_halves_the_batch(room):
    def squeeze(x):
        if len(x) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return x

    pixels = np.random.default_rng(0).integers(0, 256, (13, 32, 32, 3), dtype=np.uint8)
    cramped = Eager(bench.Network(Then(squeeze), 32))
    if room:
        np.testing.assert_allclose(cramped(pixels), Eager(bench.Network(tiny_net(), 32))(pixels), atol=1e-6)
        assert cramped.most == 3
    else:
        with pytest.raises(bench.BenchError, match="One image does not fit"):
            cramped(pixels)


def test_a_model_that_sets_cudnns_flags_runs():
    def flagged(x):
        with torch.backends.cudnn.flags(enabled=False):
            return x + torch.backends.cuda.matmul.allow_tf32

    plain = features(bench.Model("plain", lambda: bench.Network(tiny_net(), 32)))
    np.testing.assert_array_equal(features(bench.Model("net", lambda: bench.Network(Then(flagged), 32))), plain)
    assert torch.backends.cudnn.allow_tf32


def test_a_failed_export_prints_nothing_where_json_goes(capfd):
    def smoothed(x):
        return torch.nn.functional.interpolate(x[:, None, None], (1, 5), mode="bicubic", antialias=True)[:, 0, 0]

    assert engine(bench.Model("net", lambda: bench.Network(Then(smoothed), 32))) == "torch on cpu"
    assert capfd.readouterr().out == ""
