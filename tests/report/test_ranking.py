import numpy as np
import pytest

from bench import Measure
from bench.api import stats
from bench.api.hooks import Standard, Suite
from bench.report.board import contents, scores, wording
from fakes import result

SUITE = Suite(
    ("one", "two"), standards=dict.fromkeys(("one", "two"), Standard(version="1", headline="score", stimuli="pixels"))
)


def build_board(results):
    return contents.build_board(results, SUITE, left_out={}, tasks={}, facts={})


def both(model, one, two, **facts):
    return [result(model, "one", one, **facts), result(model, "two", two, **facts)]


def main(*groups):
    return build_board([each for group in groups for each in group]).rankings[0]


def standing(ranking, column=0):
    shown = ranking.headlines[column]
    return [(p.rank, p.row.name, ranking.cell(p.row, shown).brief, p.ties) for p in ranking.places(shown)]


def test_ranks_follow_the_mean_ties_follow_paired_differences_and_baselines_mark():
    # a and b overlap widely, yet their paired difference is steady. c's noise is its own.
    ranking = main(
        both("a", 0.6, 0.4, noise=0.1),
        both("b", 0.48, 0.48, noise=0.1),
        both("c", 0.4, 0.5, noise=-0.1),
        both("base", -0.2, -0.2, noise=0.1, baseline=True),
        both("poor", -0.9, 0.1, noise=0.1),
    )
    assert standing(ranking) == [
        ("1", "a", "0.50", "3"),
        ("2", "b", "0.48", "3"),
        ("3", "c", "0.45", "1\N{EN DASH}2"),
        ("4", "base", "-0.20", "none"),
        ("5", "poor", "-0.40\N{DAGGER}", "none"),
    ]


def test_the_overall_score_needs_every_task_of_the_suite_and_no_other():
    ranking = main(
        both("whole", 0.1, 0.1), [result("whole", "fifth", 0.9), result("part", "one", 0.9)], both("flat", 0.9, None)
    )
    assert [row[:3] for row in standing(ranking)] == [
        ("1", "whole", "0.10"),
        ("\N{EN DASH}", "flat", "\N{EN DASH}"),
        ("\N{EN DASH}", "part", "\N{EN DASH}"),
    ]
    assert {"part has no result for two.", "flat on two: score is undefined (it is constant)."} <= set(ranking.gaps())


def test_trained_nets_and_other_set_ups_are_listed_apart():
    ranking = main(
        both("a", 0.1, 0.1),
        both("a", 0.9, 0.9, setup={"layer": "layer2"}),
        both("a", 0.9, 0.9, setup={"size": 64, "default_size": False, "precision": "bfloat16"}),
        both("net", 0.9, 0.9, trained_on=("one",)),
    )
    assert [row[1] for row in standing(ranking)] == ["a"]
    assert [each.name for each in ranking.variants] == ["a (64 px, bfloat16)", "a (layer layer2)"]
    assert [ranking.cell(each, ranking.headlines[0]).measure for each in ranking.trained] == [None]


@pytest.mark.parametrize(
    "protocol",
    [
        {"seed": 1},
        {"quick": True},
        {"human": "abc"},
        {"own_stimuli": True},
        {"stimuli": "other"},
        {"task_version": "0"},
        {"task_version": "2"},
    ],
)
def test_only_results_of_one_protocol_are_ranked_together(protocol):
    board = build_board([*both("a", 0.1, 0.1), *both("b", 0.2, 0.2), result("c", "one", 0.9, protocol=protocol)])
    assert [[each.name for each in ranking.rows] for ranking in board.rankings] == [["a", "b"], ["c"]]


def test_a_series_is_one_row_at_its_last_complete_epoch():
    epochs = [both(f"s@ep{epoch}", 1 / epoch, 0, series="s", epoch=epoch) for epoch in (2, 10, 45)]
    (row,) = main(*epochs, [result("s@ep90", "one", 0.9, series="s", epoch=90)]).rows
    assert (row.name, [each.info.epoch for each in row.epochs]) == ("s@ep45", [2, 10, 45, 90])


