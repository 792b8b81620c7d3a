"""A second core draws the stimuli while the first imports torch and loads the model."""

import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from bench.api.errors import PLUGIN_FAULTS
from bench.api.task import Task
from bench.engine.materials import is_undrawn, prepare
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.tasks import expected
from bench.executors.processes import available_cores


@contextmanager
def drawing_ahead(plan: Plan, tasks: Sequence[Task]) -> Iterator[None]:
    """Fill the cache of stimuli in another process. Whatever that fails at, the run does again, and reports."""
    installed = [task for task in expected(tasks, plan.named) if registry().has(task)]
    names = [task.name for task in installed if is_undrawn(task, plan.protocol)] if available_cores() > 1 else []
    if not names:
        yield
        return
    # multiprocessing would run the user's script a second time. -P keeps their folder's files from being imported.
    command, silent = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silent, stderr=silent, bufsize=0) as helper:
        try:
            assert helper.stdin is not None
            with suppress(OSError):
                helper.stdin.write(pickle.dumps((plan.protocol, names)))
            yield
        finally:
            helper.terminate()


def _draw() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a half-written file is removed.
    asked, names = pickle.load(sys.stdin.buffer)
    for name in names:
        with suppress(*PLUGIN_FAULTS):
            prepare(registry().task(name), asked)


if __name__ == "__main__":
    _draw()
