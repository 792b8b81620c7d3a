import numpy as np
import pytest

from bench import Measure
from bench.api import stats
from bench.api.hooks import Standard, Suite
from bench.report.board import contents, views, wording
from bench.store import entries, scores
from boards import layered, with_groups
from fakes import result

SUITE = Suite(
    ("one", "two"), standards=dict.fromkeys(("one", "two"), Standard(version="1", headline="score", stimuli="pixels"))
)


def build_board(results):
    return contents.Board(results, SUITE, left_out={}, tasks={}, facts={})


def both(model, one, two, **facts):
    return [result(model, "one", one, **facts), result(model, "two", two, **facts)]


def main(*groups):
    return build_board([scored for group in groups for scored in group]).rankings[0]


def standing(table, at=0):
    column = table.columns[at]
    places = {row: table.place(row, column) for row in table.order(column)}
    return [(place.rank, row.name, table.cell(row, column).brief, place.ties) for row, place in places.items()]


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
    assert {"part has no result for two.", "flat on two: score is undefined (it is constant)."} <= set(ranking.gaps)


def test_trained_nets_and_other_set_ups_are_listed_apart():
    ranking = main(
        both("a", 0.1, 0.1),
        both("a", 0.9, 0.9, setup={"layer": "layer2"}),
        both("a", 0.9, 0.9, setup={"size": 64, "default_size": False, "precision": "bfloat16"}),
        both("net", 0.9, 0.9, trained_on=("one",)),
    )
    assert [row[1] for row in standing(ranking)] == ["a"]
    assert [row.name for row in ranking.variants] == ["a (64 px, bfloat16)", "a (layer layer2)"]
    assert [ranking.cell(row, ranking.columns[0]).measure for row in ranking.trained] == [None]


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
    assert [[row.name for row in ranking.rows] for ranking in board.rankings] == [["a", "b"], ["c"]]


def test_a_series_is_one_row_at_its_last_complete_epoch():
    epochs = [both(f"s@ep{epoch}", 1 / epoch, 0, series="s", epoch=epoch) for epoch in (2, 10, 45)]
    (row,) = main(*epochs, [result("s@ep90", "one", 0.9, series="s", epoch=90)]).rows
    assert row.name == "s@ep45"
    assert [checkpoint.info.epoch for checkpoint in row.epochs] == [2, 10, 45, 90]


def test_two_sets_of_weights_under_one_name_stay_two_rows():
    runs = [both("s@ep1", 0.1, 0.1, series="s", epoch=1, weights=weights) for weights in ("aaaaaa", "bbbbbb")]
    assert [row.name for row in main(*runs).rows] == ["s@ep1 (weights aaaaaa)", "s@ep1 (weights bbbbbb)"]


def test_a_retrained_model_is_not_averaged_with_its_namesake():
    ranking = main(both("net", 0.1, 0.1, weights="aaaaaa"), both("net", 0.5, 0.5, weights="bbbbbb"))
    assert [row.name for row in ranking.order()] == ["net (weights bbbbbb)", "net (weights aaaaaa)"]


def test_runs_that_took_different_tasks_stay_one_row_and_the_board_says_how_many_took_each():
    ranking = main(both("net", 0.1, 0.1), both("net#seed=1", 0.2, 0.2), [result("net", "mine", 0.3)])
    assert [row.name for row in ranking.order()] == ["net#seed=all"]
    assert "In net#seed=all, only 1 of its 2 runs took mine." in ranking.gaps


def test_equal_models_tie_about_as_often_as_claimed_over_eleven_shapes():
    rng = np.random.default_rng(0)
    counts, ties = stats.resample_counts(rng, 11), []
    for _ in range(400):
        people, *noise = rng.normal(size=(3, 11))
        pair = []
        for errors in 0.6 * people + 0.8 * np.array(noise):
            replicates = np.nan_to_num(stats.pearson(errors, people, counts)).tolist()
            scored = result("m", "t", float(stats.pearson(errors, people)))
            pair.append(entries.headline(scored.model_copy(update={"replicates": replicates, "units": 11})))
        ties.append(scores.direction(scores.difference(*pair)) == 0)
    assert 0.93 <= np.mean(ties) < 1


def test_the_suite_decides_what_is_ranked_even_against_a_majority():
    def with_another_headline(scored):
        about = scored.about.model_copy(update={"headline": "other"})
        return scored.model_copy(update={"about": about})

    others = [result(name, "one", 0.9, protocol={"stimuli": "theirs"}) for name in "xyz"]
    others += [with_another_headline(result(name, "two", 0.1, measures={"other": Measure(0.99)})) for name in "xyz"]
    assert standing(main(both("a", 0.1, 0.3), others)) == [("1", "a", "0.20", "none")]


