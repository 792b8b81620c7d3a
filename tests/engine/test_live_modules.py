import copy

import numpy as np
import pytest
import timm
import torch
import torchvision
from PIL import Image

import bench
from bench.api.modules import Tap
from toys import Bars, features, normalised, tiny_net


@pytest.mark.parametrize("wrap", [lambda net: net, lambda net: bench.Network(net, 32), torch.nn.DataParallel])
def test_a_module_in_train_mode_is_scored_in_eval_mode_and_left_as_it_was(wrap):
    net = tiny_net().double()
    net[2].eval()
    weights, rng = copy.deepcopy(net.state_dict()), torch.get_rng_state()
    (scored,) = bench.run(wrap(net), Bars(), size=32, force=True)
    assert [part.training for part in net] == [True, True, False, True, True, True]
    torch.testing.assert_close(net.state_dict(), weights, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), rng)
    (expected,) = bench.run(tiny_net().eval(), Bars(), size=32, eager=True, force=True)
    assert scored.headline.value == pytest.approx(expected.headline.value, abs=1e-4)


def test_a_torchvision_model_is_read_before_its_classifier():
    net = torchvision.models.shufflenet_v2_x0_5().eval()
    found = features(bench.Model("net", lambda: net), size=32)
    net.fc = torch.nn.Identity()
    with torch.no_grad():
        np.testing.assert_allclose(found, net(normalised(32)), rtol=1e-4, atol=1e-7)


def test_a_timm_model_brings_its_own_size_and_normalisation():
    net = timm.create_model("test_vit", dynamic_img_size=False).eval()
    with torch.no_grad():
        expected = net.forward_head(net.forward_features(normalised(160, [0.5] * 3, [0.5] * 3)), pre_logits=True)
    np.testing.assert_allclose(features(bench.Model("net", lambda: net)), expected, atol=1e-4)


def test_an_inner_layer_is_averaged_over_positions_before_a_later_relu_changes_it():
    net = tiny_net().eval()
    net[2].inplace = True
    with torch.no_grad():
        expected = net[:2](normalised(32)).mean((2, 3))
    np.testing.assert_allclose(features(bench.Model("net", lambda: net), size=32, layer="1"), expected, atol=1e-5)


def test_a_failure_raises_and_keeps_what_was_scored():
    with pytest.raises(bench.BenchError, match="not finite") as raised:
        bench.run([lambda images: np.full((len(images), 2), np.inf), "pixels"], Bars())
    assert [result.model for result in raised.value.results] == ["pixels"]


def live(net, **options):
    return features(bench.Model("net", lambda: net), **options)


@pytest.mark.parametrize(
    ("layer", "axes"), [("layers.1", (1, 2)), ("layers.0.blocks.0.mlp", 1), ("patch_embed.proj", (2, 3))]
)
def test_each_of_a_swins_layouts_is_averaged_over_its_positions(layer, axes):
    net = timm.create_model("swin_tiny_patch4_window7_224", embed_dim=24, depths=(1, 1, 1, 1)).eval()
    with torch.no_grad():
        expected = Tap(net, layer)(normalised(224)).mean(axes)
    assert expected.shape[1] in (24, 48)
    np.testing.assert_allclose(live(net, layer=layer), expected, atol=1e-5)


class Permuted(torch.nn.Module):
    def __init__(self, order, fixed=False, flat=False):
        super().__init__()
        self.conv, self.layer, self.order, self.fixed, self.flat = (
            torch.nn.Conv2d(3, 8, 4, 4),
            torch.nn.Identity(),
            order,
            fixed,
            flat,
        )

    def forward(self, images):
        assert not self.fixed or images.shape[-1] == 32
        maps = self.conv(images)
        return self.layer((maps.flatten(2) if self.flat else maps).permute(self.order)).new_ones(len(images), 2)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1), (0, 1, 2), (0, 2, 1), (2, 0, 1)])
def test_a_layout_is_told_even_where_there_are_as_many_channels_as_rows(order):
    net = Permuted(order, flat=len(order) == 3)
    with torch.no_grad():
        expected = net.conv(normalised(32)).mean((2, 3))
    np.testing.assert_allclose(live(net, size=32, layer="layer"), expected, atol=1e-5)


def test_a_layout_that_cannot_be_told_is_an_error_that_says_how_to_declare_it():
    net = Permuted((0, 2, 3, 1), fixed=True)
    with pytest.raises(bench.BenchError, match="layout='NHWC'"):
        live(net, size=32, layer="layer")
    declared = bench.Network(net, 32, layers={"layer": Tap(net, "layer", layout="NHWC")})
    np.testing.assert_allclose(live(declared, layer="layer"), net.conv(normalised(32)).mean((2, 3)).detach(), atol=1e-5)


class PoolingHead(torch.nn.Module):
    """As SigLIP's: a last layer under `head` that is no classifier."""

    def __init__(self):
        super().__init__()
        self.body, self.head = tiny_net(), torch.nn.Sequential(torch.nn.Linear(6, 24), torch.nn.Linear(24, 6))

    def forward(self, images):
        pooled = self.body(images)
        return pooled + self.head(pooled)


def clip_with_gelu():
    return timm.create_model("vit_base_patch32_clip_224.openai", embed_dim=24, depth=1, num_heads=1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (PoolingHead, r"head\.1 is named like a classifier"),
        (type("SiglipVisionModel", (PoolingHead,), {"__module__": "transformers.models.siglip"}), "own mean and std"),
        (clip_with_gelu, "trained with QuickGELU"),
        (lambda: torch.nn.Sequential(timm.create_model("test_vit")), "wraps a timm model whose mean"),
        (lambda: timm.create_model("test_resnet", in_chans=1), "takes 1 channel"),
    ],
)
def test_a_module_that_would_not_run_as_its_makers_meant_is_refused(make, cause):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        net = make()
    with pytest.raises(bench.BenchError, match=rf"{cause}.*bench\.Network"):
        bench.run(net, Bars(), eager=True)


def test_embed_gives_a_row_for_each_image_and_says_that_it_takes_no_spec():
    greys = [200, 10, 200]
    pool = bench.Stimuli.from_images({"grey": greys}, (Image.new("L", (8, 8), grey) for grey in greys))
    corner = bench.Model("corner", lambda: bench.Encoder(lambda pixels: pixels[:, 0, 0], 8))
    assert bench.embed(corner, pool).tolist() == [[grey] * 3 for grey in greys]
    with pytest.raises(bench.BenchError, match=r"bench\.resolve\(spec\)\[0\], not a str"):
        bench.embed("pixels", pool)
