"""`--jobs N` spreads models over processes, each with its own share of the cores and its own GPU."""

import gc
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import lru_cache

from threadpoolctl import threadpool_limits

from bench.api.errors import PLUGIN_FAULTS
from bench.api.progress import cause, console, progress
from bench.engine.entrants import Entrant
from bench.engine.loop import Run
from bench.engine.plan import Plan
from bench.engine.tasks import address_of
from bench.executors.jobs import Job
from bench.kit.devices import gpu_count, pick_device
from bench.store.results import Outcome

SHUTDOWN_SECONDS = 5
_run: Run


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


def shares(workers: int, cores: int, gpus: Sequence[str]) -> list[tuple[int, str | None]]:
    """Return each worker's threads and GPU. There are never more threads than cores."""
    count = max(1, min(workers, cores))
    return [
        (cores // count + (slot < cores % count), gpus[slot % len(gpus)] if gpus else None) for slot in range(count)
    ]


def _visible_gpus() -> list[str]:
    """Return the GPUs as CUDA_VISIBLE_DEVICES names them. This process only counts them, and computes on none."""
    count, listed = gpu_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(index) for index in range(count)]


def run_in_processes(plan: Plan, jobs: Sequence[Job], workers: int) -> Iterator[Outcome]:
    """Yield the outcomes as they come. A worker that dies fails only the pairing that it was on."""
    if not jobs:
        return
    gpus = _visible_gpus() if plan.setup.device in ("auto", "cuda") else []
    waiting, finished, stopped = iter(jobs), queue.SimpleQueue[list[Outcome]](), threading.Event()

    def feed(threads: int, gpu: str | None) -> None:
        """Give one worker the jobs that no other has taken. It has a pool of its own, since a death breaks a pool."""
        pool, context = None, multiprocessing.get_context("spawn")
        for job, task in ((taken, task) for taken in waiting for task in taken.tasks):
            if stopped.is_set():
                break
            try:
                pool = pool or ProcessPoolExecutor(1, context, _start, (plan, threads, gpu))
                finished.put(pool.submit(_score, job, task).result())
            except BrokenProcessPool:
                pool = None
                finished.put([job.failure(task, "Its worker died: it was killed, or ran out of memory.")])
            except PLUGIN_FAULTS as error:
                finished.put([job.failure(task, cause(error))])
        if pool:
            pool.shutdown()  # Left to Python's own exit, a pool may be woken while it closes, and print a traceback.

    slots = shares(min(workers, len(jobs)), available_cores(), gpus)
    feeders = [threading.Thread(target=feed, args=share, daemon=True) for share in slots]
    for feeder in feeders:
        feeder.start()
    total = sum(len(job.tasks) for job in jobs)
    try:
        with progress("pairings", total) as advance:
            for _ in range(total):
                yield from finished.get()
                advance(1)
    finally:
        stopped.set()
        for child in multiprocessing.active_children():
            child.terminate()
        for feeder in feeders:
            feeder.join(SHUTDOWN_SECONDS)


def _start(plan: Plan, threads: int, gpu: str | None) -> None:
    global _run
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(threads)
    threadpool_limits(threads)
    if gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu  # Then nothing in this process can touch another worker's GPU.
        pick_device("auto")  # This says so if the GPU cannot compute, while the worker may still speak.
    # Only the parent draws bars and writes to standard output.
    console.quiet = console.is_terminal
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    threading.Thread(target=_follow_parent, daemon=True).start()
    _run = Run(plan)


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@lru_cache(maxsize=1)
def _entrant(job: Job) -> Entrant:
    return job.entrants(_run.plan)[0]


def _score(job: Job, address: str) -> list[Outcome]:
    entrant = _entrant(job)
    gc.collect()  # The network of the job before holds reference cycles, and must go before this one loads.
    return list(_run.score_task(entrant, next(task for task in entrant.tasks if address_of(task) == address)))
