"""These GPUs are stand-ins: none of this has met a real one."""

import subprocess
import sys
import threading

import pytest
import torch

import bench
from bench import UsageError
from bench.kit import devices
from toys import tiny_net


@pytest.fixture
def machine(monkeypatch):
    """Stands in for GPUs that torch counts, of which only some can compute."""

    def has(counted, usable):
        ones, touched = torch.ones, []

        def on_device(*size, device=None, **options):
            if device is None:
                return ones(*size, **options)
            touched.append(device)
            if device not in usable:
                raise RuntimeError("The NVIDIA driver on your system is too old.\nPlease update it.")
            return ones(*size)

        monkeypatch.setattr(torch, "ones", on_device)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: counted)
        monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)  # An earlier test may have used a real one.
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in usable)
        return touched

    devices._works.cache_clear()
    yield has
    devices._works.cache_clear()


@pytest.mark.parametrize(
    ("counted", "usable", "chosen"),
    [(1, ["cuda:0", "mps"], "cuda"), (2, ["cuda:1"], "cuda:1"), (0, ["mps"], "mps"), (0, [], "cpu")],
)
def test_auto_takes_the_best_device_that_works(counted, usable, chosen, machine):
    machine(counted, usable)
    assert devices.pick_device("auto") == chosen


def test_a_gpu_that_cannot_compute_is_passed_over_with_the_reason_or_refused_by_name(machine, capsys):
    machine(1, [])
    assert devices.pick_device("auto") == "cpu"
    assert "driver on your system is too old" in capsys.readouterr().err
    with pytest.raises(UsageError, match="cannot be used"):
        devices.pick_device("cuda")


@pytest.mark.parametrize("asked", ["auto", "cuda"])
def test_each_rank_of_a_training_run_touches_only_its_own_gpu(asked, machine):
    touched = machine(4, [f"cuda:{index}" for index in range(4)])
    assert devices.device_of_rank(asked, 2) == "cuda:2"
    assert touched == ["cuda:2"]


@pytest.mark.parametrize("asked", ["auto", "cuda"])
def test_the_parent_of_a_sweep_touches_no_gpu_and_each_worker_sees_only_its_own(
    asked, machine, cli, install, monkeypatch
):
    touched, started = machine(2, ["cuda", "cuda:0", "cuda:1"]), []

    class Pool:
        def __init__(self, _workers, _context, _start, arguments):
            started.append(arguments[-1])
            both.wait()

        def submit(self, *_):
            raise RuntimeError("a stand-in for a worker")

        def shutdown(self):
            pass

    both = threading.Barrier(2, timeout=20)
    monkeypatch.setattr("bench.executors.processes.ProcessPoolExecutor", Pool)
    monkeypatch.setattr("bench.executors.processes.available_cores", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    install(bench.Model("a", tiny_net), bench.Model("b", tiny_net))
    cli("run", "-m", "a", "-m", "b", "-t", "bars", "--size=32", "--jobs=2", f"--device={asked}")
    assert sorted(started) == ["3", "5"]
    assert touched == []


def test_a_worker_hides_the_other_gpus_before_it_loads_torch():
    script = (
        "import os, sys; from bench.engine.plan import Plan; from bench.executors import processes;"
        "seen = lambda _: print(os.environ['CUDA_VISIBLE_DEVICES'], 'torch' in sys.modules, flush=True);"
        "processes.pick_device = seen; processes._start(Plan(), 1, '5')"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "5 False\n"


def test_training_on_mps_keeps_the_contiguous_format():
    formats = [devices.training_format(tiny_net(), device) for device in ("mps", "cuda")]
    assert formats == [torch.contiguous_format, torch.channels_last]
