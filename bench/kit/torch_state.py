"""These functions change torch's global state for a block, and leave the caller's as it was."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seeded(seed: int = 0) -> Iterator[None]:
    """Seed torch, if it is in use. This never imports it."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    with torch.random.fork_rng(devices=range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums round differently with each number of threads. On one, their last bits do not depend on the cores."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
