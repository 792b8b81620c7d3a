"""The board says what a claim rests on, and which kind of model scores what."""

import numpy as np
import pytest

import bench
import boards
from bench.api.result import Without
from bench.report.board import size, wording
from bench.report.board.contents import Board
from bench.store.results import save_result
from bench.store.scores import Scored, direction, within_runs
from fakes import result

WITHOUT = Without(measure="harder_r", words="the square")


def with_harder(model, full, harder):
    scored = boards.with_groups(result(model, "one", 0.5), children=(full, 0.01))
    record = scored.people.groups["children"]
    record = record.model_copy(update={"measures": record.measures | {"harder_r": bench.Measure(harder)}})
    people = scored.people.model_copy(update={"groups": {"children": record}, "without": WITHOUT})
    return scored.model_copy(update={"people": people})


def board_of(*results):
    return Board(results, boards.SUITE, left_out={}, tasks={}, facts=boards.FACTS)


@pytest.mark.parametrize(
    ("harder", "said"),
    [
        (0.2, "The leader changes without the square: b is then highest, with 0.34, and a has 0.20."),
        (0.338, "Without the square, it is level with b, at 0.34."),
        (0.6, "It is highest without the square too, with 0.60."),
    ],
)
def test_the_lead_among_a_group_says_whether_it_holds_without_the_easiest_conditions(harder, said):
    table = board_of(with_harder("a", 0.7, harder), with_harder("b", 0.2, 0.34)).main.likenesses["one"]
    sentence = wording.group_lead(table, table.columns[0])
    assert sentence.startswith("a leads, with 0.70")
    assert sentence.endswith(said)


def test_the_figure_of_size_puts_each_network_at_its_weights_under_its_objective():
    ax = size.size_figure(board_of(*boards.everything()).main).axes[0]
    drawn = {line.get_label(): line for line in ax.lines}
    assert drawn["self-supervised"].get_xydata().tolist() == [[22, pytest.approx(0.6)]]
    assert drawn["supervised"].get_xydata().tolist() == [[25, pytest.approx(0.55)]]
    assert drawn["the best baseline"].get_ydata()[0] == pytest.approx(0.2)


def test_a_models_facts_are_columns_of_the_scores(tmp_path):
    for one in (result("net@ep3", "one", 0.5, series="net", epoch=3), result("other", "one", 0.5)):
        save_result(tmp_path, one, {})
    (tmp_path / "models.toml").write_text('[net]\nname = "Net"\ntraining = "ours"\nobjective = "supervised"')
    table = bench.load_results(tmp_path).to_dataframe()
    assert dict(zip(table["model"], table["objective"], strict=True)) == {"net@ep3": "supervised", "other": ""}


def test_a_heading_can_be_left_off_a_figure_and_then_stands_in_its_caption(cli):
    bench.run("pixels", "bars", quick=True, out="results")
    ((caption, figure),) = bench.plot("pixels", "bars", heading=False).items()
    assert caption.endswith("With the quick subset")
    assert figure.get_suptitle() == ""
    assert bench.plot("pixels", "bars").popitem()[1].get_suptitle() == "With the quick subset"


def test_a_task_that_only_baselines_took_costs_the_figure_of_size_nothing():
    everything = boards.everything()
    baseline = next(one for one in everything if one.subject.baseline and one.task == "one" and not one.setup.layer)
    ranking = board_of(*everything, baseline.model_copy(update={"task": "a lab's"})).main
    assert len(size.size_figure(ranking).axes) == len(size.size_figure(board_of(*everything).main).axes)


def test_a_task_with_no_baseline_says_that_nothing_there_is_marked():
    ranking = board_of(result("net", "one", 0.5), result("floor", "two", 0.1, baseline=True)).main
    assert "No baseline was run on one, so no score there is marked." in ranking.gaps


def test_two_corrections_for_luck_make_no_difference_reliable_by_themselves():
    before, after = (Scored(bench.Measure(-luck), np.full(1000, -luck), optimism=luck) for luck in (0.001, 0.003))
    assert direction(within_runs(after, before)) == 0
