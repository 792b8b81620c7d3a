import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import bench
from bench.humans import rated
from bench_triangles import drawing, human
from bench_triangles.task import Triangles

TASK = Triangles()


def measured(dissimilarity):
    responses = human.pairs()[rated.PAIR].assign(dissimilarity=dissimilarity)
    return rated.measure_ratings(TASK.pairs, responses, TASK.settings(), scaled=True).measures


def test_all_ratings_of_all_pairs_ship():
    (people,) = human.published().groups.values()
    assert people.participants == 91
    assert people.count == 12_091
    assert len(people.trials[rated.PAIR].drop_duplicates()) == len(human.pairs()) == 1128


def test_a_triangle_is_a_line_of_two_pixels_with_a_disc_on_its_first_vertex():
    corners = np.array([[100.0, 100], [400, 100], [100, 300]])
    ink = 1 - np.asarray(drawing.draw(corners)) / 255
    assert ink[90:110, 250].sum() == pytest.approx(2)
    assert ink[97:104, 97:104].min() == 1
    assert ink[150, 150] == ink[295:305, 104].min() == 0


def test_the_stated_figures_follow_from_the_data():
    thinness, (first, second) = drawing.properties()["thinness"].to_numpy(), human.pairs()[rated.PAIR].to_numpy().T
    for name, measure in measured(np.abs(thinness[first] - thinness[second])).items():
        assert measure.value == pytest.approx(TASK.measures[name].references["thinness"], abs=0.005)
    ceiling = rated.describe(TASK.pairs, human.published().groups["people"], scaled=True).ceiling
    assert ceiling.value == pytest.approx(TASK.measures["human_match"].ceiling, abs=0.01)


@pytest.mark.parametrize("control", ["area", "perimeter"])
def test_size_alone_cannot_win(control):
    measures = measured(human.pairs()[control])
    assert measures["rating_r"].value > 0.2
    assert measures["human_match"].value is None


@pytest.mark.parametrize(("model", "plain", "headline"), [("lowlevel", 0.48, -0.15), ("pixels", 0.15, 0.04)])
def test_the_baselines_get_the_values_of_a_separate_computation(model, plain, headline):
    (result,) = bench.run(model, "triangles")
    assert result.measures["rating_r"].value == pytest.approx(plain, abs=0.03)
    assert result.headline.value == pytest.approx(headline, abs=0.03)


def test_a_labs_raters_replace_the_published_ones_and_rescoring_equals_a_run(tmp_path):
    (published,) = bench.run("lowlevel", "triangles", out=tmp_path / "r", trials=True)
    pairs = pd.read_csv(next((tmp_path / "r").rglob("*.responses.csv")))[::3]
    noisy = pairs["dissimilarity"].rank() + np.random.default_rng(0).normal(0, 100, len(pairs))
    table = {"triangle_1": pairs["second"] + 1, "triangle_2": pairs["first"] + 1, "similarity": -noisy}
    pd.DataFrame(table).to_csv(tmp_path / "h.csv", index=False)
    (fresh,) = bench.run("lowlevel", "triangles", human=tmp_path / "h.csv")
    (again,) = bench.rescore("triangles", human=tmp_path / "h.csv", results=tmp_path / "r", published=False)
    assert fresh.measures["rating_r"].value == pytest.approx(spearmanr(pairs["dissimilarity"], noisy).statistic)
    assert again.measures == fresh.measures
    assert published.people is None


def test_the_summary_counts_raters_who_gave_one_rating_throughout(cli):
    pairs = pd.DataFrame({"triangle_1": 1, "triangle_2": range(2, 22)})
    raters = [pairs.assign(participant="a", similarity=range(20)), pairs.assign(participant="b", similarity=4)]
    pd.concat(raters).to_csv("h.csv", index=False)
    assert "1 rater(s) left out" in cli("run", "-m", "pixels", "-t", "triangles", "--human=h.csv").err
