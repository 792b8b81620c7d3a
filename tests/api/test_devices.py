import pytest
import torch

from bench import UsageError
from bench.api import devices


@pytest.fixture
def machine(monkeypatch):
    """Stands in for GPUs that torch counts, of which only some can compute."""

    def has(counted, usable):
        ones = torch.ones

        def on_device(*size, device):
            if device not in usable:
                raise RuntimeError("The NVIDIA driver on your system is too old.\nPlease update it.")
            return ones(*size)

        monkeypatch.setattr(torch, "ones", on_device)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: counted)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in usable)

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


def test_a_gpu_that_cannot_compute_leaves_a_sweep_on_the_cpu_with_one_line(machine, cli):
    machine(1, [])
    run = cli("run", "-m", "untrained:test_resnet", "-m", "pixels", "-t", "dmts", "--quick", "--size=32", "--jobs=2")
    assert (run.status, run.err.count("driver on your system is too old")) == (0, 1), run.err
    with pytest.raises(UsageError, match="cannot be used"):
        devices.pick_device("cuda")
