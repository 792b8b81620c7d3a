import errno
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

import bench
from bench.api.files import cache_dir
from bench.engine.materials import is_undrawn
from bench.engine.plan import Plan, ProtocolOptions
from bench.engine.registry import registry
from bench.executors import ahead
from bench.executors.processes import shares
from toys import Counting, wait_for


@pytest.mark.parametrize(
    ("jobs", "cores", "gpus", "expected"),
    [(3, 8, [0, 2], [(3, 0), (3, 2), (2, 0)]), (8, 2, [], [(1, None), (1, None)]), (1, 4, [0, 1, 2, 3], [(4, 0)])],
)
def test_workers_share_the_cores_and_gpus_without_oversubscribing(jobs, cores, gpus, expected):
    assert shares(jobs, cores, gpus) == expected


@pytest.mark.usefixtures("cache")
def test_a_second_core_draws_the_pictures_of_the_run_while_the_first_does_other_work(monkeypatch):
    monkeypatch.setattr(ahead, "available_cores", lambda: 2)
    task, asked = registry().task("dmts"), ProtocolOptions(seed=3)
    assert is_undrawn(task, asked)
    with ahead.drawing_ahead(Plan(protocol=asked), [task]):
        wait_for(lambda: not is_undrawn(task, asked))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_keeps_what_it_finished_and_resumes(stop, sweep, tmp_path):
    sweep.gate.touch()
    running = sweep.start()
    sweep.held()
    running.send_signal(stop)
    assert sweep.finish(running).status != 0
    assert sweep.saved() == {"toy@ep1": sweep.expected["toy@ep1"]}
    (first,) = (tmp_path / "results").rglob("*.json")
    written = first.stat().st_mtime_ns
    sweep.gate.unlink()
    assert sweep.finish(sweep.start()).status == 0
    assert sweep.saved() == sweep.expected
    assert first.stat().st_mtime_ns == written


def test_a_killed_worker_fails_only_its_pairing(sweep):
    sweep.gate.touch()
    running = sweep.start("--jobs=2")
    os.kill(sweep.held(), signal.SIGKILL)
    ended = sweep.finish(running)
    assert ended.status == 1
    assert [(each["model"], "worker died" in each["error"]) for each in ended.pairings if "error" in each] == [
        ("toy@ep2", True)
    ]
    assert sweep.saved() == {name: measures for name, measures in sweep.expected.items() if name != "toy@ep2"}


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_workers_do_not_outlive_their_sweep(stop, sweep):
    sweep.gate.touch()
    running = sweep.start("--jobs=2")
    program = Path(f"/proc/{sweep.held()}/exe")
    running.send_signal(stop)
    wait_for(lambda: not program.exists())
    assert sweep.saved().items() <= sweep.expected.items()


def test_a_serial_and_a_parallel_sweep_at_once_agree_and_damage_nothing(sweep, tmp_path):
    shutil.rmtree(cache_dir("stimuli"))  # So that both draw the pictures too.
    sweep.gate.touch()
    both = [sweep.start(), sweep.start("--jobs=2")]
    wait_for(lambda: len(list(tmp_path.glob("held-*"))) == 2)
    sweep.gate.unlink()
    serial, parallel = map(sweep.finish, both)
    assert serial.status == 0
    assert parallel.status == 0
    assert [(p["model"], p["measures"]) for p in serial.pairings] == [
        (p["model"], p["measures"]) for p in parallel.pairings
    ]
    assert sweep.saved() == sweep.expected


@pytest.mark.usefixtures("cache")
def test_a_full_disk_fails_the_pairing_and_a_rerun_goes_on(cli, install, monkeypatch, tmp_path):
    install(Counting().model("a"), Counting(2).model("b", "w2"))
    assert cli("run", "-m", "a", "-t", "bars").status == 0

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        failed = cli("run", "-m", "b", "-t", "bars")
    assert failed.status == 1
    assert re.search(rf"{re.escape(str(tmp_path))}\S*: No space left", failed.err)
    assert [result.model for result in bench.load_results(tmp_path / "results")] == ["a"]
    assert cli("run", "-m", "a", "-m", "b", "-t", "bars").status == 0
