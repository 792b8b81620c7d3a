import numpy as np
import pytest

from bench.api import stats
from bench.report.board import scores
from bench.report.board.ranking import build_board
from fakes import result

SUITE = ("one", "two")


def both(model, one, two, **facts):
    return [result(model, "one", one, **facts), result(model, "two", two, **facts)]


def main(*groups):
    return build_board([each for group in groups for each in group], {}, SUITE).rankings[0]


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
    ],
)
def test_only_results_of_one_protocol_are_ranked_together(protocol):
    board = build_board(
        [*both("a", 0.1, 0.1), *both("b", 0.2, 0.2), result("c", "one", 0.9, protocol=protocol)], {}, SUITE
    )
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
