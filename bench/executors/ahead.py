"""A second core draws the stimuli while the first imports torch and loads the model."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from bench.api.errors import PLUGIN_FAULTS
from bench.api.task import Task
from bench.engine.materials import is_undrawn, prepare
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.executors.processes import available_cores


@contextmanager
def drawing_ahead(plan: Plan, tasks: Sequence[Task]) -> Iterator[None]:
    """Fill the cache of stimuli in another process. Whatever that fails at, the run does again, and reports."""
    names = [task.name for task in plan.expected(tasks) if is_undrawn(task, plan)] if available_cores() > 1 else []
    if not names:
        yield
        return
    helper = multiprocessing.get_context("spawn").Process(target=_draw, args=(plan, names), daemon=True)
    helper.start()
    try:
        yield
    finally:
        helper.terminate()
        helper.join()


def _draw(plan: Plan, names: Sequence[str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a half-written file is removed.
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    for name in names:
        with suppress(*PLUGIN_FAULTS):
            prepare(registry().task(name), plan)
