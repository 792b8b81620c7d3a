"""`bench trajectory` on recipes and layers, against known answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

import bench
from bench import Measure
from bench.engine.registry import registry
from bench.report.course import Course, layer_changes
from bench.report.curves import curves_of, unpaired_change, verdict
from bench.report.drawing import epoch_by_depth_figure, headline_figure
from bench.store.results import save_result
from bench.store.scores import Scored, over_seeds, within_runs
from fakes import result
from toys import PUBLISHED, Bars, tiny_net

RUNS = {"a": (0.1, 0.15, 0.21), "b": (0.3, 0.4, 0.42), "c": (0.5, 0.5, 0.6)}
"""The seeds lie far apart, and yet each gains about 0.11."""


def checkpoint(run, epoch, value, layer=None, **more):
    subject = {"recipe": "nets", "series": run, "run": run, "epoch": epoch, "depth": 0.5 if layer else None}
    return result(f"{run}@ep{epoch}", "t", value, setup={"layer": layer}, **subject | more)


def recipe(layer=None, scale=1):
    return [checkpoint(run, e, scale * v, layer) for run, values in RUNS.items() for e, v in enumerate(values)]


def test_a_recipe_is_drawn_as_its_mean_with_a_thin_line_for_each_run():
    (ax,) = headline_figure(Course("nets", recipe()).outputs).axes
    mean, *runs, _chance = ax.lines
    assert mean.get_ydata() == pytest.approx([0.3, 0.35, 0.41])
    assert [tuple(run.get_ydata()) for run in runs] == list(RUNS.values())
    assert all(run.get_linewidth() < mean.get_linewidth() / 2 for run in runs)
    # With so little noise from the stimuli, the band is Student's t over the seeds.
    band = ax.collections[0].get_paths()[0].vertices
    expected = stats.ttest_1samp([0.1, 0.3, 0.5], 0).confidence_interval()
    assert sorted(set(band[band[:, 0] == 0, 1])) == pytest.approx(expected, abs=0.01)


def test_a_recipes_change_is_paired_by_run():
    (curve,) = curves_of(Course("nets", recipe()).outputs)
    before, _, after = zip(*RUNS.values(), strict=True)
    expected = stats.ttest_rel(after, before).confidence_interval()
    assert (curve.change.value, curve.change.low, curve.change.high) == pytest.approx((0.11, *expected), abs=1e-4)


def test_a_change_without_resamples_adds_the_uncertainty_of_both_epochs():
    change = unpaired_change([(Measure(0.2, 0.15, 0.23), Measure(0.5, 0.46, 0.62))])
    assert (change.value, change.low, change.high) == pytest.approx((0.3, 0.25, 0.43))
    assert verdict(unpaired_change([(Measure(0.2), Measure(0.5))] * 3)) == "unknown"
    assert unpaired_change([(Measure.undefined("constant"), Measure(0.5, 0.4, 0.6))] * 3).value is None


def test_where_nothing_is_learnt_some_layer_seems_to_change_in_few_recipes():
    rng = np.random.default_rng(0)

    def epoch(seeds):
        values = seeds + rng.normal(0, 0.02) + rng.normal(0, 0.02, 3)
        noise = rng.normal(0, 0.02, 100)
        return over_seeds([Scored(Measure(value), value + noise) for value in values])

    def seems_to_change():
        layers = rng.normal(0, 0.05, (6, 3))
        return any(verdict(within_runs(epoch(s), epoch(s), tests=6)) != "no reliable change" for s in layers)

    assert np.mean([seems_to_change() for _ in range(200)]) <= 0.08


def test_the_layers_intervals_hold_together_and_the_best_layer_pays_for_being_chosen():
    def layer(name, gain, noise):
        return {0: checkpoint("a", 0, 0.2, name, noise=0), 1: checkpoint("a", 1, 0.2 + gain, name, noise=noise)}

    lucky = {"one": layer("one", 0.021, 0.01), "two": layer("two", 0.02, -0.01), "three": layer("three", 0.02, 0.01)}
    assert verdict(layer_changes({"one": lucky["one"]})[0].change) == "rises"
    *layers, best = layer_changes(lucky)
    assert {verdict(moved.change) for moved in layers} == {"no reliable change"}
    # The higher of two opposite noises lies their mean absolute value too high.
    assert best.change.value == pytest.approx(0.021 - 0.01 * np.sqrt(2 / np.pi), abs=0.001)


def test_layers_are_compared_over_the_epochs_that_all_of_them_have():
    inner = [r for r in recipe("inner", scale=0.5) if (r.subject.run, r.subject.epoch) != ("b", 0)]
    course = Course("nets", recipe() + inner)
    assert course.notes == ["Epoch 0 is left out of t at inner, since there is no result of b."]
    cells = epoch_by_depth_figure(course.layers("t"), "nets").axes[0].images[0].get_array().filled(np.nan)
    np.testing.assert_allclose(cells, [[np.nan, 0.175, 0.205], [0.3, 0.35, 0.41]])
    changes = {moved.layer: moved.change.value for moved in layer_changes(course.layers("t"))}
    assert changes["inner"] == pytest.approx(0.03)
    assert changes["output"] == pytest.approx(0.06)


def test_runs_that_start_from_one_set_of_weights_all_start_from_its_score():
    start = [checkpoint(run, 0, 0.1, weights="the same") for run in RUNS]
    course = Course("nets", start + [r for r in recipe() if r.subject.epoch])
    (curve,) = curves_of(course.outputs)
    assert [[point.value for point in run] for run in curve.runs] == [[0.1, *values[1:]] for values in RUNS.values()]
    assert course.notes == ["At epoch 0 all runs have the same weights, which count once."]


def test_each_run_has_its_own_number_line_since_their_mean_is_no_nets_line():
    runs = [
        result
        for folder in sorted(PUBLISHED.glob("resnet18-imagenette-seed?-ep0-*"))
        for result in bench.load_results(folder)
        if (result.task, result.setup.layer) == ("numerosity", None)
    ]
    figures = registry().task("numerosity").trajectory_figures(Course("nets", runs).outputs)
    drawn = [figure.axes[0].lines[-1].get_xdata().tolist() for figure in figures.values()]
    assert drawn == [run.details["number_line"]["positions"] for run in runs]


def train(run, epochs=3, **options):
    """Train a tiny net as a user's own loop would, and return its score at each epoch."""
    net, values = tiny_net(run), []
    optimiser = torch.optim.SGD(net.parameters(), lr=0.5)
    images = torch.randn(8, 3, 32, 32, generator=torch.Generator().manual_seed(run))
    for epoch in range(epochs):
        arguments = {"size": 32, "eager": True, "out": "results"} | options
        (scored,) = bench.run(net, Bars(), recipe="mine", run=run, epoch=epoch, **arguments)
        values.append(scored.headline.value)
        optimiser.zero_grad()
        net[:3](images).square().mean().backward()
        optimiser.step()
    return values


