"""A result belongs to exactly what produced it."""

import errno
import json
import os
import time
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
import torch

import bench
from bench.api import files
from bench.api.files import cache_dir
from bench.store.rows import model_rows
from toys import Bars, Counting, command, tiny_net

pytestmark = pytest.mark.usefixtures("cache")
EAGER = {"eager": True, "size": 32}


def configured(config, **facts):
    """A plugin's model that fingerprints its weights, and takes its mean from elsewhere."""
    return bench.Model("net", lambda: bench.Network(tiny_net(), 32, [config["mean"]] * 3), lambda: "weights", **facts)


def test_a_normalisation_that_the_fingerprint_misses_gives_no_stale_score(tmp_path):
    config = {"mean": 0.5}
    (before,) = bench.run(configured(config), Bars(), out=tmp_path, eager=True)
    config["mean"] = 0.9
    (after,) = bench.run(configured(config), Bars(), out=tmp_path, eager=True)
    (alone,) = bench.run(configured(config), Bars(), eager=True, force=True)
    assert after.setup.mean == (0.9, 0.9, 0.9)
    assert after.measures == alone.measures
    assert after.measures != before.measures


def test_a_fingerprint_that_is_wrongly_called_complete_spoils_no_cache():
    config = {"mean": 0.5}
    run = partial(bench.run, configured(config, fingerprint_is_complete=True), Bars(), eager=True)
    run()
    config["mean"] = 0.9
    with pytest.raises(bench.BenchError, match="not complete"):
        run(seed=1)
    assert run(seed=1)[0].setup.mean == (0.9, 0.9, 0.9)
    config["mean"] = 0.5
    assert run(seed=1, force=True)[0].measures == bench.run(configured(config), Bars(), seed=1, eager=True)[0].measures


def pooled(kind):
    return torch.nn.Sequential(tiny_net()[0], kind(1), torch.nn.Flatten())


@pytest.mark.parametrize("together", [True, False])
def test_two_ablations_with_the_same_weights_stay_two_results(together, tmp_path):
    nets = [pooled(torch.nn.AdaptiveAvgPool2d), pooled(torch.nn.AdaptiveMaxPool2d)]
    for each in [nets] if together else nets:
        bench.run(each, Bars(), out=tmp_path / "r", **EAGER)
    bench.run(nets[0], Bars(), out=tmp_path / "r", **EAGER)
    stored = bench.load_results(tmp_path / "r")
    assert len({result.headline.value for result in stored}) == len(stored) == 2
    assert stored.to_dataframe()["network"].nunique() == len({row.name for row in model_rows(stored)}) == 2


def test_namesakes_that_nothing_tells_apart_are_asked_for_names(tmp_path):
    with pytest.raises(bench.BenchError, match="its own name") as raised:
        bench.run([Counting(1).model(), Counting(0.01).model()], Bars(), out=tmp_path / "r")
    assert bench.load_results(tmp_path / "r") == raised.value.results


@pytest.mark.parametrize("wrap", [lambda embed: embed, partial(bench.Encoder, size=32)])
def test_a_function_keeps_its_one_result_over_an_upgrade(wrap, tmp_path, monkeypatch):
    bench.run(wrap(Counting()), Bars(), out=tmp_path / "r")
    hashed = files.source_digest
    monkeypatch.setattr(files, "source_digest", lambda module, *more: hashed(module, *more) + "after the upgrade")
    bench.run(wrap(Counting()), Bars(), out=tmp_path / "r")
    assert len(bench.load_results(tmp_path / "r")) == 1
    bench.run(wrap(Counting(power=0.5)), Bars(), out=tmp_path / "r")
    assert len(bench.load_results(tmp_path / "r")) == 2


def test_a_model_whose_code_changed_between_two_tasks_is_not_one_row():
    results = [
        bench.run(bench.Model("net", partial(pooled, kind), lambda: "weights"), Bars(task), **EAGER)[0]
        for kind, task in ((torch.nn.AdaptiveAvgPool2d, "one"), (torch.nn.AdaptiveMaxPool2d, "two"))
    ]
    assert [list(row.results) for row in model_rows(results)] == [["one"], ["two"]]


def test_single_trials_never_outlive_the_scores_beside_them(cli, install):
    encoder = Counting()
    install(encoder.model())
    arguments = ("run", "-m", "counting", "-t", "dmts", "--quick", "--json")
    cli(*arguments, "--trials")
    encoder.power = 0.01
    for more in ([], ["--trials"]):
        (found,) = cli(*arguments, *more).json()
        trials = pd.read_csv(found["file"].replace(".json", ".trials.csv")).query("kind == 'main'")
        assert len(trials) == 17 * 125
        assert trials["correct"].mean() == pytest.approx(found["measures"]["accuracy"]["value"])


