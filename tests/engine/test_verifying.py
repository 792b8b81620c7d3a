"""`bench verify`, and what the suite takes for its own stimuli."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import bench
from bench.engine.materials import prepare
from bench.engine.registry import registry
from bench.store import attachments, packing
from bench.store.results import read_result, save_result
from publishing import publish
from toys import PUBLISHED, Knows


@pytest.fixture
def submitted(tmp_path):
    shutil.copytree(next(PUBLISHED.glob("lowlevel-*")), tmp_path / "new/lowlevel")
    (tmp_path / "new/lowlevel" / packing.ARCHIVE).unlink()
    return tmp_path / "new"


def forge(folder, task, change):
    """Saves a changed result, with a checksum that holds."""
    (path,) = folder.rglob(f"{task}-*.json")
    result = read_result(path)
    files = {kind: attachments.path_of(path, kind).read_bytes() for kind in result.attachments}
    path.unlink()
    save_result(folder, result.model_copy(update=change(result)), files)


def raised(name):
    return lambda result: {
        "measures": result.measures | {name: replace(result.measures[name], value=result.measures[name].value + 0.01)}
    }


def all_right(result):
    return {"short_form": "1" * len(result.short_form), "short_form_choices": ""}


def other_people(name):
    def change(result):
        measures = result.about.measures | {name: replace(result.about.measures[name], people=0.3)}
        return {"about": result.about.model_copy(update={"measures": measures})}

    return change


def without(field, name):
    return lambda result: {field: {key: value for key, value in getattr(result, field).items() if key != name}}


def test_an_encoders_choices_on_the_short_form_are_those_of_a_run_at_that_budget(tmp_path):
    for name in ("gt", "dmts", "oddball"):
        task = registry().task(name)
        (whole,) = bench.run("pixels", task, quick=True)
        bench.run("pixels", task, quick=True, budget=task.default_budget, out=tmp_path / name)
        (path,) = (tmp_path / name).rglob("*.json")
        table = attachments.read(path, read_result(path)).responses
        assert whole.short_form_choices == "".join(table["choice"].replace("tie", "0"))


def test_a_published_inner_layer_is_small_and_its_headline_is_still_checked(cli, tmp_path):
    bench.run("untrained:test_resnet", "dmts", layer="layer1", eager=True, size=32, out="whole")
    publish(tmp_path / "whole", tmp_path / "new")
    assert sum(path.stat().st_size for path in (tmp_path / "new").rglob("*.*")) < 30_000
    assert cli("verify", "new").status == 0
    forge(tmp_path / "whole", "dmts", raised("human_match"))
    publish(tmp_path / "whole", tmp_path / "new")
    assert "human_match is" in cli("verify", "new").out


def test_honest_results_pass_and_what_cannot_be_confirmed_is_named(submitted, cli):
    bench.run(Knows(0.6), ["gt", "dmts"], budget=140, out=submitted)
    bench.run(lambda pixels: np.ones((len(pixels), 2)), ["gt", "dmts"], name="constant", out=submitted)
    done = cli("verify", submitted)
    assert done.status == 0, done.out
    assert "9 result(s) passed" in done.out, done.out
    (numerosity,) = (line for line in done.out.splitlines() if line.startswith("On numerosity"))
    for name in ("varied_shape_r", "weber_r", "the resamples", "the intervals of distance_r"):
        assert name in numerosity
    assert "at the layer" in done.out
    assert "trained_on" in done.out


@pytest.mark.parametrize(
    ("task", "change", "cause"),
    [
        ("gt", raised("adult_level"), "adult_level is"),
        ("oddball", raised("human_match"), "human_match is"),
        ("dmts", raised("human_match"), "human_match is"),
        ("numerosity", raised("distance_r"), "distance_r is"),
        ("numerosity", raised("number_sense"), "number_sense is"),
        ("numerosity", raised("ratio_r2"), "ratio_r2 is"),
        ("numerosity", raised("weber_fraction"), "weber_fraction is"),
        ("numerosity", raised("line_log_r2"), "line_log_r2 is"),
        ("gt", raised("concepts_above_chance"), "concepts_above_chance is"),
        *((task, lambda _: {"units": 500}, "500 as its units") for task in ("gt", "numerosity", "dmts", "oddball")),
        ("gt", all_right, "right far more or less often"),
        ("oddball", all_right, "right far more or less often"),
        ("oddball", lambda r: {"short_form": r.short_form[1:]}, "does not have the task's 4,400 trials"),
        ("oddball", lambda r: {"short_form_choices": r.short_form_choices[::-1]}, "against its own choices"),
        ("gt", lambda _: {"short_form": "", "short_form_choices": ""}, "does not have the task's 450 trials"),
        ("gt", other_people("accuracy"), "for people and for chance on accuracy"),
        ("gt", lambda r: {"details": r.details | {"adults": 0.4}}, "differ in adults"),
        ("oddball", lambda r: {"details": r.details | {"shape_errors": {}}}, "differ in shape_errors"),
        ("dmts", lambda r: {"details": r.details | {"choice_ms": r.details["choice_ms"][::-1]}}, "differ in choice_ms"),
        ("oddball", without("measures", "search_rsa_r"), "lacks the measure search_rsa_r"),
        ("oddball", without("breakdowns", "shared_r_by_group"), "lacks shared_r_by_group for baboons"),
        ("gt", lambda r: {"replicates": [r.headline.value] * 1000}, "fit its own resamples"),
        ("dmts", lambda r: {"replicates": [0.01, *r.replicates[1:]]}, "its resamples are not those"),
        ("oddball", lambda r: {"replicates": r.replicates[::-1]}, "its resamples are not those"),
        (
            "gt",
            lambda r: {"breakdowns": r.breakdowns | {"accuracy_by_class": {"Topology": bench.Measure(0.99)}}},
            "accuracy_by_class for Topology is 0.99",
        ),
        (
            "gt",
            lambda r: {"protocol": r.protocol.model_copy(update={"task_version": "2"})},
            "the suite ranks version 1",
        ),
        ("gt", lambda r: {"protocol": r.protocol.model_copy(update={"stimuli": "other"})}, "not the suite's"),
        ("gt", lambda r: {"protocol": r.protocol.model_copy(update={"budget": 450})}, "other trials"),
        ("gt", lambda r: {"protocol": r.protocol.model_copy(update={"quick": True})}, "only default runs"),
        ("oddball", lambda r: {"about": r.about.model_copy(update={"headline": "baboon_r"})}, "ranks human_match"),
    ],
)
def test_a_result_that_claims_more_than_it_holds_fails_with_the_cause(task, change, cause, submitted, cli):
    for file in submitted.rglob("*.*"):
        if not file.name.startswith((task, "triangles")):
            file.unlink()
    forge(submitted, task, change)
    done = cli("verify", submitted)
    assert done.status == 1
    assert cause in done.out
    assert "1 result(s) passed" in done.out, "the honest result beside it"


def test_missing_or_edited_files_fail(submitted, cli):
    next(submitted.rglob("gt-*.responses.csv")).unlink()
    edited = next(submitted.rglob("dmts-*.json"))
    edited.write_text(edited.read_text().replace('"value": 0.', '"value": 1.', 1))
    done = cli("verify", submitted)
    assert done.status == 1
    assert "cannot be read" in done.out
    assert "has changed" in done.out


def test_the_installed_tasks_are_the_suites():
    for name, standard in registry().suite().standards.items():
        task = registry().task(name)
        protocol = prepare(task).protocol
        assert protocol.task_version == standard.version
        assert task.headline == standard.headline
        assert protocol.stimuli == standard.stimuli


def rounded_otherwise(pixels, place):
    pixels.flat[np.random.default_rng(place).integers(pixels.size, size=30)] ^= 1


def with_a_speck(pixels, place):
    pixels[:2, :2] ^= 255 * (place == 70)


def shifted(pixels, place):
    pixels[:] = np.roll(pixels, place == 5, axis=1)


@pytest.mark.parametrize(("change", "ranks"), [(rounded_otherwise, True), (with_a_speck, False), (shifted, False)])
def test_stimuli_that_another_platform_rounds_otherwise_rank_and_other_ones_do_not(change, ranks):
    ours = registry().task("dmts")

    class Elsewhere(type(ours)):
        def stimuli(self, settings):
            pool = prepare(ours).stimuli
            images = [np.array(image) for image in pool.images()]
            for place, pixels in enumerate(images):
                change(pixels, place)
            return bench.Stimuli.from_images(pool.table, map(Image.fromarray, images))

    (result,) = bench.run("pixels", Elsewhere())
    assert (
        (result.protocol.stimuli == registry().suite().standards["dmts"].stimuli)
        == ranks
        == bool(result.provenance.drawn)
    )
