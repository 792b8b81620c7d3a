"""What the board and trajectories get from the task."""

from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pytest

from bench.api.images import fit_square
from bench_numerosity.design import BARS, SETS
from bench_numerosity.drawing.pool import Display

AWKWARD = r"_$\bad{$"


@pytest.fixture(scope="module")
def results(score, undrawn, mixed):
    rng = np.random.default_rng(0)
    pool = undrawn(rng, SETS[:1])
    pool.table["set"] = AWKWARD
    observers = {AWKWARD: mixed(pool.table, rng, 1), "constant": np.ones((len(pool), 2))}
    return [
        SimpleNamespace(
            model=name, subject=SimpleNamespace(epoch=epoch, baseline=name == "constant"), **vars(score(features, pool))
        )
        for epoch, (name, features) in enumerate(observers.items())
    ]


def test_figures_render_with_awkward_names_and_undefined_measures(task, results):
    effects, line, weber = task.figures(results).values()
    for figure in (effects, line, weber):
        figure.savefig(BytesIO(), format="png", dpi=20)
    assert len(effects.legends[0].get_texts()) == 2
    assert "undefined" in [text.get_text() for text in line.axes[0].texts]
    drawn = {one.get_label(): one.get_ydata() for ax in weber.axes for one in ax.lines}
    assert list(drawn["people from age 3 to adulthood"]) == [0.525, 0.383, 0.229, 0.179, 0.108]
    assert "constant (mean undefined)" in drawn


def test_the_number_line_is_drawn_at_each_epoch(task, results):
    (figure,) = task.trajectory_figures(results).values()
    assert [(text.get_text(), round(text.get_position()[1])) for text in figure.axes[0].texts[-2:]] == [
        ("epoch 0", 2),
        ("epoch 1", 3),
    ]
    assert list(figure.axes[0].lines[2].get_xdata()) == results[0].details["number_line"]["positions"]


def test_the_example_shows_six_sets_and_ends_with_the_bars(task):
    sheet, side, gap = np.asarray(task.example()), 224, 6
    for place, (one, count) in enumerate(zip((*SETS[1:], BARS), (7, 5, 2, 9, 4, 3), strict=True)):
        top, left = gap + np.array(divmod(place, 3)) * (side + gap)
        drawn = fit_square(Display(one, count, 22 if one == BARS else 12).draw(task.settings()), side)
        np.testing.assert_array_equal(sheet[top : top + side, left : left + side], drawn)


def test_the_weber_fraction_is_drawn_only_beside_a_baseline(task, results):
    assert [len(task.figures(some)) for some in (results, results[:1], results[:1] * 2)] == [3, 2, 2]
