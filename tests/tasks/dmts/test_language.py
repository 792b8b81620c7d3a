import numpy as np
import pytest
from PIL import Image

from bench_dmts import human
from bench_dmts.drawing import draw, programs, strokes
from bench_dmts.language import ProgramError, cost, parse


def test_each_programs_cost_is_the_published_mdl():
    assert {shape: cost(parse(text)) for shape, text in programs().items()} == human.shipped_shapes()["mdl"].to_dict()


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Turn(-2/4)", 8), ("Move(+3)", 4), ("Repeat(2){Trace}", 4), ("Trace(speed=1,duration=2)", 4)],
)
def test_a_number_costs_what_is_written(text, expected):
    assert cost(parse(text)) == expected


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("Turn(1); Move(2); Trace", 3j),
        ("Subprogram { Turn(1); Move }; Trace(speed=-1/2, duration=3)", -1.5),
        ("Repeat(4) { Trace; Turn(-1) }", 0),
        ("Trace(acceleration=1)", 1.98),
        ("Trace(turningSpeed=1); Trace", 1),
    ],
)
def test_where_the_pen_ends(text, end):
    assert strokes(parse(text))[-1][-1] == pytest.approx(end, abs=1e-9)


@pytest.mark.parametrize("scale", [1, 1.5])
def test_a_line_has_its_stated_size_and_place(scale):
    ink = 1 - np.asarray(draw("Trace", scale)) / 255
    assert ink.sum() == pytest.approx((121.6 * 6.4 + np.pi * 3.2**2) * scale**2, rel=0.02)
    assert np.array_equal(ink, ink[::-1, ::-1])


def test_the_drawings_match_the_originals(originals):
    overlaps = []
    for shape, text in programs().items():
        ours = 255 - np.asarray(draw(text))
        theirs = np.asarray(Image.open(originals / "dmts" / "stimuli" / f"{shape}.png").getchannel("A"))
        overlaps.append(np.minimum(ours, theirs).sum() / np.maximum(ours, theirs).sum())
    assert np.mean(overlaps) >= 0.96
    assert min(overlaps) >= 0.925


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "found the end"),
        ("Trace Trace", "';' or the end at character 7"),
        ("Turn", "Expected '\\('"),
        ("Turn(1/0)", "whole number from 1"),
        ("Repeat(1/2) { Trace }", "Expected '\\)'"),
        ("Trace(speed=1, speed=2)", "found 'speed'"),
        ("Repeat { Trace", "Expected '}'"),
        ("Move", "draws nothing"),
        ("Subprogram {" * 21 + "Trace" + "}" * 21, "nest at most 20"),
        ("Repeat(999999) {" * 20 + "Move" + "}" * 20, "at most 100,000 steps"),
        ("Trace(duration=2001)", "at most 100,000 steps"),
        ("Trace;" * 2000, "at most 10,000 characters"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_program_is_refused_with_the_cause(text, cause):
    with pytest.raises(ProgramError, match=cause):
        draw(text)
