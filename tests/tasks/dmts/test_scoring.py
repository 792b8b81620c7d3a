import numpy as np
import pandas as pd
import pytest

import bench
from bench_dmts import human, measures, trials
from bench_dmts.drawing import programs
from bench_dmts.task import MatchToSample

TASK = MatchToSample()
SETTINGS = TASK.settings()
SHAPES = human.shipped_shapes()
TABLE = pd.DataFrame([{"role": role, "shape": shape} for role in ("option", "sample") for shape in programs()])


def score(options, samples=None, settings=SETTINGS, **decisions):
    features = np.concatenate([options, options if samples is None else samples])
    return measures.measure(bench.Subject(features, decisions), TABLE, settings)


def test_sampled_trials_keep_the_human_counts_exactly():
    drawn = trials.from_counts(SETTINGS)
    assert np.array_equal(drawn.meetings(), human.distractor_counts())
    assert (np.diff(np.sort(drawn.options)) > 0).all()
    assert (drawn.options == drawn.targets[:, None]).mean(axis=0) == pytest.approx([1 / 6] * 6, abs=0.015)


def test_a_perfect_observer():
    found = score(np.eye(68)).measures
    assert (found["accuracy"].value, found["choice_time_r"].value) == (1, None)


def test_a_constant_observer():
    found = score(np.ones((68, 4))).measures
    assert found["accuracy"].value == pytest.approx(1 / 6)
    assert (found["choice_time_r"].value, "same embedding" in found["choice_time_r"].reason) == (None, True)


def test_a_random_observers_accuracy_interval_covers_chance():
    drawn, rng, covered = trials.from_counts(SETTINGS), np.random.default_rng(0), []
    for _ in range(300):
        subject = bench.Subject(rng.normal(size=(136, 32)))
        credit = subject.match_to_sample(drawn.targets + 68, drawn.options)[drawn.options == drawn.targets[:, None]]
        accuracy = measures.stats.mean_interval(credit.reshape(68, -1).mean(axis=1))
        covered.append(accuracy.low <= 1 / 6 <= accuracy.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


# Shapes are each other's distractors. Where only that shared noise sets them apart, the interval is a little narrow.
@pytest.mark.parametrize(("own_spread", "signal", "least"), [(0, 0, 0.89), (0.3, 0, 0.92), (0.2, 0.25, 0.92)])
def test_the_headlines_interval_covers_the_truth(own_spread, signal, least, monkeypatch):
    drawn, rng, found = trials.from_counts(SETTINGS), np.random.default_rng(1), []
    monkeypatch.setattr(measures.stats, "resample_counts", lambda _, n: np.ones((1, n)))
    slow = ((SHAPES["choice_ms"] - SHAPES["choice_ms"].mean()) / SHAPES["choice_ms"].std()).to_numpy()[:, None]
    for _ in range(300):
        spread = np.exp(own_spread * rng.normal(size=(68, 1)) - signal * slow)
        hard = measures.difficulty(bench.Subject(5 + spread * rng.normal(size=(68, 32))).unit, drawn)
        found.append(measures.link(SHAPES.assign(difficulty=hard), "choice_ms", SETTINGS)[0])
    truth = np.mean([r.value for r in found]) if signal else 0
    assert least <= np.mean([r.low <= truth <= r.high for r in found]) <= 0.98


def test_difficulty_is_the_mean_sum_of_inverse_distances():
    one = trials.Trials(np.array([0, 0]), np.array([[0, 1, 2, 3, 4, 5], [6, 1, 2, 3, 4, 0]]))
    found = measures.difficulty(np.arange(68.0)[:, None], one)
    assert found[0] == pytest.approx(1 + 1 / 2 + 1 / 3 + 1 / 4 + (1 / 5 + 1 / 6) / 2)
    assert np.isnan(found[1:]).all()


def test_an_observer_that_finds_hard_what_people_are_slow_on():
    drawn, wanted, spread = trials.from_counts(SETTINGS), 10 + SHAPES["choice_ms"].to_numpy() / 1000, np.full(68, 0.3)
    for _ in range(150):
        features = np.column_stack([np.ones(68), np.diag(spread)])
        spread *= (measures.difficulty(bench.Subject(features).unit, drawn) / wanted) ** 0.8
    assert score(features).measures["choice_time_r"].value > 0.99


def test_grey_level_alone_explains_nothing():
    found, _ = measures.link(SHAPES.assign(difficulty=3 + SHAPES["grey"] ** 2), "choice_ms", SETTINGS)
    assert found.value is None


def test_the_reference_for_program_length_follows_from_the_data():
    found, _ = measures.link(SHAPES.assign(difficulty=SHAPES["mdl"]), "choice_ms", SETTINGS)
    assert found.value == pytest.approx(TASK.measures["choice_time_r"].references["program length"], abs=0.005)


def test_a_model_with_a_memory_is_tested_at_longer_delays():
    def choose(features, samples, options, delay):
        return (options == samples[:, None] - 68) * (delay < 10)

    found = score(np.eye(68), match_to_sample=bench.Decision("forgets", choose, str)).breakdowns["accuracy_by_delay"]
    assert {delay: m.value for delay, m in found.items()} == pytest.approx(
        {"3": 1, "5": 1, "10": 1 / 6, "15": 1 / 6, "20": 1 / 6}
    )


def test_the_human_trials_give_the_shipped_times_and_counts(originals):
    table = TASK.read_human(originals / "dmts" / "trials.csv")
    assert (len(table), table["choice_ms"].count()) == (8500, 7630)
    assert np.array_equal(trials.from_table(table).meetings(), human.distractor_counts())
    np.testing.assert_allclose(human.shapes_from(table)[human.TIMES], SHAPES[human.TIMES], atol=0.51)


@pytest.fixture
def lab():
    names = np.array(SHAPES.index)
    rows = [[names[t], *names[t : t + 6], 900.5 + 7 * t, 1] for t in range(12)] + [["s01", *names[:6], 9999.5, 0]]
    return pd.DataFrame(rows, columns=["target", *human.CHOICES, "choice_ms", "trial_kept"])


def test_a_labs_trials_read_the_same_from_a_european_spreadsheet(lab, tmp_path):
    lab.to_csv(tmp_path / "clean.csv", index=False)
    lab[::-1].rename(columns=str.upper).to_csv(tmp_path / "saved.csv", sep=";", decimal=",", encoding="utf-8-sig")
    clean, saved = (TASK.read_human(tmp_path / name) for name in ("clean.csv", "saved.csv"))
    pd.testing.assert_frame_equal(clean, saved)
    found = score(np.random.default_rng(0).normal(size=(68, 9)), settings=TASK.settings(human=clean))
    assert (found.responses["trials"].sum(), found.details["choice_ms"][0]) == (13, 900.5)
    assert (found.measures["choice_time_r"].n, found.measures["encoding_time_r"].value) == (12, None)


def test_a_trial_without_its_target_is_refused_by_line(lab, tmp_path):
    lab.loc[3, "choice1"] = "s60"
    lab.to_csv(tmp_path / "h.csv", index=False)
    with pytest.raises(bench.BenchError, match="line 5: the target must be among the six choices"):
        TASK.read_human(tmp_path / "h.csv")