def trajectory(cli, *options):
    done = cli("trajectory", "mine", "--task=bars", "--out=curves", *options)
    assert done.status == 0, done.err
    return pd.read_csv("curves/curves.csv"), Path("curves/README.md").read_text(encoding="utf-8").replace("\\", "")


def test_one_call_in_a_training_loop_is_all_that_it_takes_to_get_curves_later(cli):
    values = [train(run) for run in range(3)]
    curves, page = trajectory(cli)
    assert curves["epoch"].tolist() == [0, 1, 2]
    assert curves["value"].tolist() == pytest.approx(np.mean(values, axis=0), abs=1e-5)
    assert "the mean of 3 runs" in page
    assert "Note" not in page


def test_whatever_is_missing_from_a_recipe_is_named(cli, install):
    install(Bars("other"))
    train(0)
    assert "mine has only one run here, which is no recipe" in trajectory(cli)[1]
    train(1, epochs=2)
    train(2, quick=True)
    curves, page = trajectory(cli, "--task=other", "--layer=all")
    assert curves["epoch"].tolist() == [0, 1]
    assert "the mean of 2 runs" in page
    assert "Epoch 2 is left out of bars, since there is no result of mine#run=1." in page
    assert "mine#run=2 is left out, since it has no result at these epochs under this protocol" in page
    assert "There is no result on other." in page
    assert "There is no result of an inner layer on bars." in page


@pytest.mark.live_board
@pytest.mark.parametrize(("weights", "epochs"), [(None, [0, 1, 2, 4, 8, 11, 15, 22]), ("a user's own", [4])])
def test_a_users_result_joins_the_published_series_of_its_name_only_if_it_has_its_weights(weights, epochs, cli):
    (folder,) = PUBLISHED.glob("resnet50-imagenette-ep4-*")
    (published,) = (r for r in bench.load_results(folder) if (r.task, r.setup.layer) == ("dmts", None))
    subject = published.subject.model_copy(update={"weights": weights or published.subject.weights})
    save_result(Path("results"), published.model_copy(update={"subject": subject, "attachments": {}}), {})
    assert cli("trajectory", "resnet50-imagenette", "--task=dmts", "--out=curves").status == 0
    assert pd.read_csv("curves/curves.csv")["epoch"].unique().tolist() == epochs
