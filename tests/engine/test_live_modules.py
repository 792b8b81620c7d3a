import copy

import numpy as np
import pytest
import timm
import torch
import torchvision

import bench
from bench.api.images import fit_square
from toys import Bars, features, tiny_net


def normalised(size, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)):
    pixels = np.stack([fit_square(image, size) for image in Bars().stimuli(Bars().settings()).images()])
    return torchvision.transforms.Normalize(mean, std)(torch.tensor(pixels).permute(0, 3, 1, 2) / 255)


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
