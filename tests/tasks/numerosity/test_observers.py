"""Observers whose answers are known get them."""

import json

import numpy as np
import pytest

import bench
from bench_numerosity.design import BARS, SETS


def values(found):
    return {name: measure.value for name, measure in found.measures.items()}


@pytest.fixture(scope="module")
def small(undrawn):
    return undrawn(np.random.default_rng(0), (SETS[0], SETS[4]))


def test_a_logarithmic_number_line_scores_1(score, pool, arc):
    found = score(arc(np.log(pool.table["count"])), pool)
    got = values(found)
    for name in (
        "number_sense",
        "weber_r",
        "beyond_cues_r",
        "varied_shape_r",
        "ratio_r2",
        "line_log_r2",
        "line_order_r",
    ):
        assert got[name] == pytest.approx(1, abs=0.01), name
    assert got["distance_r"] < -0.8
    assert got["size_r"] > 0.3
    assert got["neural_r"] > 0.75
    assert got["weber_fraction"] == 0
    assert found.details["number_line"]["positions"] == pytest.approx(np.log(range(1, 10)) / np.log(9), abs=0.005)
    assert found.details["headline"]["pairs"] == 675 * 674 / 2
    assert found.details["headline"]["varied_shape"]["pairs"] == 270 * 269 / 2


def test_an_observer_of_perimeter_squared_over_area_passes_all_but_the_bars(score, pool, arc):
    got = values(score(arc(np.log(pool.table["perimeter"] ** 2 / pool.table["area"])), pool))
    assert min(got["weber_r"], got["beyond_cues_r"]) > 0.85
    assert got["varied_shape_r"] == pytest.approx(0, abs=0.01)
    assert got["number_sense"] == got["varied_shape_r"]


def test_the_bars_bear_on_the_headline_and_on_nothing_else(score, undrawn, mixed):
    rng = np.random.default_rng(0)
    whole = undrawn(rng, (SETS[0], SETS[4], BARS))
    features, kept = mixed(whole.table, rng, 0.5), int((~whole.table["varied_shape"]).sum())
    without = bench.Stimuli(whole.table[:kept], whole.digests[:kept], whole.sources[:kept])
    with_bars, without_bars = score(features, whole), score(features[:kept], without)
    for name in with_bars.measures.keys() - {"number_sense", "varied_shape_r"}:
        assert with_bars.measures[name] == without_bars.measures[name], name
    assert with_bars.breakdowns == without_bars.breakdowns

    got = values(without_bars)
    assert got["varied_shape_r"] is None
    assert got["number_sense"] == min(got["weber_r"], got["beyond_cues_r"])
    assert "no set of varied shapes" in without_bars.measures["number_sense"].reason
    assert with_bars.measures["number_sense"].reason is None


def test_a_model_that_is_blind_to_the_bars_gets_no_headline_from_the_other_sets(score, undrawn, arc):
    pool = undrawn(np.random.default_rng(0), (SETS[0], SETS[4], BARS))
    features = arc(np.log(pool.table["count"]))
    features[pool.table["varied_shape"]] = 1
    got = values(score(features, pool))
    assert got["weber_r"] > 0.95
    assert got["number_sense"] is None


@pytest.mark.parametrize("cue", ["area", "perimeter", "hull", "item_area"])
def test_an_observer_of_one_cue_scores_0_although_it_shows_the_effects(score, quick_pool, arc, cue):
    got = values(score(arc(np.log(quick_pool.table[cue])), quick_pool))
    assert got["number_sense"] == pytest.approx(0, abs=0.01)
    assert got["distance_r"] < -0.3


def test_a_linear_number_line_is_told_from_a_logarithmic_one(score, small, arc):
    got = values(score(arc(small.table["count"]), small))
    assert got["line_linear_r2"] == pytest.approx(1, abs=1e-3)
    assert got["line_log_r2"] < 0.92
    assert got["size_r"] == pytest.approx(0, abs=1e-4)
    assert got["weber_r"] < 0.9


def test_scatter_within_counts_does_not_straighten_the_line(score, small, arc):
    features = np.column_stack([arc(np.log(small.table["count"])), np.eye(len(small))])
    assert values(score(features, small))["line_log_r2"] == pytest.approx(1, abs=1e-3)


def test_a_reversed_effect_is_not_human_like(score, small):
    logs = np.log(small.table["count"].to_numpy())
    # Far counts are alike. A large diagonal makes that a matrix of cosines.
    cosines = np.abs(logs[:, None] - logs) + 300 * np.eye(len(small))
    got = values(score(np.linalg.cholesky(cosines), small))
    assert got["number_sense"] < -0.95
    assert got["distance_r"] > 0.7
    assert got["size_r"] < 0
    assert got["neural_r"] < -0.7
    assert got["ratio_r2"] == 0
    assert got["line_log_r2"] is None


