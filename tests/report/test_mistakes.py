"""`bench plot --mistakes` marks the right picture and the model's choice on trials that the model failed."""

import numpy as np
import pytest

import bench
from toys import Colour, Knows, Scripted


def labels(figure):
    return [[ax.get_xlabel() for ax in strip.axes] for strip in figure.subfigs]


def test_the_marks_are_on_the_odd_picture_and_on_the_one_that_was_chosen(cli, install):
    install(Colour())
    bench.run(Scripted(2), "colour", name="third", out="results")
    (figure,) = bench.plot("third", "colour", mistakes=True).values()
    assert len(figure.subfigs) == 5, "one trial for each step"
    for strip, marks in zip(figure.subfigs, labels(figure), strict=True):
        orders = [np.argsort(ax.images[0].get_array()[100, 100]) for ax in strip.axes]
        assert marks.index("model") == 2
        others = [tuple(order) for order, mark in zip(orders, marks, strict=True) if mark != "right"]
        assert len(set(others)) == 1, "the three other patches share a hue"


@pytest.mark.parametrize(("task", "cause"), [("colour", "makes no mistake"), ("bars", "no trials with a right answer")])
def test_without_mistakes_it_says_why(task, cause, cli, install):
    install(Colour())
    bench.run(Knows() if task == "colour" else "pixels", task, name="it", out="results")
    with pytest.raises(bench.UsageError, match=cause):
        bench.plot("it", task, mistakes=True)
