"""Every figure and sentence shows the people whom it names, on the trials that they saw."""

import numpy as np
import pandas as pd
import pytest

import bench
import relational_tables
from bench.engine.materials import prepare
from bench.engine.registry import registry
from bench_comparison import human as comparison
from bench_oddball import human as oddball
from toys import Knows, tiny_net

CHILDREN = {"reference": "preschoolers"}


def counts_of(group):
    return oddball.published().trials.query("group == @group")


def accuracy_by(group, by):
    totals = counts_of(group).groupby(by)[["trials", "correct"]].sum()
    return totals["correct"] / totals["trials"]


def lines(figure):
    return {line.get_label(): line for ax in figure.axes for line in ax.lines}


def headings(figure):
    return [" ".join(strip.get_suptitle().split()) for strip in figure.subfigs]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Results of raw pixels on the oddball, against the adults and against the preschoolers."""
    folder = tmp_path_factory.mktemp("results")
    bench.run("pixels", "oddball", quick=True, out=folder)
    bench.rescore("oddball", results=folder, out=folder, published=False, **CHILDREN)
    return folder


@pytest.mark.parametrize("group", ["adults", "preschoolers"])
def test_mistakes_stand_beside_the_named_groups_accuracy_on_displays_that_it_saw(group, folder):
    ((caption, figure),) = bench.plot("pixels", "oddball", mistakes=True, results=folder, reference=group).items()
    theirs = accuracy_by(group, ["shape", "display", "deviant"])
    assert group in caption
    assert len(headings(figure)) == 6
    for heading in headings(figure):
        kind = tuple(level.replace(" ", "_") for level in heading.partition(":")[0].split(", "))
        assert f"{group} {theirs[kind]:.0%} right" in heading


def test_errors_by_shape_are_the_named_groups_and_the_models_on_the_same_displays(folder):
    figures = bench.plot("pixels", "oddball", results=folder, **CHILDREN)
    figure = next(figure for caption, figure in figures.items() if "most regular" in caption)
    shapes = [label.get_text().rpartition(" (")[0].replace(" ", "_") for label in figure.axes[0].get_xticklabels()]
    drawn = {label.lower(): line.get_ydata() for label, line in lines(figure).items()}
    plain = next(result for result in bench.load_results(folder) if not result.protocol.human)
    (file,) = folder.rglob(f"*{plain.key[:12]}.responses.csv")
    ours = pd.read_csv(file).query("display == 'canonical'").groupby("shape")[["trials", "correct"]].sum()
    assert oddball.shipped().loc[shapes, "regularities"].is_monotonic_decreasing
    assert drawn["preschoolers"] == pytest.approx(1 - accuracy_by("preschoolers", "shape")[shapes])
    assert drawn["pixels"] == pytest.approx(1 - (ours["correct"] / ours["trials"])[shapes])


def test_each_group_is_drawn_at_its_own_accuracy_and_match_with_the_reference(folder):
    figures = bench.plot("pixels", "oddball", results=folder, **CHILDREN)
    ax = next(ax for figure in figures.values() for ax in figure.axes if "accuracy" in ax.get_xlabel().lower())
    placed = {line.get_label().lower(): tuple(line.get_xydata()[0]) for line in ax.lines}
    rates = {name: accuracy_by(name, ["shape", "display", "deviant"]) for name in ("preschoolers", "baboons")}
    baboons = rates["baboons"][rates["preschoolers"].index]
    assert "preschoolers" in ax.get_ylabel()
    assert placed["baboons"] == pytest.approx((baboons.mean(), baboons.corr(rates["preschoolers"])), abs=1e-4)


def test_compare_takes_the_people_that_its_options_name_and_tells_of_the_others(folder, cli, tmp_path):
    bench.run("lowlevel", "oddball", quick=True, out=tmp_path / "results")
    bench.run("pixels", "oddball", quick=True, out=tmp_path / "results")
    children = {result.model: result.headline.value for result in bench.rescore("oddball", out="results", **CHILDREN)}
    (named,) = bench.compare("pixels", "lowlevel", "oddball", **CHILDREN)
    assert named.values == pytest.approx((children["pixels"], children["lowlevel"]))
    assert "published preschoolers" in named.sentence
    plain = cli("compare", "pixels", "lowlevel", "-t", "oddball")
    assert "also results against the published preschoolers" in " ".join((plain.out + plain.err).split())


def test_the_best_layers_against_other_people_stop_where_those_layers_were_not_measured(cli):
    for name in ("a", "b"):
        bench.run(tiny_net(), "oddball", name=name, quick=True, size=32, layer=["all", None], out="results")
        bench.run(tiny_net(), "oddball", name=name, quick=True, size=32, out="results", **CHILDREN)
    with pytest.raises(bench.UsageError, match="--published-layers"):
        bench.compare("a (32 px)", "b (32 px)", "oddball", layer="best", **CHILDREN)


def test_mistakes_on_gt_are_the_concepts_on_which_the_model_falls_furthest_below_people(cli):
    class Fails(bench.Subject):
        def __init__(self):
            pass

        def respond(self, trials, stimuli):
            concepts = trials.conditions["concept"].to_numpy()
            wrong = np.isin(concepts, ["trapezoid", "holes"]) | ((concepts == "curve") & (trials.ids % 3 == 0))
            return bench.Responses.from_choices(trials, (trials.answers + wrong) % 6)

    bench.run(Fails(), "gt", quick=True, out="results")
    (figure,) = bench.plot("Fails", "gt", mistakes=True).values()
    assert [heading.partition(":")[0] for heading in headings(figure)] == ["trapezoid", "holes", "curve"]
    assert "model 0% right; Mundurucu by class 79% right" in headings(figure)[0]


def test_gts_figure_by_class_draws_the_people_that_its_legend_names(cli):
    pd.DataFrame({"group": "toddlers", "class": ["all", "Topology"], "accuracy": [0.31, 0.42]}).to_csv("lab.csv")
    bench.run(Knows(0.5), "gt", quick=True, human="lab.csv", reference="toddlers", ignore=(), out="results")
    figure = bench.plot("Knows", "gt", figure=1, human="lab.csv", reference="toddlers").popitem()[1]
    marks = {dots.get_label(): dots.get_offsets() for dots in figure.axes[0].collections if dots.get_label()[0] != "_"}
    assert list(marks) == ["Toddlers"]
    assert np.asarray(marks["Toddlers"]) == pytest.approx(np.array([[0, 0.31], [1, 0.42]]))


@pytest.mark.parametrize(("task", "condition"), [("comparison", "ratio"), ("dmts", "target")])
def test_mistakes_beside_a_labs_group_never_give_it_the_published_peoples_accuracy(task, condition):
    materials = prepare(registry().task(task))
    table = materials.short_form.conditions
    theirs = table[[condition]].drop_duplicates().assign(group="patients", trials=10, correct=3)
    settings = materials.task.settings(humans=bench.HumanData(theirs, "patients", "a test"))
    assert materials.task.people_accuracy(table, settings)["patients"] == pytest.approx(0.3)


def test_the_figure_by_ratio_draws_the_people_that_its_legend_names(cli):
    pairs = comparison.published_counts().assign(group="patients", trials=20)
    pairs["correct"] = np.minimum(20, (10 * pairs["ratio"] ** 2).round())
    pairs.drop(columns="ratio").to_csv("lab.csv", index=False)
    people = {"human": "lab.csv", "reference": "patients"}
    for options, name, counts in (({}, "published people", comparison.published_counts()), (people, "patients", pairs)):
        bench.run(Knows(0.7), "comparison", out="results", **options)
        figure = bench.plot("Knows", "comparison", figure=1, **options).popitem()[1]
        totals = counts.groupby("ratio")[["trials", "correct"]].sum()
        assert lines(figure)[name].get_ydata() == pytest.approx(totals["correct"] / totals["trials"], abs=1e-4)


def test_weber_fractions_by_age_are_those_of_the_source_that_the_legend_names(cli):
    pd.DataFrame({"group": "our class", "age": [4, 5, 6], "weber_fraction": [0.5, 0.4, 0.3]}).to_csv(
        "w.csv", index=False
    )
    bench.run(["lowlevel", "compactness"], "numerosity", human="w.csv", quick=True, out="results")
    figures = bench.plot(["lowlevel", "compactness"], "numerosity", human="w.csv")
    drawn = lines(next(figure for caption, figure in figures.items() if "Weber" in caption))
    (label,) = (label for label in drawn if "our class" in label)
    assert drawn[label].get_xydata().tolist() == [[4, 0.5], [5, 0.4], [6, 0.3]]


@pytest.mark.live_board
def test_one_command_draws_the_two_memory_nets_accuracy_by_delay_beside_peoples(cli):
    figures = bench.plot(["relnet-dmts#seed=all", "lstm-dmts#seed=all"], "dmts")
    figure = next(figure for caption, figure in figures.items() if "by delay" in caption)
    runs = relational_tables.published("lstm-dmts", "dmts").values()
    drawn = lines(figure)
    by_delay = [[measure.value for measure in run.breakdowns["accuracy_by_delay"].values()] for run in runs]
    assert len(by_delay) == 10
    assert drawn["Plain net for match to sample"].get_ydata() == pytest.approx(np.mean(by_delay, axis=0))
    # The study's 125 people were wrong on 155 of 8,500 trials.
    assert drawn["adults, at their one delay"].get_ydata()[0] == pytest.approx(1 - 155 / 8500, abs=5e-4)