def test_two_sets_of_weights_under_one_name_stay_two_rows():
    runs = [both("s@ep1", 0.1, 0.1, series="s", epoch=1, weights=weights) for weights in ("aaaaaa", "bbbbbb")]
    assert [each.name for each in main(*runs).rows] == ["s@ep1 (weights aaaaaa)", "s@ep1 (weights bbbbbb)"]


def test_equal_models_tie_about_as_often_as_claimed_over_eleven_shapes():
    rng = np.random.default_rng(0)
    counts, ties = stats.resample_counts(rng, 11), []
    for _ in range(400):
        people, *noise = rng.normal(size=(3, 11))
        pair = []
        for errors in 0.6 * people + 0.8 * np.array(noise):
            replicates = np.nan_to_num(stats.pearson(errors, people, counts)).tolist()
            found = result("m", "t", float(stats.pearson(errors, people)))
            pair.append(scores.headline(found.model_copy(update={"replicates": replicates, "units": 11})))
        ties.append(scores.tied(*pair))
    assert 0.93 <= np.mean(ties) < 1


def test_the_suite_decides_what_is_ranked_even_against_a_majority():
    def with_another_headline(found):
        about = found.about.model_copy(update={"headline": "other"})
        return found.model_copy(update={"about": about})

    others = [result(name, "one", 0.9, protocol={"stimuli": "theirs"}) for name in "xyz"]
    others += [with_another_headline(result(name, "two", 0.1, measures={"other": Measure(0.99)})) for name in "xyz"]
    assert standing(main(both("a", 0.1, 0.3), others)) == [("1", "a", "0.20", "none")]


def test_counting_replicates_finds_the_same_ties_as_the_intervals_do():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.1, 70).round(2)
    replicates = [value + rng.normal(0, 0.05, 400) for value in values]
    replicates[0], replicates[1], replicates[2][:9] = np.array([]), replicates[1][:200], np.nan
    replicates[3:5] = [np.full(400, values[3])] * 2
    values[4] = values[3]
    scored = [scores.Scored(Measure(value), own) for value, own in zip(values, replicates, strict=True)]
    expected = np.array([[None if a is b else scores.tied(a, b) for b in scored] for a in scored], dtype=float)
    np.testing.assert_array_equal(scores.ties(scored), expected)
    assert 0.3 < np.nanmean(expected) < 0.8


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (both("b", 0.2, 0.2), "a leads overall, with 0.50, and its lead is established"),
        (both("b", 0.49, 0.49, noise=-0.01), "its lead is not established: the data cannot tell it from b."),
        (both("b", 0.9, 0.9, baseline=True), "b, a baseline, leads overall"),
        ([], "a is the only ranked model"),
    ],
)
def test_the_first_sentence_says_who_leads_and_whether_that_is_established(second, said):
    assert said in wording.lead(main(both("a", 0.5, 0.5), second))


def test_a_sweep_over_layers_belongs_to_its_model_and_is_never_ranked():
    layers = [both("a", 0.9, 0.9, setup={"layer": name}, depth=depth) for name, depth in (("x", 1.0), ("y", 0.5))]
    ranking = main(both("a", 0.1, 0.1), *layers)
    assert ([row[1:3] for row in standing(ranking)], ranking.variants) == ([("a", "0.10")], [])
    assert [each.name for each in ranking.rows[0].layers] == ["a (layer y)", "a (layer x)"]


def test_a_chat_model_has_one_row_apart_at_its_largest_budgets():
    asked = {"setup": {"size": None, "asking": {"model": "c"}}}
    budgets = (("one", 10, 0.1), ("one", 450, 0.9), ("two", 4400, 0.8))
    board = build_board(
        [*both("a", 0.1, 0.1), *(result("c", t, v, protocol={"budget": n}, **asked) for t, n, v in budgets)]
    )
    assert [[row.name for row in ranking.rows] for ranking in (*board.rankings, *board.asked)] == [["a"], ["c"]]
    assert [wording.checks(found) for found in board.asked[0].rows[0].results.values()] == [
        ["450 trials"],
        ["4,400 trials"],
    ]