@pytest.mark.parametrize("kind", ["zero", "same", "rounding"])
def test_constant_features_are_undefined_with_the_reason(score, small, kind):
    features = np.tile(np.linspace(0.1, 3, 50, dtype=np.float32), (len(small), 1)) * (kind != "zero")
    if kind == "rounding":
        features[small.table["count"] > 4, ::2] = np.nextafter(features[0, ::2], np.float32(9))
    found = score(features, small)
    for measure in (*found.measures.values(), *(m for part in found.breakdowns.values() for m in part.values())):
        assert measure.value is None
        assert "constant" in measure.reason or measure is found.measures["varied_shape_r"]
    json.dumps(found.details, allow_nan=False)


def test_counts_that_are_all_equally_unlike_give_no_line(score, small):
    got = values(score(np.eye(10)[small.table["count"]], small))
    assert got["line_order_r"] is got["distance_r"] is None


def test_cosines_above_0_9999_are_real(score, small, mixed):
    features = mixed(small.table, np.random.default_rng(0), 1)
    near, nearer = (values(score(features + np.eye(features.shape[1])[0] * lift, small)) for lift in (300, 3000))
    assert near["number_sense"] > 0.3
    assert nearer == pytest.approx(near, abs=0.002)


@pytest.mark.parametrize("fraction", [0.12, 0.4])
def test_a_known_weber_fraction_comes_back(score, undrawn, fraction):
    rng = np.random.default_rng(1)
    pool = undrawn(rng, SETS[4:], times=6)
    sensed = pool.table["count"].to_numpy() * (1 + fraction * rng.normal(size=len(pool)))
    found = score(np.column_stack([sensed, np.full(len(pool), 20)]), pool).measures["weber_fraction"]
    assert found.value == pytest.approx(fraction, rel=0.06)
    assert found.low < fraction < found.high


def test_memorising_images_earns_no_weber_fraction(score, small):
    # With more features than images, an axis that had seen a held-out image would order it perfectly.
    found = score(np.random.default_rng(0).normal(size=(len(small), 600)), small)
    for measure in found.breakdowns["weber_fraction_by_set"].values():
        assert measure.value is None
        assert "chance" in measure.reason
    assert found.measures["number_sense"].low < 0 < found.measures["number_sense"].high


def test_a_mean_does_not_drop_the_set_in_which_a_model_fails(score, small, arc):
    features = arc(np.log(small.table["count"]))
    features[small.table["set"] == "5-anything-goes"] = 1
    found = score(features, small)
    assert found.breakdowns["distance_r_by_set"]["1-equal-area"].value < -0.8
    assert found.measures["distance_r"].value is None
    assert "5-anything-goes" in found.measures["distance_r"].reason


def test_the_quick_pool_gives_an_interval_or_no_value(task, score, quick_pool, mixed):
    features = mixed(quick_pool.table, np.random.default_rng(0), 3)
    found, again = (score(features, quick_pool, 300, quick=True) for _ in range(2))
    assert found.measures.keys() == task.measures.keys()
    assert set(task.curves) <= found.measures.keys() | found.breakdowns.keys()
    for name, measure in found.measures.items():
        if name == "weber_fraction" or name.startswith("line_"):
            assert measure.value is None
            assert measure.reason.startswith("--quick leaves it out")
            continue
        assert measure.low < measure.high, name
        if by_set := found.breakdowns.get(f"{name}_by_set"):
            assert len(by_set) == 6
            assert measure.value == pytest.approx(np.mean([part.value for part in by_set.values()]))
    assert len(found.replicates) == 300
    assert again.measures == found.measures
    assert again.replicates.tolist() == found.replicates.tolist()
    assert json.loads(json.dumps(found.details, allow_nan=False)) == found.details


def test_the_responses_are_enough_to_find_the_effects_again(score, pool, mixed):
    found = score(mixed(pool.table, np.random.default_rng(0), 1), pool)
    pairs = found.responses.query("n1 < n2")
    assert len(found.responses) == 6 * 45
    assert pairs.groupby("set")["image_pairs"].agg(set).tolist() == [{45}, {45}, {30}, {120}, {225}, {225}]
    for name, rows in pairs.groupby("set"):
        r = np.corrcoef(1 - rows["cosine_distance"], rows["n2"] - rows["n1"])[0, 1]
        assert found.breakdowns["distance_r_by_set"][name].value == pytest.approx(r)


def test_a_copy_of_a_held_out_image_does_not_teach_the_axis(score, undrawn):
    rng = np.random.default_rng(0)
    pool = undrawn(rng, SETS[4:5])
    original = np.arange(len(pool)) // 3
    copies = bench.Stimuli(pool.table, [str(index) for index in original], pool.sources)
    features = rng.normal(size=(len(pool), 600))[original]
    assert score(features, pool).measures["weber_fraction"].value < 0.4
    assert score(features, copies).measures["weber_fraction"].value is None
