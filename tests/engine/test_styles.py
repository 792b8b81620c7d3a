"""Styles redraw the pictures of any task, and distances embed nothing again."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from scipy.stats import pearsonr

import bench
from bench.kit import styles
from toys import Bars, Colour, Counting, Knows


@pytest.mark.parametrize(
    ("style", "paper", "ink", "side"), [("inverted", 0, 255, 40), ("faint", 255, 127, 40), ("smaller", 255, 0, 30)]
)
def test_a_style_keeps_a_square_a_square_in_the_middle(style, paper, ink, side):
    picture = Image.new("RGB", (80, 80), "white")
    picture.paste("black", (20, 20, 60, 60))
    pixels = np.asarray(styles.STYLES[style](picture))[..., 0].astype(int)
    assert pixels[0, 0] == paper
    assert pixels[40, 40] == ink
    for across in np.nonzero(np.abs(pixels - ink) < np.abs(pixels - paper)):
        assert across.min() == 40 - side / 2
        assert across.max() == 39 + side / 2


def test_every_style_is_embedded_once_and_the_original_is_the_default_result(cache):
    encoder = Counting()
    results = bench.run(encoder.model(), Bars(), style="all")
    assert [result.protocol.style for result in results] == [None, "inverted", "smaller", "faint"]
    assert len({result.headline.value for result in results}) == 4
    assert bench.run(encoder.model(), Bars())[0].protocol == results[0].protocol
    assert bench.run(encoder.model(), Bars(), style="faint")[0].headline == results[3].headline


@pytest.mark.parametrize("distance", ["correlation", "euclidean"])
def test_a_distance_equals_scipys_and_embeds_nothing_again(distance, cache):
    encoder, pool = Counting(), Bars().stimuli(Bars().settings())
    bench.run(encoder.model(), Bars())
    seen, (result,) = encoder.seen, bench.run(encoder.model(), Bars(), distance=distance)
    assert encoder.seen == seen
    features = encoder(np.stack([image.convert("RGB") for image in pool.images()]))
    expected = pearsonr(cdist(features[:1], features, distance)[0], pool.table["length"]).statistic
    assert result.headline.value == pytest.approx(expected, abs=1e-5)


def test_a_subject_that_answers_for_itself_sees_the_style_and_has_no_distance():
    class Looks(Knows):
        def respond(self, trials, stimuli):
            self.pixel = stimuli.image(0).getpixel((0, 0))
            return super().respond(trials, stimuli)

    subject, original = Looks(), Colour().stimuli(Colour().settings()).image(0).getpixel((0, 0))
    bench.run(subject, Colour(), style="inverted")
    assert subject.pixel == tuple(255 - value for value in original)
    with pytest.raises(bench.BenchError, match="distance"):
        bench.run(subject, Colour(), distance="euclidean")


def test_a_styled_result_verifies_and_rescores_as_itself(cli):
    assert cli("run", "-m", "lowlevel", "-t", "dmts", "--style=inverted", "--distance=euclidean").status == 0
    verified = cli("verify", "results")
    assert verified.status == 0, verified.out + verified.err
    (stored,), (again,) = bench.load_results(), bench.rescore("dmts", published=False)
    assert again.protocol.style == "inverted"
    assert again.setup.distance == "euclidean"
    assert again.headline == stored.headline


@pytest.mark.parametrize("option", ["--style=bold", "--distance=manhattan"])
def test_an_unknown_name_is_refused_with_the_known_ones(option, cli):
    run = cli("run", "-m", "pixels", "-t", "bars", option)
    assert run.status == 2
    assert "faint" in run.err or "euclidean" in run.err


def test_a_style_that_fails_is_named_and_the_others_are_scored(monkeypatch):
    monkeypatch.setitem(styles.STYLES, "inverted", lambda picture: 1 / 0)
    with pytest.raises(bench.PairingsFailed) as failed:
        bench.run(Counting().model(), Bars(), style="all")
    assert [failure.style for failure in failed.value.failures] == ["inverted"]
    assert [result.protocol.style for result in failed.value.results] == [None, "smaller", "faint"]