@pytest.mark.parametrize("seed", range(4))
def test_forced_vectors_replace_those_of_an_earlier_quick_run(seed):
    class Drifting(Counting):
        def __call__(self, images):
            is_stimulus = (images[:, 0] == 255).all(axis=(1, 2)) & (images[:, 15, 2] == 0).all(axis=1)
            return super().__call__(images) + self.drift * is_stimulus[:, None]

    encoder = Drifting()
    for encoder.drift, options in ((0, {"quick": True}), (50, {"force": True})):
        (forced,) = bench.run(encoder.model(), Bars(), seed=seed, **options)
    (again,) = bench.run(encoder.model(), Bars(), seed=seed)
    assert again.provenance.engine == "cached"
    assert again.measures == forced.measures


class Some(Bars):
    self_contained = True

    def __init__(self, count):
        super().__init__()
        self.count = count

    def stimuli(self, settings):
        whole = super().stimuli(settings)
        return replace(whole, **{name: getattr(whole, name)[: self.count] for name in ("table", "digests", "sources")})


def test_one_task_class_built_twice_has_a_pool_each(tmp_path):
    stored = [bench.run("pixels", Some(count), out=tmp_path / str(count)) for count in (6, 9)]
    assert stored[0][0].protocol.stimuli != stored[1][0].protocol.stimuli
    assert len(list(cache_dir("stimuli").glob("*.zip"))) == 2
    with pytest.raises(bench.UsageError, match="Two tasks are called bars"):
        bench.run("pixels", [Some(6), Some(9)])


def test_what_a_model_was_shown_is_in_the_terminal_and_the_dataframe(cli):
    run = cli("run", "-m", "untrained:test_vit", "-t", "bars", "--size=32", "--eager")
    assert "32 px, float32, mean 0.5 0.5 0.5, std 0.5 0.5 0.5, 64 features: pre-logits" in run.out
    assert bench.load_results().to_dataframe().loc[0, ["mean", "features"]].tolist() == [
        "0.5 0.5 0.5",
        "pre-logits, from the class token",
    ]


def test_a_cache_that_cannot_be_written_is_still_read(cli, cache, monkeypatch):
    arguments = ("run", "-m", "pixels", "-m", "untrained:test_resnet", "-t", "bars", "--size=32", "--eager", "--json")
    first, replace_file = cli(*arguments).json(), os.replace

    def read_only(source, target):
        if cache in target.parents:
            raise OSError(errno.EROFS, "Read-only file system", str(source))
        replace_file(source, target)

    monkeypatch.setattr(os, "replace", read_only)
    again = cli(*arguments, "--out=elsewhere").json()
    assert [(each["measures"], "cached") for each in first] == [
        (e["measures"], e["provenance"]["engine"]) for e in again
    ]
    assert cli(*arguments, "--seed=1").status == 0


def test_old_scraps_go_and_a_write_in_progress_stays(cli, tmp_path):
    folders = (cache_dir("embeddings") / "x", tmp_path / "results" / "x")
    old, young, foreign = (
        [folder / name for folder in folders] for name in (f".{'a' * 32}.part", f".{'b' * 32}.part", "my.part")
    )
    for path in (*old, *young, *foreign):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for path in (*old, *foreign):
        os.utime(path, (time.time() - 7200,) * 2)
    cli("run", "-m", "pixels", "-t", "bars")
    assert [path.exists() for path in (*old, *young, *foreign)] == [False] * 2 + [True] * 4


def test_no_process_starts_onnx_runtime_with_its_telemetry_on(site, tmp_path):
    source = """
import os, sys, bench, toys
def load():
    assert "onnxruntime" not in sys.modules
    assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
    return bench.Network(toys.tiny_net(), 32)
@bench.hookimpl
def bench_models(): return [bench.Model("net", load, lambda: "w")]
@bench.hookimpl
def bench_tasks(): return [toys.Bars()]
"""
    env = {
        name: value for name, value in site("mine", source).items() if "TELEMETRY" not in name and "XDG_" not in name
    }
    (home := tmp_path / "home").mkdir()
    arguments = ("run", "-m", "net", "-m", "pixels", "-t", "bars", "--jobs=2", "--device=cpu", "--json")
    run = command(*arguments, env=env | {"HOME": str(home)}, cwd=tmp_path)
    assert json.loads(run.stdout)[0].get("provenance", {}).get("engine") == "onnxruntime on cpu", run.stderr
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_plugin_that_exits_while_loading_fails_only_its_own_pairings(site, tmp_path):
    source = """
import sys, bench, toys
@bench.hookimpl
def bench_models(): return [bench.Model("early", sys.exit), bench.Model("late", sys.exit, lambda: "w")]
@bench.hookimpl
def bench_tasks(): return [toys.Bars()]
"""
    models = ("-m", "early", "-m", "late", "-m", "pixels")
    run = command(
        "run", *models, "-t", "bars", "--jobs=2", "--device=cpu", "--json", env=site("mine", source), cwd=tmp_path
    )
    assert run.returncode == 1
    assert ["error" in each for each in json.loads(run.stdout)] == [True, True, False]
