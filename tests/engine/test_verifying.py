"""`bench verify`, and what the suite takes for its own stimuli."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from bench.api.identity import code_digest
from PIL import Image

import bench
from bench.engine.materials import prepare
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.store import attachments
from bench.store.results import read_result, save_result
from toys import BENCH, PUBLISHED, ROOT, Knows


@pytest.fixture
def submitted(tmp_path):
    shutil.copytree(next(PUBLISHED.glob("resnet18-a1-*")), tmp_path / "new/resnet")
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


def test_honest_results_pass_and_what_cannot_be_confirmed_is_named(submitted, cli):
    bench.run(Knows(0.6), ["gt", "dmts"], budget=140, out=submitted)
    bench.run(lambda pixels: np.ones((len(pixels), 2)), ["gt", "dmts"], name="constant", out=submitted)
    done = cli("verify", submitted)
    assert (done.status, "8 result(s) passed" in done.out) == (0, True), done.out
    assert "On numerosity, the stored responses cannot confirm number_sense" in done.out


@pytest.mark.parametrize(
    ("task", "change", "cause"),
    [
        ("gt", raised("adult_level"), "adult_level is"),
        ("oddball", raised("human_match"), "human_match is"),
        ("dmts", raised("human_match"), "human_match is"),
        ("numerosity", raised("distance_r"), "distance_r is"),
        (
            "numerosity",
            lambda r: {"measures": r.measures | {"number_sense": bench.Measure(0.9)}},
            "fit its own resamples",
        ),
        ("gt", lambda r: {"replicates": [r.headline.value] * 1000}, "fit its own resamples"),
        ("dmts", lambda r: {"replicates": r.replicates[::-1]}, "its resamples are not those"),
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
    forge(submitted, task, change)
    done = cli("verify", submitted)
    assert (done.status, cause in done.out, "3 result(s) passed" in done.out) == (1, True, True), done.out


def test_missing_or_edited_files_fail(submitted, cli):
    next(submitted.rglob("gt-*.responses.csv")).unlink()
    edited = next(submitted.rglob("dmts-*.json"))
    edited.write_text(edited.read_text().replace('"value": 0.', '"value": 1.', 1))
    done = cli("verify", submitted)
    assert (done.status, "cannot be read" in done.out, "has changed" in done.out) == (1, True, True)


def test_the_installed_tasks_are_the_suites():
    for name, standard in registry().suite().standards.items():
        task = registry().task(name)
        protocol = prepare(task, Plan()).protocol
        assert (protocol.task_version, task.headline, protocol.stimuli) == (
            standard.version,
            standard.headline,
            standard.stimuli,
        )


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
            pool = prepare(ours, Plan()).stimuli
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


def test_a_changed_comment_in_the_api_makes_no_result_stale_and_changed_code_does(tmp_path, site):
    shutil.copytree(ROOT / "bench", tmp_path / "bench")
    env = site("bars", "from sweep_plugin import *")

    def inputs():
        call = [*BENCH, "run", "-m", "untrained:test_resnet", "-t", "bars", "--size=32", "--eager"]
        subprocess.run(call, cwd=tmp_path, env=env, check=True, capture_output=True)
        return bench.load_results(tmp_path / "results")[0].provenance.inputs

    before, path = inputs(), tmp_path / "bench/api/modules.py"
    path.write_text("# A comment.\n" + path.read_text().replace("The vector before", "Another docstring on"))
    assert (inputs(), code_digest(path)) == (before, code_digest(ROOT / "bench/api/modules.py"))
    path.write_text(path.read_text() + "\nMORE = 1\n")
    assert inputs() != before
