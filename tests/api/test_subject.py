import numpy as np
import pytest

from bench import BenchError, Decision, Subject


def test_the_odd_one_has_the_lowest_mean_cosine_however_large_the_pool():
    rng = np.random.default_rng(0)
    subject = Subject(rng.normal(size=(5000, 4)))
    trials = rng.permutation(5000)[:4998].reshape(-1, 6)
    expected = [subject.similarity(trial).sum(axis=1).argmin() for trial in trials]
    assert subject.odd_one_out(trials).argmax(axis=1).tolist() == expected


@pytest.mark.parametrize("level", [0, 3.7])
def test_constant_features_share_the_credit(level):
    subject = Subject(np.full((7, 5), level))
    assert subject.odd_one_out([range(6)]) == pytest.approx(np.full((1, 6), 1 / 6))
    assert subject.match_to_sample([6], [range(6)]) == pytest.approx(np.full((1, 6), 1 / 6))


def test_cosines_above_0_99999999_still_decide():
    features = np.ones((6, 2))
    features[4, 1] += 1e-4
    assert Subject(features).odd_one_out([range(6)]).tolist() == [[0, 0, 0, 0, 1, 0]]


def test_a_match_goes_by_direction_and_not_by_length():
    subject = Subject([[1, 0], [0.9, 0.3], [50, 1], [0, 1]])
    assert subject.match_to_sample([0], [[1, 2, 3]]).tolist() == [[0, 1, 0]]


def test_features_that_are_not_finite_are_an_error():
    with pytest.raises(BenchError, match="not finite"):
        Subject([[1.0, np.nan]])


def test_an_own_decision_replaces_the_cosine_rule_and_is_checked():
    def subject(choose):
        return Subject(np.eye(6), {"odd_one_out": Decision("mine", choose, str)})

    assert subject(lambda features, trials: -trials).odd_one_out([[3, 0, 5]]).tolist() == [[0, 1, 0]]
    with pytest.raises(BenchError, match="'mine' must give finite scores"):
        subject(lambda features, trials: trials[:, 0]).odd_one_out([[3, 0, 5]])