def test_a_tables_ties_are_those_of_each_pair_alone():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.1, 30).round(2)
    replicates = [value + rng.normal(0, 0.05, 400) for value in values]
    replicates[0], replicates[1], replicates[2][:9] = np.array([]), replicates[1][:200], np.nan
    replicates[3:5] = [np.full(400, values[3])] * 2
    values[4] = values[3]
    scored = [scores.Scored(Measure(value), draws) for value, draws in zip(values, replicates, strict=True)]
    signs = [[None if a is b else scores.direction(scores.difference(a, b)) for b in scored] for a in scored]
    expected = 1 - np.abs(np.array(signs, dtype=float))
    np.testing.assert_array_equal(scores.Pairs(scored).ties(), expected)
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


def test_no_model_leads_with_a_score_that_is_not_reliably_above_0():
    assert "not reliably above 0" in wording.lead(main(both("a", 0.0, 0.0), both("b", -0.3, -0.3)))


def test_a_sweep_over_layers_belongs_to_its_model_and_is_never_ranked():
    layers = [both("a", 0.9, 0.9, setup={"layer": name}, depth=depth) for name, depth in (("x", 1.0), ("y", 0.5))]
    ranking = main(both("a", 0.1, 0.1), *layers)
    assert [row[1:3] for row in standing(ranking)] == [("a", "0.10")]
    assert ranking.variants == []
    assert [row.name for row in ranking.rows[0].layers] == ["a (layer y)", "a (layer x)"]


def test_a_chat_model_has_one_row_apart_at_its_largest_budgets():
    asked = {"setup": {"size": None, "asking": {"model": "c"}}}
    budgets = (("one", 10, 0.1), ("one", 450, 0.9), ("two", 4400, 0.8))
    board = build_board(
        [*both("a", 0.1, 0.1), *(result("c", t, v, protocol={"budget": n}, **asked) for t, n, v in budgets)]
    )
    assert [[row.name for row in ranking.rows] for ranking in (*board.rankings, *board.asked)] == [["a"], ["c"]]
    assert [wording.checks(scored) for scored in board.asked[0].rows[0].results.values()] == [
        ["450 trials"],
        ["4,400 trials"],
    ]


def test_a_recipe_is_one_row_with_its_runs_and_an_interval_that_covers_the_seeds():
    ranking = main(*(both(f"net#seed={seed}", value, value) for seed, value in enumerate((0.1, 0.3, 0.5))))
    (row,) = ranking.rows
    cell = ranking.cell(row, ranking.columns[1])
    assert cell.runs == [0.1, 0.3, 0.5]
    assert cell.brief == "0.30"
    assert cell.interval == "[-0.19, 0.79]"
    assert "covers the seeds" in wording.legend(build_board(row.runs[0].results.values()), ranking)["A mean of runs"]


def test_the_best_layers_have_their_own_ranks_daggers_and_lead():
    ranking = main(
        both("a", 0.5, 0.5),
        layered(both("a", 0, 0), early=0.1, late=0.2),
        both("b", 0.3, 0.3),
        layered(both("b", 0, 0), early=0.8, late=0.2),
        both("untrained", 0, 0, baseline=True),
        layered(both("untrained", 0, 0, baseline=True), early=0.6, late=0),
        both("shallow", 0.9, 0.9),
    )
    assert standing(ranking)[0][:2] == ("1", "shallow")
    assert standing(ranking.best) == [
        ("1", "b", "0.80", "none"),
        ("2", "untrained", "0.60", "none"),
        ("3", "a", "0.50\N{DAGGER}", "none"),
        ("\N{EN DASH}", "shallow", "\N{EN DASH}", ""),
    ]
    layers = [ranking.best.cell(row, ranking.columns[1]).layer for row in ranking.best.order()]
    assert layers == ["early", "early", "output", None]
    assert wording.best_lead(ranking.best).startswith("At each test's best layer, b leads overall, with 0.80")
    assert "no inner layers stored (1) are not ranked" in wording.best_lead(ranking.best)


def test_a_baseline_with_no_layers_is_not_ranked_at_the_best_layer_but_still_gives_the_dagger():
    ranking = main(both("a", 0.1, 0.1), layered(both("a", 0, 0), x=0.3, y=0.2), both("plain", 0.4, 0.4, baseline=True))
    assert [row[:3] for row in standing(ranking.best)] == [
        ("1", "a", "0.30\N{DAGGER}"),
        ("\N{EN DASH}", "plain", "\N{EN DASH}"),
    ]


