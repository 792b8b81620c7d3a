import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bench
from toys import Bars, Counting, command


def broken():
    print("noise on standard output")
    raise KeyError("no such weights")


def test_a_failed_pairing_is_named_and_the_others_are_scored_and_saved(cli, install, tmp_path):
    install(bench.Model("broken", broken), bench.Model("flat", lambda: lambda images: np.ones((len(images), 3))))
    run = cli("run", "-m", "broken", "-m", "pixels", "-m", "flat", "-t", "bars", "--json")
    failed, scored, flat = run.json()
    assert run.status == 1
    assert "failed: broken on bars: KeyError: 'no such weights'" in run.err
    assert failed["model"] == "broken"
    assert failed["task"] == "bars"
    assert failed["measures"] == {}
    assert scored["measures"]["r"]["low"] <= scored["measures"]["r"]["value"] <= scored["measures"]["r"]["high"]
    assert flat["measures"]["r"]["value"] is None
    assert flat["measures"]["hit"]["value"] == pytest.approx(1 / 6)
    assert len(pd.read_csv(scored["file"].replace(".json", ".responses.csv"))) == 12
    assert len(bench.load_results(tmp_path / "results")) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-m pixles -t bars", "Did you mean pixels"),
        ("-m resnet50.tv_in1 -t bars", "resnet50.tv_in1k"),
        ("-m untrained:resnt50 -t bars", "Did you mean resnet50"),
        ("-m pixels -t odball", "Did you mean oddball"),
        ("-m pixels@ep3 -t bars", "single model"),
        ("-m resnet50.tv_in1k#seed=1 -t bars", "takes no #seed"),
        ("-m pixels -t all --human x.csv", "exactly one task"),
        ("-m pixels -t bars --human x.csv", "x.csv is not a file"),
        ("-m pixels -t oddball --stimuli .", "does not take --stimuli"),
        ("-m pixels -t bars --option ink=red", "one of black, grey"),
        ("-m pixels -t bars --option inc=grey", "Did you mean ink"),
        ("-m pixels -t bars --size 99999", "--size must be"),
        ("-m pixels -t bars --precision int4", "--precision is one of"),
        ("-m pixels -t bars --device cuda:99", "no such device"),
        ("-t bars", "Missing option"),
        ("-m pixels -t bars --size 32 --size 64", "--size takes one value"),
        ("-m pixels -t bars --pool cls", "Add --layer"),
        ("-m pixels -t bars --layer a --pool max", "--pool is one of"),
        ("-m pixels -m lowlevel -t bars --name a", "one --name for each --model"),
        ("-m pixels -m lowlevel -t bars --name a --name a", "the same --name"),
        ("-m pixels -t bars --human a.csv --human=b.csv", "--human takes one value"),
        ("-m pixels -t bars --seed 1 --seed 2", "--seed takes one value"),
        ("-m pixels -t bars --option ink=grey --option ink=black", "--option ink takes one value"),
        ("-m pixels -t bars --budget 10", "bars has none"),
    ],
)
def test_a_wrong_call_exits_with_2_before_any_work(arguments, cause, cli, tmp_path):
    run = cli("run", *arguments.split())
    assert run.status == 2, run.err
    assert cause in run.err, run.err
    assert not (tmp_path / "results").exists()


def test_the_table_shows_value_interval_people_and_chance_with_names_as_text(cli, install):
    install(Counting().model("[bold]:smile:\x1b[2J"))
    run = cli("run", "-m", "[bold]:smile:\x1b[2J", "-t", "bars")
    (measure,) = (result.headline for result in bench.load_results())
    assert r"[bold]:smile:\x1b[2J (32 px" in run.out
    expected = f"bars r * {measure.value:.2f} [{measure.low:.2f}, {measure.high:.2f}] 1.00 0.00"
    assert expected in " ".join(run.out.split())


@pytest.mark.parametrize(("item", "call"), [(Counting().model("pixels"), "-t bars"), (Bars("dmts"), "-t dmts")])
def test_two_plugins_that_claim_one_name_are_both_named(item, call, cli, install):
    install(item, name="rival")
    run = cli("run", "-m", "pixels", *call.split())
    assert run.status == 2
    assert "'rival' both claim" in run.err
    assert "(mathsense-bench" in run.err


def test_broken_plugins_are_named_and_everything_else_runs(site, tmp_path):
    site("raises", "raise ImportError('needs tensorflow')")
    site("exits", "raise SystemExit(3)")
    site("hookless", "def bench_models(): return []")
    env = site("misnamed", "import bench\n@bench.hookimpl\ndef bench_model(): return []")
    run = command("run", "-m", "pixels", "-t", "dmts", "--quick", env=env, cwd=tmp_path)
    assert run.returncode == 0
    assert "choice_time_r" in run.stdout
    assert "Traceback" not in run.stderr
    for part in ("'raises'", "needs tensorflow", "'exits'", "'hookless'", "hookimpl missing", "'misnamed'"):
        assert part in run.stderr


def test_a_traceback_comes_on_request(site, tmp_path):
    env = site("mine", "import bench\n@bench.hookimpl\ndef bench_models(): return [bench.Model('m', lambda: 1 / 0)]")
    assert "Traceback" in command("--debug", "run", "-m", "m", "-t", "dmts", "--quick", env=env, cwd=tmp_path).stderr


def imported(*arguments, cwd):
    command = [sys.executable, "-X", "importtime", "-m", "bench", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_a_repeat_run_and_the_board_import_no_torch(cli, tmp_path):
    run = ("run", "-m", "untrained:test_resnet", "-t", "dmts", "--quick", "--size", "32", "--eager")
    assert cli(*run).status == 0
    repeat = imported(*run, cwd=tmp_path)
    assert "bench.engine.loop" in repeat
    assert not {"torch", "matplotlib", "sklearn", "scipy.special._ufuncs"} & repeat
    assert not {"torch", "numpy"} & imported("--help", cwd=tmp_path)
    assert not {"torch", "pandas", "bench_gt.task"} & imported("list", "models", cwd=tmp_path)
    assert "torch" not in imported("leaderboard", "--no-published", cwd=tmp_path)


@pytest.mark.parametrize("encoding", ["cp932", "cp1251", "ascii"])
def test_output_that_is_redirected_under_a_windows_code_page_is_printed(encoding, site, tmp_path):
    env = site("bars", "from sweep_plugin import *") | {"PYTHONIOENCODING": encoding}
    for call in (["run", "-m", "pixels", "-t", "bars", "--name=Größe 数"], ["list", "tasks"]):
        done = command(*call, env=env, cwd=tmp_path, encoding=encoding)
        assert done.returncode == 0, done.stderr
        assert "headline" in done.stdout


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--name", "A", "-m", "pixels", "--name", "B"], "given twice, with two names"),
        (["--partition", "gpu"], "--partition describes a Slurm job"),
        (["--gpus", "0"], "--gpus describes a Slurm job"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(more, cause, cli, tmp_path):
    done = cli("run", "-m", "pixels", "-t", "bars", *more)
    assert done.status == 2
    assert cause in done.err
    assert not list(tmp_path.rglob("bars-*.json"))
