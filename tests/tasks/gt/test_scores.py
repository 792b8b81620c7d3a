import io

import numpy as np
import pytest

import bench
from bench_gt import human as people
from bench_gt import intervals
from bench_gt.concepts import CHANCE, CLASS_OF, CLASSES, CONCEPTS, TRAINING
from bench_gt.trials import deal_concept
from gt_checks.coverage import OBSERVERS, covered
from toys import scored, trials_of


def test_a_perfect_observer(task, quick, knowing):
    score = scored(task, knowing(quick), quick, task.settings(quick=True))
    values = {name: measure.value for name, measure in score.measures.items()}
    assert values == {"adult_level": 1, "accuracy": 1, "concepts_above_chance": 43} | dict.fromkeys(
        ["taught_accuracy", "class_r"]
    )
    assert "constant" in score.measures["class_r"].reason
    assert list(score.breakdowns["accuracy_by_class"]) == list(CLASSES)
    assert list(score.breakdowns["accuracy_by_concept"]) == list(CONCEPTS)
    assert score.breakdowns["accuracy_by_concept"]["holes"].low < 0.5  # three odd panels prove little


@pytest.mark.parametrize("observer", ["constant", "always the first", "training items only"])
def test_observers_who_know_nothing_score_exactly_chance(task, quick, knowing, observer):
    first = bench.Decision("first", lambda _, trials: np.broadcast_to(np.arange(6) == 0, trials.shape), str)
    subject = {
        "constant": bench.Subject(np.ones((len(quick), 3))),
        "always the first": bench.Subject(np.ones((len(quick), 3)), {"odd_one_out": first}),
        "training items only": knowing(quick, [TRAINING]),
    }[observer]
    measures = scored(task, subject, quick, task.settings(quick=True)).measures
    assert measures["accuracy"].value == pytest.approx(CHANCE, abs=1e-12)
    assert measures["adult_level"].value == pytest.approx(0, abs=1e-12)
    assert measures["concepts_above_chance"].value == 0
    assert measures["class_r"].value is None


def test_measures_of_an_observer_who_knows_two_classes(task, quick, knowing):
    score = scored(task, knowing(quick, ["Topology", "Euclidean geometry"]), quick, task.settings(quick=True))
    accuracy = (12 + 31 / 6) / 43
    assert score.measures["accuracy"].value == pytest.approx(accuracy)
    assert score.measures["adult_level"].value == pytest.approx((accuracy - 1 / 6) / (0.851 - 1 / 6))
    assert score.measures["concepts_above_chance"].value == 12
    r = np.corrcoef([1, 1, 0, 0, 0], [0.76, 0.84, 0.79, 0.67, 0.56])[0, 1]
    assert score.measures["class_r"].value == pytest.approx(r)
    assert score.measures["class_r"].n == 5


def test_a_random_observer_on_the_full_pool(task, full, by_pixels):
    score = scored(task, by_pixels(full), full, task.settings())
    level = score.measures["adult_level"]
    assert abs(level.value) < 0.03
    above = score.measures["concepts_above_chance"]
    assert above.value <= 4
    assert above.low is None
    assert above.high is None
    assert all(m.low <= m.value <= m.high for m in score.measures.values() if m is not above)
    assert len(score.replicates) == 1000
    assert np.quantile(score.replicates, [0.025, 0.975]) == pytest.approx([level.low, level.high], abs=0.004)
    assert len(score.responses) == 450
    counted = score.responses[score.responses["class"] != TRAINING]
    assert counted["correct"].sum() / counted["trials"].sum() == pytest.approx(score.measures["accuracy"].value)


def test_models_share_their_resamples(task, quick):
    features, noise = np.random.default_rng(0).normal(size=(2, len(quick), 8))
    a, b = (
        scored(task, bench.Subject(x), quick, task.settings()).replicates for x in (features, features + noise / 50)
    )
    assert 0 < np.std(a - b) < np.std(a) / 4


