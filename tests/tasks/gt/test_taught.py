from itertools import combinations

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

import bench
from bench_gt import taught
from bench_gt.concepts import CHANCE, CLASSES, CONCEPTS
from gt_checks.coverage import OBSERVERS, covered

IS_ODD = np.arange(50) >= 40


def rng(seed=0):
    return np.random.default_rng(seed)


def taught_by(task, subject, stimuli):
    return task.measure_embeddings(bench.Score({}), subject, stimuli, settings=task.settings())


def trial_by_trial(similarities, generator):
    """The same readout by scikit-learn, with every trial played out."""
    centring = np.eye(50) - 1 / 50
    kernel = centring @ similarities @ centring
    kernel /= kernel.diagonal().mean()
    goods, odds = (generator.permuted(np.tile(np.flatnonzero(kind), (10, 1)), axis=1) for kind in (~IS_ODD, IS_ODD))
    credit = []
    for good, odd in zip(goods, odds, strict=True):
        for fold in range(5):
            rest = np.setdiff1d(range(50), [*good[fold::5], *odd[fold::5]])
            ridge = KernelRidge(alpha=0.1, kernel="precomputed").fit(kernel[np.ix_(rest, rest)], IS_ODD[rest] - 0.2)
            predicted = ridge.predict(kernel[:, rest]).round(7)
            for shown in ([one, *five] for one in odd[fold::5] for five in combinations(good[fold::5], 5)):
                best = predicted[shown] == predicted[shown].max()
                credit.append(best[0] / best.sum())
    return np.mean(credit)


@pytest.mark.parametrize("features", ["continuous", "with ties"])
def test_it_is_the_mean_over_every_trial_of_a_kernel_ridge_readout(features):
    values = rng().normal(size=(50, 3)) + IS_ODD[:, None]
    similarities = bench.Subject(values if features == "continuous" else np.sign(values)).similarity(range(50))
    assert taught.estimate(similarities, IS_ODD, rng(1)).accuracy == pytest.approx(trial_by_trial(similarities, rng(1)))


def test_a_concept_that_the_features_hold_is_taught_though_it_is_not_noticed():
    features = np.column_stack([rng().normal(size=(50, 3)), 0.4 * IS_ODD, np.full(50, 10)])
    subject = bench.Subject(features)
    trials = [[40 + trial % 10, *rng(trial).choice(40, 5, replace=False)] for trial in range(300)]
    assert subject.odd_one_out(trials)[:, 0].mean() < 0.35
    assert taught.estimate(subject.similarity(range(50)), IS_ODD, rng()).accuracy > 0.95


def test_an_observer_who_knows_one_class(task, full, knowing):
    score = taught_by(task, knowing(full, ["Topology"]), full)
    by_class = {name: measure.value for name, measure in score.breakdowns["taught_accuracy_by_class"].items()}
    assert by_class == pytest.approx(dict.fromkeys(CLASSES, CHANCE) | {"Topology": 1})
    assert list(score.breakdowns["taught_accuracy_by_concept"]) == list(CONCEPTS)
    assert score.measures["taught_accuracy"].value == pytest.approx((4 + 39 * CHANCE) / 43)


def test_random_features_get_chance(task, full, by_pixels):
    measure = taught_by(task, by_pixels(full), full).measures["taught_accuracy"]
    assert measure.low < CHANCE < measure.high
    assert measure.value == pytest.approx(CHANCE, abs=0.04)


def test_shuffled_labels_get_chance():
    similarities = bench.Subject(OBSERVERS["near the ceiling"].features(rng(), 40, 10)).similarity(range(50))
    shuffled = [taught.estimate(similarities, rng(seed).permutation(IS_ODD), rng()).accuracy for seed in range(100)]
    assert np.mean(shuffled) == pytest.approx(CHANCE, abs=0.04)


@pytest.mark.parametrize("name", ["random, 256 features", "middling"])
def test_a_concepts_interval_covers(name):
    generator = rng()
    estimates = [OBSERVERS[name].simulate_taught(generator, 40, 10) for _ in range(150)]
    assert covered(estimates, 1, np.mean([estimate.accuracy for estimate in estimates])) >= 0.92


def test_too_few_panels_give_the_reason(task, quick, knowing):
    score = taught_by(task, knowing(quick), quick)
    assert score.measures["taught_accuracy"].value is None
    assert "takes 30 good and 5 odd panels, and inside and 42 other" in score.measures["taught_accuracy"].reason


def test_a_mean_is_never_over_only_some_of_its_concepts(task, full, knowing):
    table = full.table
    kept = np.flatnonzero((table["concept"] != "holes") | (table.groupby(["concept", "role"]).cumcount() < 8))
    fewer = bench.Stimuli(table.iloc[kept].reset_index(drop=True), [""] * len(kept), [b""] * len(kept))
    score = taught_by(task, knowing(fewer), fewer)
    assert "holes has fewer" in score.measures["taught_accuracy"].reason
    assert score.breakdowns["taught_accuracy_by_class"]["Topology"].value is None
    assert score.breakdowns["taught_accuracy_by_class"]["Chiral figures"].value == 1


@pytest.mark.live_board
@pytest.mark.parametrize("figure", [1, 2])
def test_a_figure_shows_both_accuracies_beside_the_best_baseline(figure, tmp_path):
    (drawn,) = bench.plot("resnet18.tv_in1k", "gt", figure=figure + 1, results=tmp_path).values()
    assert [ax.get_title().partition(":")[0] for ax in drawn.axes] == ["Noticed", "Taught"]
    assert "shape, the best baseline" in drawn.axes[1].get_legend_handles_labels()[1]
