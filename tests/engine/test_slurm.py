import os
import shutil
import signal
import subprocess
import tempfile

import pytest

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
    assert (first.status, "Submitted 4 job(s)" in first.err) == (1, True)
    assert [(each["model"], "Slurm job" in each["error"]) for each in first.pairings if "error" in each] == [
        ("toy@ep2", True)
    ]
    sweep.gate.unlink()
    second = sweep.finish(sweep.start(*options, "--partition=main", **slurm))
    assert (second.status, "Submitted 1 job(s)" in second.err) == (0, True)
    assert sweep.saved() == sweep.expected
    assert "nothing was submitted" in sweep.finish(sweep.start(*options, "--partition=main", **slurm)).err
    refused = sweep.finish(sweep.start(*options, "--partition=nowhere", "--force", **slurm))
    assert (refused.status, "invalid partition" in refused.err.lower()) == (2, True)
