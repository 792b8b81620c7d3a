import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, optimize, spatial

import bench
from bench.engine.materials import prepare
from bench_comparison import human, measures, probit
from bench_comparison.design import PEOPLE, RATIOS, WEIGHTS
from bench_comparison.task import Comparison
from toys import measured, people_in

TASK = Comparison()
THEIRS = (2.68, 0.03, 0.44, 0.35)


@pytest.fixture(scope="module")
def pool():
    return prepare(TASK).pool()


@pytest.fixture(scope="module")
def seen(pool):
    """Each display's count, area and hull, and its largest radius over its smallest, from the pixels alone."""
    found = []
    for pixels in map(np.asarray, pool.images()):
        white = pixels == 255
        assert pixels.shape == (525, 700)
        assert (white | (pixels == 128)).all()
        assert white.sum() == white[1:-1, 1:-1].sum()
        dots, count = ndimage.label(white, np.ones((3, 3)))
        sizes, rim = np.bincount(dots[white])[1:], np.argwhere(white[:, 1:] != white[:, :-1])
        found.append((count, white.sum(), spatial.ConvexHull(rim).volume, np.sqrt(sizes.max() / sizes.min())))
    return np.array(found)


def test_every_display_has_its_published_count_area_and_hull(seen):
    published = human.published()[["n1", "area1", "hull1", "n2", "area2", "hull2"]].to_numpy().reshape(-1, 3)
    np.testing.assert_array_equal(seen[:, 0], published[:, 0])
    np.testing.assert_allclose(seen[:, 1:3], published[:, 1:], rtol=0.02)
    assert seen[:, 3].mean() == pytest.approx(1.8, abs=0.03)
    assert seen[:, 3].std() < 0.08


def test_the_stated_figures_are_those_of_the_published_choices():
    counts = human.published_counts()
    cues, second, first = measures.choices(counts)
    fitted = probit.fit(cues, second, first)[0]
    assert fitted == pytest.approx([*WEIGHTS.values(), 0.35], abs=0.005)
    best = optimize.minimize(lambda w: -probit.log_likelihood(cues, w, yes=second, no=first) / 1000, np.zeros(4))
    assert fitted == pytest.approx(best.x, abs=1e-3)
    assert counts["correct"].sum() / counts["trials"].sum() == pytest.approx(PEOPLE, abs=5e-4)
    assert tuple(sorted(set(counts["ratio"]))) == RATIOS


def respond(trials, seen, weights, noise=1, seed=0):
    ratios = np.log2(seen[trials.options[:, 1], :3] / seen[trials.options[:, 0], :3])
    drawn = noise * np.random.default_rng(seed).standard_normal(len(trials))
    return bench.Responses.from_choices(trials, (ratios @ weights[:3] + weights[3] + drawn > 0).astype(int))


@pytest.fixture(scope="module")
def observe(pool, seen):
    trials = TASK.deal(pool, TASK.settings())
    assert len(trials) == 640
    assert trials.answers.mean() == 0.5
    assert len({tuple(row) for row in trials.options}) == 640
    return lambda *how, **more: TASK.measure(respond(trials, seen, *how, **more), TASK.settings()).measures


@pytest.mark.parametrize(
    ("weights", "noise", "reason"),
    [
        ((0, 0, 0, 0), 1, "coarser than people"),
        ((1, 0, 0, 0), 0, "never wrong"),
        ((0, 0, 1, 0), 0, "the choices follow"),
        ((0, 0, 1, 0), 0.02, "number adds nothing"),
        ((0, 0, 1, 0), 0.1, "number adds nothing"),
        ((0, 1, 0, 0), 0, "number adds nothing"),
        ((0, 0, 0, 1), 0, "number adds nothing"),
        ((1, 0, 0, 0), 0.02, "sharper than people"),
        ((-3, 0, 0, 0), 1, "coarser than people"),
    ],
    ids=["guesser", "counter", "hull", "noisy hull", "noisier hull", "area", "position", "near counter", "picks fewer"],
)
def test_observers_unlike_people_score_about_zero_and_the_reason_says_how(weights, noise, reason, observe):
    found = observe(weights, noise)["acuity_match"]
    assert 0 <= found.value < 0.15, found
    assert reason in found.reason, found


@pytest.mark.parametrize(("fault", "share"), [("skips", 0.1), ("slips", 0.05), ("slips", 0.15), ("slips", 0.25)])
def test_a_counter_that_skips_or_slips_at_random_is_not_taken_for_a_person(fault, share, pool):
    trials = TASK.deal(pool, TASK.settings())
    faulty = np.random.default_rng(0).random(len(trials)) < share
    choices = [
        a if not bad else None if fault == "skips" else 1 - a for a, bad in zip(trials.answers, faulty, strict=True)
    ]
    found = TASK.measure(bench.Responses.from_choices(trials, choices), TASK.settings()).measures["acuity_match"]
    assert found.value == 0
    assert "sharper than people" in found.reason


def test_an_observer_with_peoples_weights_scores_about_nine_tenths_and_the_intervals_cover(observe):
    runs = [observe(THEIRS, seed=seed) for seed in range(12)]
    assert np.mean([run["acuity_match"].value for run in runs]) == pytest.approx(0.92, abs=0.04)
    for name, true in (("acuity_match", 1), ("number_weight", 2.68), ("hull_weight", 0.44)):
        assert sum(run[name].low <= true <= run[name].high for run in runs) >= 10
    assert observe((2.68 * 2, 0, 0, 0))["acuity_match"].value == pytest.approx(0.5, abs=0.1)


def test_a_labs_adults_replace_the_published_people(pool, seen, tmp_path):
    trials, tables = TASK.deal(pool, TASK.settings()), []
    for group, weight in (("adults", 5.0), ("children", 1.25)):
        tables += [
            respond(trials, seen, (weight, 0, 0, 0), seed=s).table.assign(group=group, participant=s) for s in range(6)
        ]
    pd.concat(tables)[["group", "participant", "pair", "order", "correct"]].to_csv(tmp_path / "h.csv", index=False)
    settings = TASK.settings(humans=people_in(tmp_path / "h.csv", TASK))
    score = measured(TASK, respond(trials, seen, (5.0, 0, 0, 0), seed=9), settings)
    found = {name: {g: m.value for g, m in parts.items()} for name, parts in score.breakdowns.items()}
    assert found["number_weight_by_group"] == pytest.approx({"adults": 5, "children": 1.25}, rel=0.15)
    assert found["acuity_match_by_group"] == pytest.approx({"adults": 0.9, "children": 0.25}, abs=0.1)
    assert score.measures["acuity_match"].value == found["acuity_match_by_group"]["adults"]


def test_encoders_skip_it_and_it_is_no_part_of_the_overall_score(cli):
    done = cli("run", "-m", "pixels", "-t", "comparison")
    assert done.status == 2
    assert "which has more" in done.err
    assert "comparison" not in bench.engine.registry.registry().suite().tasks
