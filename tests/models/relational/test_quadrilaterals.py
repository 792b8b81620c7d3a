import numpy as np
import pytest

from bench.api.images import fit_square
from bench_oddball.design import ROTATIONS, SCALES
from bench_oddball.drawing import draw
from bench_oddball.shapes import references, turn, variants
from bench_oddball.symbolic import bits
from bench_relational.oddball import views
from bench_relational.oddball.quadrilaterals import APART, KINDS, distance_to_task, other_shapes


def test_training_validation_and_task_share_no_scale_and_no_rotation():
    training = views.training_views(np.random.default_rng(0), 2000)
    for column, task, gap in ((0, SCALES, 0.004), (1, ROTATIONS, 0.8)):
        validation = np.unique(views.VALIDATION[:, column])
        assert np.abs(training[:, column, None] - np.r_[task, validation]).min() > gap
        assert np.abs(validation[:, None] - task).min() > gap
        assert training[:, column].min() < min(task) < max(task) < training[:, column].max()


def test_training_images_are_what_the_benchmark_would_show():
    kite = references()["kite"]
    images = views.render([kite], np.array([[1.1, 20.0]]), 64)
    assert np.array_equal(images[0, 3, 0], fit_square(draw(variants(kite)[3], 1.1, 20), 64)[..., 0])


def test_a_trial_has_five_of_one_variant_and_the_odd_one_where_it_says():
    rng = np.random.default_rng(0)
    trials, odd = views.deal(rng, 3, 8, panel_views=views.shuffled(rng, 2000, 8))
    variant = trials // 8
    is_odd = variant == variant[np.arange(2000), odd, None]
    assert (is_odd.sum(axis=1) == 1).all()
    assert (np.ptp(variant[~is_odd].reshape(-1, 5), axis=1) == 0).all()
    assert (np.ptp(variant // 5, axis=1) == 0).all()
    assert (variant[is_odd] % 5 == 0).mean() == pytest.approx(0.5, abs=0.04)


def test_a_test_shape_is_recognised_however_it_is_shown():
    deviant = variants(references()["irregular"])[2]
    disguised = np.roll(turn(deviant * [-2, 2], 1.0)[::-1], 1, axis=0) + 5
    assert distance_to_task(disguised[None]) == pytest.approx(0, abs=1e-6)


def test_other_shapes_keep_away_from_the_task_and_span_its_regularity():
    shapes = other_shapes(len(KINDS), np.random.default_rng(0))
    assert distance_to_task(np.concatenate([variants(shape) for shape in shapes])).min() >= APART
    coded = dict(zip(KINDS, map(bits, shapes), strict=True))
    assert coded["rectangle"][:4].all()
    assert coded["rhombus"][10:16].all()
    assert coded["right kite"][[0, 2]].all()
    assert coded["trapezoid"][4:10].any()
    assert min(each.sum() for each in coded.values()) <= 4
