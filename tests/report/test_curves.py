import numpy as np
import pandas as pd
import pytest

import bench
from bench import AgeCurve, Measure
from bench.report.course import Course
from bench.report.curves import Ages, Curve, match_with_people, power_law
from fakes import result
from sweep_plugin import Series
from toys import Bars

EPOCHS = [*range(11), 15, 20, 45, 90]


def curve(values, epochs=EPOCHS, spread=0.001):
    return Curve("t", "m", "", epochs, [Measure(v, v - spread, v + spread) for v in values])


@pytest.mark.parametrize(("a", "b"), [(0.2, 0.15), (-0.4, 0.33), (0.9, -0.5), (0.01, 1)])
def test_a_known_exponent_is_recovered_and_epoch_0_is_left_out(a, b):
    fit = power_law(curve([99, *(a * epoch**b for epoch in EPOCHS[1:])]))
    assert fit.a == pytest.approx(a)
    assert fit.b == pytest.approx(b)
    assert fit.r2 == pytest.approx(1)
    assert fit.n == 14
    assert fit.note == ""
    assert np.sign(fit.log_r) == np.sign(a * b)


def test_an_exponent_is_recovered_through_noise():
    epochs = np.arange(1, 91)
    fit = power_law(curve(0.2 * epochs**0.15 + np.random.default_rng(0).normal(0, 0.01, 90), epochs.tolist()))
    assert fit.b == pytest.approx(0.15, abs=0.01)
    assert 0.9 < fit.r2 < 0.99


def test_flat_short_and_undefined_curves_are_reported_as_such():
    flat, short = power_law(curve([1 / 6] * 15)), power_law(curve([0.1, 0.2, 0.3, np.nan, 0.4], [0, 1, 2, 3, 4]))
    assert flat.note == "constant from epoch 1"
    assert flat.r2 is None
    assert flat.log_r is None
    assert short.note.startswith("too short")
    assert short.n == 3
    assert short.b is None
    crossing = power_law(curve(np.linspace(-1, 1, 15)))
    assert "changes sign" in crossing.note
    assert not crossing.is_drawn


def test_people_are_matched_at_six_plus_half_the_epoch_without_interpolation():
    model = curve(np.sqrt(EPOCHS))
    ages = [3, 7, 8, 11, 12, 51]
    found = match_with_people(
        model, AgeCurve("people", "m", ages, [0.9, *np.sqrt([2, 4, 10]), 0.1, np.sqrt(90)]), Ages()
    )
    assert found.value == pytest.approx(1)
    assert found.n == 4
    assert found.p is None
    assert match_with_people(model, AgeCurve("people", "m", [7, 8], [1, 2]), Ages()).value is None


def test_with_a_span_of_ages_the_models_curve_is_read_at_peoples_ages():
    model = Curve("t", "m", "", [0, 10, 20, 30], [bench.Measure(value) for value in (0.1, 0.5, 0.6, 0.3)])
    # Ages 3 to 6 put the epochs a year apart, and age 8 lies beyond the last.
    people = AgeCurve("children", "m", [3, 3.5, 4.25, 6, 8], [0.1, 0.3, 0.525, 0.3, 0.99])
    found = match_with_people(model, people, Ages.parse("3-6"))
    assert found.value == pytest.approx(1)
    assert found.n == 4
    assert "--ages" in match_with_people(model, people, Ages()).reason


@pytest.mark.parametrize("text", ["6-3", "3", "3-3", "three-six", "-1-4"])
def test_ages_that_are_no_span_are_refused(text):
    with pytest.raises(bench.UsageError, match="as in 3-6"):
        Ages.parse(text)


@pytest.mark.parametrize("change", [{"setup": {"size": 64}}, {"protocol": {"seed": 1}}, {"epoch": 1}])
def test_a_trajectory_varies_nothing_but_the_epoch(change):
    first = result("net@ep1", "t", 0.1, series="net", epoch=1)
    with pytest.raises(bench.BenchError, match="more than their epoch"):
        Course("net", [first, result("net@ep2", "t", 0.2, **{"series": "net", "epoch": 2} | change)])


class Aged(Bars):
    def age_curves(self, human):
        return [] if human is None else [AgeCurve("children", "r", human["age"].tolist(), human["r"].tolist())]


def test_a_third_party_tasks_trajectory_scores_what_is_missing_and_outlives_its_weights(cli, install, tmp_path):
    install(Series(), Aged("aged"))
    cli("run", "-m", "toy@ep2", "-t", "aged")
    assert cli("trajectory", "toy@all", "-t", "aged", "--out", "a").status == 0
    points = pd.read_csv("a/curves.csv")
    assert points["value"].tolist() == pytest.approx([r.headline.value for r in bench.load_results()], abs=1e-5)
    pd.DataFrame({"age": 6 + points["epoch"] / 2, "r": -points["value"]}).to_csv("ages.csv")
    bench.engine.registry.registry().plugins[-1].items("bench_models").clear()
    assert cli("trajectory", "toy@all", "-t", "aged", "--out", "b", "--human", "ages.csv").status == 0
    assert (tmp_path / "a" / "curves.csv").read_text() == (tmp_path / "b" / "curves.csv").read_text()
    assert "| r | children | -1.00 | 4 |" in " ".join((tmp_path / "b" / "README.md").read_text().split())
    assert sorted(path.name for path in (tmp_path / "b").glob("*.png")) == [
        "aged-beside-people-by-age.png",
        "aged-measures.png",
    ]


def test_a_trajectory_takes_a_labs_ages_and_writes_its_figures_for_print(cli, install, tmp_path):
    install(Series(), Aged("aged"))
    pd.DataFrame({"age": [3, 4, 5, 6], "r": [0.1, 0.2, 0.4, 0.5]}).to_csv("ages.csv")
    done = cli("trajectory", "toy@all", "-t", "aged", "--out=a", "--human=ages.csv", "--ages=3-6", "--format=svg")
    assert done.status == 0, done.err
    assert "as ages 3 to 6" in (tmp_path / "a" / "README.md").read_text()
    printed = list((tmp_path / "a" / "print").iterdir())
    assert {path.stem for path in printed} == {path.stem for path in (tmp_path / "a").glob("*.png")}
    assert all(f'width="{89 / 25.4 * 72:.2f}' in path.read_text()[:600] for path in printed)
