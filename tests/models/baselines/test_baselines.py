import numpy as np
import pytest
import torch

import bench
from bench_baselines.encoders import compactness, cues, descriptors, lowlevel, pixels, shape


def picture(*boxes, background=255):
    image = np.full((200, 200, 3), background, dtype=np.uint8)
    for x, y, side in boxes:
        image[y : y + side, x : x + side] = 255 - background
    return image


def test_pixels_is_the_ink_whatever_the_background():
    dark, light = pixels(np.stack([picture((10, 10, 20), background=level) for level in (0, 255)]))
    np.testing.assert_array_equal(dark, light)
    assert dark.sum() == pytest.approx(400)


def test_the_cues_of_two_squares():
    assert cues(picture((20, 20, 40), (140, 20, 40))) == pytest.approx((0.08, 1.6, 0.16), rel=0.02)


def test_lowlevel_sees_ratios_and_not_places():
    images = [picture((20, 20, 20)), picture((150, 90, 20)), picture((20, 20, 40)), picture((20, 20, 80)), picture()]
    near = bench.Subject(lowlevel(np.stack(images))).similarity(range(5))
    assert near[0, 1] == pytest.approx(1)
    assert near[0, 2] == pytest.approx(near[2, 3], abs=0.01)
    assert near[0, 3] < near[0, 2] < 0.9


def test_compactness_sees_how_many_squares_there_are_and_not_their_size():
    one, large, two = picture((20, 20, 20)), picture((20, 20, 80)), picture((20, 20, 40), (140, 20, 40))
    four = picture(*((x, y, 30) for x in (20, 120) for y in (20, 120)))
    near = bench.Subject(compactness(np.stack([one, large, two, four, picture()]))).similarity(range(5))
    assert near[0, 1] == pytest.approx(1, abs=0.01)
    assert near[1, 2] == pytest.approx(np.exp(-(np.log(2) ** 2)), abs=0.03)
    assert near[2, 3] == pytest.approx(near[1, 2], abs=0.03)
    assert near[0, 4] < 0.01


def test_the_descriptors_of_a_square_and_of_a_bar():
    bar = picture((20, 20, 40), (60, 20, 40), (100, 20, 40))
    assert descriptors(picture((20, 20, 80))) == pytest.approx((16, 1, 6, 1), rel=0.03)
    assert descriptors(bar) == pytest.approx((64 / 3, 1, 3.6, 3), rel=0.03)


def test_shape_sees_no_place_size_or_rotation():
    bar, large = picture((20, 20, 30), (50, 20, 30)), picture((20, 90, 70), (90, 90, 70))
    near = bench.Subject(shape(np.stack([bar, large, np.rot90(bar), picture((20, 20, 40)), picture()]))).similarity(
        [0], range(5)
    )
    assert near[0, 1:3] == pytest.approx(1, abs=0.002)
    assert near[0, 3] < 0.9
    assert near[0, 4] < 0.01


@pytest.mark.parametrize("baseline", ["compactness", "lowlevel"])
def test_no_baseline_of_cues_wins_the_number_score(baseline):
    (result,) = bench.run(baseline, "numerosity", quick=True)
    assert result.measures["weber_r"].value > 0.45
    assert result.headline.high < 0.15


def test_untrained_weights_follow_their_seed_and_keep_their_residual_branches():
    first, again, other = (
        bench.resolve(f"untrained:test_resnet{s}")[0].load().module for s in ("", "#seed=0", "#seed=1")
    )
    torch.testing.assert_close(first.state_dict(), again.state_dict())
    assert not torch.equal(first.net.layer1[0].conv1.weight, other.net.layer1[0].conv1.weight)
    assert (first.net.layer1[0].bn2.weight == 1).all()


def test_pixels_lands_on_an_independent_implementations_values():
    oddball, dmts = bench.run("pixels", ["oddball", "dmts"])
    expected = [
        (oddball, {"accuracy": 0.33, "human_r": 0.35, "baboon_r": 0.79, "search_rsa_r": 0.09, "human_match": 0.09}),
        (dmts, {"accuracy": 0.29, "choice_time_r": -0.03, "encoding_time_r": -0.24, "mdl_r": -0.39}),
    ]
    for result, values in expected:
        assert {name: result.measures[name].value for name in values} == pytest.approx(values, abs=0.03)