def test_single_trials_agree_with_the_cosine_rule(task, quick, by_pixels):
    subject = by_pixels(quick)
    trials = scored(task, subject, quick, task.settings(quick=True)).trials()
    for _, trial in trials.iloc[::997].iterrows():
        shown = quick.table.loc[[trial[f"option_{place}"] for place in range(1, 7)]]
        assert shown.index.is_unique
        assert set(shown["concept"]) == {trial["concept"]}
        assert (np.flatnonzero(shown["role"] == "odd") + 1).tolist() == [trial["answer"]]
        assert str(subject.similarity(shown.index).sum(axis=1).argmin() + 1) == trial["choice"]
        assert trial["correct"] == (int(trial["choice"]) == trial["answer"])


def test_a_short_forms_interval_holds_the_accuracy_over_all_trials(task, full):
    rng, covered = np.random.default_rng(0), []
    trials = trials_of(task, full, task.settings(budget=450))
    assert trials.conditions["odd_panel"].is_unique
    for _ in range(60):
        rates = dict(zip(CLASS_OF, rng.uniform(0.1, 0.9, 45), strict=True))
        right = rng.random(450) < trials.conditions["concept"].map(rates).to_numpy(float)
        choices = np.where(right, trials.answers, (trials.answers + 1) % 6)
        found = task.measure(bench.Responses.from_choices(trials, choices), task.settings()).measures["accuracy"]
        covered.append(found.low <= np.mean([rates[concept] for concept in CONCEPTS]) <= found.high)
    assert 0.88 <= np.mean(covered) < 1


@pytest.mark.parametrize(("good", "odd"), [(5, 1), (13, 2), (40, 10), (20_000, 1), (4_000, 1_000)])
def test_trials_use_every_panel_and_grow_linearly(good, odd):
    shown = deal_concept(np.arange(good), good + np.arange(odd), np.random.default_rng(0))[0]
    assert len(np.unique(shown)) == good + odd
    assert len(shown) <= 240 * odd + good
    assert np.diff(np.sort(shown)).min() > 0
    assert len(set((shown >= good).sum(axis=0))) == 1


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("random, 256 features", 0.92, 0.99), ("middling", 0.9, 0.99), ("blind to one odd panel in five", 0.9, 1)],
)
def test_intervals_hold_the_true_accuracy(name, least, most):
    rng, observer = np.random.default_rng(0), OBSERVERS[name]
    estimates = [observer.simulate(rng, 40, 10) for _ in range(300)]
    truth = observer.true_accuracy(rng, 20_000)
    assert least <= covered(estimates, 1, truth) <= most
    # The overall interval rests on the sum of these variances.
    claimed = np.mean([x.odd_effects @ x.odd_effects + x.good_effects @ x.good_effects for x in estimates])
    assert 0.85 < np.sqrt(claimed) / np.std([x.accuracy for x in estimates]) < 1.3
    assert intervals.mean(estimates).value == pytest.approx(truth, abs=0.025)


def test_the_described_human_figures_are_the_shipped_ones(task):
    info, table = task.measures["accuracy"], people.published()
    assert {info.people, *info.references.values()} == set(table["all"])


@pytest.mark.parametrize("count", [1, 6])
def test_figures_show_each_models_name_as_text(task, quick, by_pixels, stored, count):
    score = scored(task, by_pixels(quick), quick, task.settings(quick=True))
    figures = task.figures([stored(rf"_$\bad{{{n}$", score) for n in range(count)])
    assert len(figures) == 2
    for figure in figures.values():
        assert sum(r"\$\bad" in text.get_text() for text in figure.legends[0].get_texts()) == count
    bars = next(iter(figures.values())).axes[0].patches
    assert bars[0].get_height() == score.measures["accuracy"].value
    if count == 1:
        figures["Accuracy by concept"].savefig(io.BytesIO(), dpi=30)
