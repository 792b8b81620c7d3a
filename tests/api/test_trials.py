from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from bench import BenchError, Responses, Trials
from bench.api.tables import from_csv, to_csv


def dealt(levels=(4, 3), each=60, positions=6, seed=0):
    rng = np.random.default_rng(seed)
    cells = pd.MultiIndex.from_product(map(range, levels), names=["a", "b"][: len(levels)]).repeat(each)
    answers = rng.permuted(np.tile(np.arange(each) % positions, (len(cells) // each, 1)), axis=1).ravel()
    return Trials("odd_one_out", "Which?", rng.integers(9, size=(len(cells), positions)), answers, cells.to_frame())


def short(trials, budget, seed=0):
    return trials.short_form(budget, list(trials.conditions), np.random.default_rng(seed))


@pytest.mark.parametrize(("levels", "positions"), [((4, 3), 6), ((12,), 6), ((11, 8), 6), ((5, 1), 2)])
def test_short_forms_are_nested_and_balanced_at_every_length(levels, positions):
    trials = dealt(levels, positions=positions)
    budgets = sorted({1, 7, 12, 50, 72, 73, 200, *np.random.default_rng(0).integers(1, 300, 8).tolist()})
    forms = [short(trials, budget) for budget in budgets]
    assert [len(set(form.ids)) for form in forms] == budgets
    assert all(set(smaller.ids) < set(larger.ids) for smaller, larger in pairwise(forms))
    for form in forms:
        assert (form.options == trials.options[form.ids]).all()
        cell = np.ravel_multi_index(form.conditions.to_numpy().T, levels)
        by_position = np.bincount(cell * positions + form.answers, minlength=np.prod(levels) * positions)
        assert np.ptp(np.bincount(form.conditions["a"], minlength=levels[0])) <= 1
        assert np.ptp(np.bincount(cell, minlength=np.prod(levels))) <= 1
        assert np.ptp(by_position.reshape(-1, positions), axis=1).max() <= 1
        assert np.ptp(np.bincount(form.answers, minlength=positions)) <= 3


def test_a_short_form_follows_its_seed_and_is_at_most_all_the_trials():
    trials = dealt()
    assert short(trials, 30).ids.tolist() == short(trials, 30).ids.tolist() != short(trials, 30, seed=1).ids.tolist()
    assert len(short(trials, 10**9)) == 720


def test_a_condition_that_runs_out_leaves_the_rest_to_the_others():
    trials = dealt((2,))[np.r_[:3, 60:120]]
    assert short(trials, 20).conditions["a"].value_counts().to_dict() == {1: 17, 0: 3}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"paradigm": "oddity"}, "one of odd_one_out"),
        ({"answers": [1, 2]}, "position from 0 to 1"),
        ({"conditions": {"a": [1]}}, "not as many conditions"),
        ({"samples": [0, 0]}, "in no other paradigm"),
    ],
)
def test_faulty_trials_are_refused(change, cause):
    sound = {"paradigm": "odd_one_out", "options": [[0, 1], [1, 0]], "answers": [0, 1], "conditions": {"a": [1, 2]}}
    with pytest.raises(BenchError, match=cause):
        Trials(instruction="Which?", **sound | change)


THREE = Trials("odd_one_out", "Which?", [[0, 1, 2]] * 4, [0, 0, 1, 2], {"kind": ["01", "01", "NA", "NA"]})


def test_scores_give_a_choice_a_tie_or_no_answer():
    found = Responses.from_scores(THREE, [[3, 1, 0], [0, 5, 1], [2, 2, 0], [np.nan] * 3])
    assert found.table["choice"].astype(object).fillna("").tolist() == ["1", "2", "tie", ""]
    assert found.table["correct"].tolist() == [1, 0, 0.5, 1 / 3]
    assert found.margins().tolist() == [2, -5, 0, 0]
    assert found.pooled(["kind"]).table[["kind", "trials", "unanswered"]].values.tolist() == [
        ["01", 2, 0],
        ["NA", 2, 1],
    ]


def test_bare_choices_and_what_comes_with_them_survive_a_file():
    said = ["=1+1", "B,\nsurely", "007", "Don't know"]
    found = Responses.from_choices(THREE, [0, 2, 1, None], text=said, rt_ms=[0.1 + 0.2, 2, 3, 4], participant=["p"] * 4)
    assert found.margins().tolist() == [1, -1, 1, 0]
    text = to_csv(found.to_frame(), digits=None)
    back = Responses.from_frame(from_csv(text.encode(), ["kind", "choice", "text"]))
    assert "'=1+1" in text
    assert back.table["text"].tolist() == said
    assert back.table["rt_ms"][0] == 0.1 + 0.2
    assert back.options.tolist() == THREE.options.tolist()
    assert back.scores is None
    pd.testing.assert_frame_equal(back.counts(["kind"]), found.counts(["kind"]), check_dtype=False)


@pytest.mark.parametrize(
    "answer",
    [
        lambda: Responses.from_choices(THREE, [1, 2, 3, 1]),
        lambda: Responses.from_choices(THREE, [0]),
        lambda: Responses.from_scores(THREE, [[0, 1, np.nan]] * 4),
        lambda: Responses.from_scores(THREE, np.ones((4, 2))),
    ],
)
def test_an_answer_that_does_not_fit_its_trials_is_refused(answer):
    with pytest.raises(BenchError, match="must"):
        answer()