def test_the_optimism_of_choosing_among_equal_layers_is_taken_off():
    layers = [
        result("a", "one", 0.3, noise, setup={"layer": name}, depth=0.5) for name, noise in (("x", 0.1), ("y", -0.1))
    ]
    ranking = main([result("a", "one", 0)], layers)
    assert standing(ranking.best)[0][2] == "0.22"  # 0.3 less the mean of |0.1 z|.


def test_the_lead_at_the_best_layers_names_its_task_where_no_model_has_an_overall_score():
    ranking = main(both("a", 0.1, 0.1), layered([result("a", "two", 0)], x=0.3, y=0.2))
    assert "a is the only ranked model on Two, with 0.30" in wording.best_lead(ranking.best)


def test_a_network_with_layers_and_no_output_is_named():
    ranking = main(both("a", 0.1, 0.1), layered(both("inside", 0, 0), x=0.3, y=0.2))
    assert ranking.best is None
    assert any(gap.startswith("inside has inner layers but no output") for gap in ranking.gaps)


def styled(style, task="one", **values):
    return [result(model, task, value, protocol={"style": style}) for model, value in values.items()]


def test_other_styles_get_no_table_and_say_which_ranks_hold_and_which_differences_do_not():
    originals = styled(None, a=0.9, b=0.5, c=0.3, d=0.1)
    board = build_board(
        originals + styled("faint", a=0.9, b=0.2, c=0.4, d=0.1) + styled("smaller", a=0.7, b=0.3, c=0.3, d=None)
    )
    (ranking,), (check,) = board.rankings, board.styles
    assert [row[2] for row in standing(ranking)] == ["0.90", "0.50", "0.30", "0.10"]
    assert wording.steady(check) == "1 (a)"
    assert wording.fates(check.fates["faint"]) == ["hold: 5", "vanish: 0", "reverse: 1"]
    a, b, c, d = ranking.order()
    assert check.fates["faint"]["reverse"] == {b: [c]}
    assert check.fates["smaller"]["vanish"] == {a: [d], b: [c, d], c: [d]}
    assert [check.change(row, "faint") for row in (a, b, c)] == ["", "reliably lower", "reliably higher"]


def test_a_recipe_has_a_style_only_if_all_its_runs_do():
    seeds = {"net": 0.2, "net#seed=1": 0.4}
    results = [*styled(None, a=0.9, **seeds), *styled("faint", a=0.8, net=0.1)]
    assert [row.name for row in build_board(results).styles[0].original.contenders] == ["a"]
    (check,) = build_board(results + styled("faint", **{"net#seed=1": 0.2})).styles
    assert standing(check.styles["faint"])[1][1:3] == ("net#seed=all", "0.15")


def test_a_style_with_no_original_is_another_protocol():
    board = build_board(styled(None, a=0.9) + styled("faint", b=0.8))
    assert [ranking.conditions for ranking in board.rankings] == ["", "the faint style"]


def test_each_group_has_its_own_ranks_ties_and_lead_beside_its_record():
    ranking = main(
        [with_groups(result("a", "one", 0.9), adults=(0.8, 0.01), pupils=(0.3, 0.1))],
        [with_groups(result("b", "one", 0.1), adults=(0.2, 0.01), pupils=(0.35, -0.1))],
        [with_groups(result("net", "one", 0.1, trained_on=("one",)), adults=(0.9, 0.01), pupils=(0.9, 0.01))],
    )
    likeness = ranking.likenesses["one"]
    assert standing(likeness, 0) == [("1", "a", "0.80", "none"), ("2", "b", "0.20", "none")]
    assert standing(likeness, 1) == [("1", "b", "0.35", "2"), ("2", "a", "0.30", "1")]
    assert "b leads, with 0.35, but its lead is not" in wording.lead(likeness, likeness.columns[1])
    assert [row.name for row in likeness.rows] == ["a", "b", "net"]
    assert {name: cells[0] for name, cells in likeness.footer.items()} == {
        "ceiling": "0.95",
        "the group's accuracy": "0.70",
        "participants": "28",
        "trials": "1,232",
    }


def test_chat_models_are_paired_only_where_their_budgets_are_equal():
    asked = {"setup": {"size": None, "asking": {"model": "c"}}}
    budgets = {"x": 10, "y": 10, "z": 450}
    (ranking,) = build_board([result(n, "one", 0.5, protocol={"budget": b}, **asked) for n, b in budgets.items()]).asked
    assert {link: len(lines) for link, lines in views.differences(ranking)[ranking.rows[0]].items()} == {"y": 1, "z": 0}
