"""Each shortcut against the slow, plain way."""

import tracemalloc
from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.manifold import smacof

import bench
from bench_numerosity import comparison, cue_control, effects, number_line
from bench_numerosity.design import SETS
from bench_numerosity.trials import admissible, mean_similarity

RULES = [
    (SETS[0], lambda level, shape: level),
    (SETS[2], lambda level, shape: level & ~shape),
    (SETS[3], lambda level, shape: ~level & ~shape),
    (SETS[4], lambda level, shape: level | ~level),
]


@pytest.mark.parametrize("features", [3, 200])
@pytest.mark.parametrize(("one", "rule"), RULES)
def test_means_are_over_all_admissible_pairs_of_distinct_images(undrawn, one, rule, features):
    rng = np.random.default_rng(0)
    images = undrawn(rng, [one]).table.sample(110, random_state=0)
    unit, weights = bench.Subject(rng.normal(size=(110, features))).unit, rng.integers(1, 4, (2, 110)).astype(float)
    level, shape, counts = (images[column].to_numpy() for column in ("level", "shape", "count"))
    allowed = rule(level[:, None] == level, shape[:, None] == shape) & ~np.eye(110, dtype=bool)
    assert (admissible(images) == allowed).all()
    means, totals = mean_similarity(unit, images, weights)
    for row, a, b in product(range(2), range(9), range(9)):
        weight = np.outer(weights[row] * (counts == a + 1), weights[row] * (counts == b + 1)) * allowed
        assert totals[row, a, b] == weight.sum()
        assert means[row, a, b] == pytest.approx(np.average(unit @ unit.T, weights=weight), abs=1e-12)


@pytest.mark.parametrize("more", [(), ("compactness",)])
def test_the_headline_follows_its_definition(undrawn, mixed, more):
    rng = np.random.default_rng(0)
    images = undrawn(rng).table.sample(90, random_state=0)
    # Cues that tie by design would tie here only as far as rounding allows.
    images[["area", "perimeter", "hull", "item_area"]] *= rng.uniform(0.99, 1.01, (90, 4))
    unit, weights = bench.Subject(mixed(images, rng, 1)).unit, np.stack([np.ones(90), rng.integers(0, 3, 90)])
    images["compactness"] = images["perimeter"] ** 2 / images["area"]
    names = ("area", "perimeter", "hull", "item_area", *more)
    found = cue_control.control_cues(unit, images, weights, cues=names, rng=rng)

    i, j = np.triu_indices(90, 1)
    columns = [images[name].to_numpy() for name in ("count", *names)]
    ratios = [stats.rankdata(np.abs(np.log(column[i] / column[j])).round(12)) for column in columns]
    ranked = np.column_stack(
        [stats.rankdata((unit[i] * unit[j]).sum(axis=1)), -ratios[0], *ratios[1:], np.ones(len(i))]
    )
    for row, weight in enumerate(weights):
        pairs = np.repeat(ranked, (weight[i] * weight[j]).astype(int), axis=0)
        similarity, number, cues = pairs[:, 0], pairs[:, 1], pairs[:, 2:]
        residual = number - cues @ np.linalg.lstsq(cues, number)[0]
        r = np.corrcoef([similarity, number, residual])
        assert found.weber_r[row] == pytest.approx(r[0, 1])
        assert found.beyond_cues_r[row] == pytest.approx(r[0, 2] / r[1, 2])


def test_rounding_ties_but_a_dense_run_of_values_does_not():
    assert cue_control.ranks(np.array([0.5, 0.5 + 1e-13, 0.2, 0.9])).tolist() == [0, 0, -0.375, 0.375]
    dense = np.arange(1000) * 4e-13
    assert np.corrcoef(cue_control.ranks(dense), dense)[0, 1] > 0.999


def test_a_large_pool_is_sampled_in_linear_room(score, undrawn, mixed):
    rng, peaks, found = np.random.default_rng(0), [], []
    for times in (2, 20):
        pool = undrawn(rng, SETS[:1], times)
        features = mixed(pool.table, rng, 1)
        tracemalloc.start()
        found.append(score(features, pool))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    few, many = (one.measures["number_sense"] for one in found)
    assert peaks[1] < 11 * peaks[0]
    assert found[1].details["headline"]["pairs"] < 11 * found[0].details["headline"]["pairs"]
    assert "sample" in many.reason
    assert few.low < many.value < few.high


@pytest.mark.parametrize("rate", [0.05, 0.6, 4])
def test_the_ratio_fit_is_least_squares(rate):
    similarity = np.exp(-rate * effects.RATIO)
    similarity += np.random.default_rng(0).normal(0, similarity.std() / 3, 36)
    (a, b, c), _ = optimize.curve_fit(
        lambda x, a, b, c: a * np.exp(-b * x) + c, effects.RATIO, similarity, (1, rate, 0), maxfev=10_000
    )
    expected = 1 - np.var(similarity - a * np.exp(-b * effects.RATIO) - c) / np.var(similarity)
    assert effects.ratio_r2(effects.ratio_r(similarity)) == pytest.approx(expected, abs=1e-3)
    assert effects.ratio_r2(effects.ratio_r(-similarity)) < 0.02


def test_the_line_is_smacof_from_the_classical_solution():
    points = np.random.default_rng(0).normal(size=(9, 4))
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    start = np.linalg.svd(points - points.mean(axis=0))[0][:, :1]
    expected = smacof(distances, n_components=1, init=start, n_init=1, eps=1e-12)[0][:, 0]
    line = number_line.scale(distances[None])[0]
    assert line * np.sign(line @ expected) == pytest.approx(expected)


@pytest.mark.parametrize("features", [5, 80])
def test_the_number_axis_is_ridge_regression_tuned_on_its_training_images(features):
    rng = np.random.default_rng(0)
    train, test = rng.normal(3, 1, (40, features)), rng.normal(3, 1, (7, features))
    target = train[:, :5].sum(axis=1) + rng.normal(0, 1.5, 40)

    def ridge(x, y, new, penalty):
        centred = x - x.mean(axis=0)
        slopes = np.linalg.solve(centred.T @ centred + penalty * np.eye(features), centred.T @ y)
        return (new - x.mean(axis=0)) @ slopes + y.mean()

    def left_out(penalty):
        others = ~np.eye(40, dtype=bool)
        return sum((ridge(train[k], target[k], train[i], penalty) - target[i]) ** 2 for i, k in enumerate(others))

    best = min(np.geomspace(1e-4, 10, 11) * train.var(axis=0).sum() * 40, key=left_out)
    assert comparison.read_out(train, test, target) == pytest.approx(ridge(train, target, test, best))


@pytest.mark.parametrize("fraction", [0.05, 0.25, 2])
def test_the_weber_fit_inverts_the_psychometric_function(fraction):
    n1, n2 = np.array([(a, b) for a in range(1, 10) for b in range(a + 1, 10)]).T
    errors = 100 * stats.norm.cdf(-(n2 - n1) / (fraction * np.sqrt(n1**2 + n2**2)))
    assert comparison.fit_weber_fraction(errors, np.full(36, 100)) == pytest.approx(fraction, rel=0.003)
