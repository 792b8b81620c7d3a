import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from bench.api.files import cache_dir
from bench.executors.slurm import SlurmJob
from toys import ROOT, wait_for


@pytest.fixture
def slurm():
    """A real one-node Slurm on loopback."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    if not all(shutil.which(program, path=path) for program in ("slurmctld", "slurmd", "munged")) or os.geteuid():
        pytest.skip("needs root, slurm-wlm and munge")
    # Not under tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        cluster = subprocess.Popen(["bash", ROOT / "tests" / "one_node_slurm.sh", folder])
        env = {"SLURM_CONF": f"{folder}/slurm.conf"}
        try:
            wait_for(lambda: os.path.exists(f"{folder}/ready") or cluster.poll() is not None)
            assert cluster.poll() is None, "Slurm did not start"
            yield env
        finally:
            cluster.terminate()
            cluster.wait()


def test_an_array_writes_the_same_results_reports_failures_and_resubmits_only_those(sweep, slurm):
    options = ("--executor=slurm", "--time=5", "--memory=0.5", "--cpus=1")
    sweep.gate.touch()
    running = sweep.start(*options, "--partition=main", **slurm)
    os.kill(sweep.held(), signal.SIGKILL)
    first = sweep.finish(running)
    assert first.status == 1
    assert "Submitted 4 job(s)" in first.err
    assert [(each["model"], "Slurm job" in each["error"]) for each in first.pairings if "error" in each] == [
        ("toy@ep2", True)
    ]
    sweep.gate.unlink()
    second = sweep.finish(sweep.start(*options, "--partition=main", **slurm))
    assert second.status == 0
    assert "Submitted 1 job(s)" in second.err
    assert sweep.saved() == sweep.expected
    assert "nothing was submitted" in sweep.finish(sweep.start(*options, "--partition=main", **slurm)).err
    refused = sweep.finish(sweep.start(*options, "--partition=nowhere", "--force", **slurm))
    assert refused.status == 2
    assert "invalid partition" in refused.err.lower()


def test_a_job_that_is_warned_of_its_end_is_requeued_and_does_not_go_on(sweep, slurm, tmp_path):
    sweep.gate.touch()
    running = sweep.start("--executor=slurm", "--time=5", "--memory=0.5", "--cpus=1", **slurm)
    held = sweep.held()
    os.kill(held, signal.SIGUSR2)
    wait_for(lambda: not os.path.exists(f"/proc/{held}/exe"))
    sweep.gate.unlink()
    (log,) = (tmp_path / "results" / ".slurm").glob("*_1_0_log.out")
    assert "triggered an exception" not in log.read_text()
    job = "_".join(log.name.split("_")[:2])

    def ask(*command):
        return subprocess.run(command, env=os.environ | slurm, capture_output=True, text=True, check=True).stdout

    wait_for(lambda: ask("squeue", "--noheader", "--format=%T", f"--jobs={job}").strip() == "PENDING")
    # Slurm holds a requeued job back for two minutes, and fails one that starts in the second in which it ended.
    time.sleep(2)
    ask("scontrol", "update", f"JobId={job}", "StartTime=now")
    assert sweep.finish(running).status == 0
    assert sweep.saved() == sweep.expected


@pytest.mark.usefixtures("cache")
def test_a_net_that_must_first_be_trained_is_trained_in_its_job(cli, monkeypatch):
    spec, submitted = "relnet-simclr#epochs=1#steps=1#views=6#size=32#width=2", []

    def on_a_node(plan, jobs, resources, at_once):
        submitted.append((len(jobs), cache_dir("trained").exists()))
        return [outcome for job in jobs for outcome in SlurmJob(plan, Path.cwd())(job)]

    monkeypatch.setattr("bench.executors.sweep.check_slurm", lambda: None)
    monkeypatch.setattr("bench.executors.sweep.run_on_slurm", on_a_node)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    runs = [cli("run", "-m", f"{spec}@all", "-t", "bars", "--executor=slurm", "--eager", "--json") for _ in range(2)]
    assert submitted == [(1, False), (0, True)]
    assert [[each["subject"]["epoch"] for each in run.json()] for run in runs] == [[0, 1], [0, 1]]
