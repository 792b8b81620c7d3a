"""Recipes and best layers give the right answers in simulations whose truth is known."""

import os

import numpy as np
import pytest
from scipy import stats

import bench
from bench.store import entries, scores
from fakes import result

RUNS = int(os.environ.get("COVERAGE_RUNS", "1000"))


def measured(truths, weights, rng, own, shared=0.0):
    """Score each truth on the same 40 stimuli. Part of a stimulus's effect is shared, and part is each model's own."""
    stimuli = np.asarray(truths)[:, None] + own * rng.normal(size=(len(truths), 40)) + shared * rng.normal(size=40)
    return [scores.Scored(bench.Measure(row.mean()), weights @ row) for row in stimuli]


def resamples(rng):
    return rng.multinomial(40, np.full(40, 1 / 40), 400) / 40


@pytest.mark.parametrize(
    ("seeds", "own"), [((0.1, 0.1), 0.05), ((0.1, 0.02), 0.05), ((0.03, 0.03), 0.2), ((0, 0), 0.2)], ids=str
)
def test_three_seeds_a_side_seldom_find_a_difference_that_is_not_there(seeds, own):
    rng = np.random.default_rng(0)
    weights, verdicts = resamples(rng), []
    for _ in range(RUNS):
        runs = measured(np.repeat(seeds, 3) * rng.normal(size=6), weights, rng, own, shared=0.2)
        verdicts.append(scores.direction(scores.difference(scores.over_seeds(runs[:3]), scores.over_seeds(runs[3:]))))
    print(f"\nseeds {seeds}, stimuli {own}: {np.mean(np.abs(verdicts)):.3f} false differences")
    assert np.mean(np.abs(verdicts)) <= 0.07


def test_without_noise_from_the_stimuli_the_interval_is_welchs():
    first, second = [0.5, 0.6, 0.8], [0.1, 0.15, 0.2, 0.4]
    a, b = (
        scores.over_seeds([scores.Scored(bench.Measure(value), np.full(50, value)) for value in values])
        for values in (first, second)
    )
    apart, welch = scores.difference(a, b), stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert (apart.low, apart.high) == pytest.approx(tuple(welch), abs=1e-6)


@pytest.mark.parametrize("truths", [[0.3] * 12, [0.3] + [0.1] * 11], ids=["all equal", "one far ahead"])
def test_the_best_layers_score_is_unbiased_once_the_optimism_is_off(truths):
    rng = np.random.default_rng(0)
    weights, highest, corrected = resamples(rng), [], []
    for _ in range(RUNS // 2):
        layers = measured(truths, weights, rng, own=0.16, shared=0.1)
        highest.append(max(layer.measure.value for layer in layers))
        corrected.append(highest[-1] - entries.optimism(layers))
    print(f"\nbias {np.mean(highest) - 0.3:.3f}, and once corrected {np.mean(corrected) - 0.3:.3f}")
    assert np.mean(corrected) == pytest.approx(0.3, abs=0.015)
    assert (np.mean(highest) > 0.33) == (len(set(truths)) == 1)


def test_the_best_layer_is_named_and_may_be_the_output():
    layers = [result("net", "x", value, setup={"layer": layer}) for layer, value in (("a", 0.2), ("b", 0.6))]
    best = entries.best_of([*layers, result("net", "x", 0.4)])
    assert best.best_layer == "b"
    assert best.headline.value == pytest.approx(0.6)
    assert entries.best_of([*layers, result("net", "x", 0.7)]).best_layer == "output"
