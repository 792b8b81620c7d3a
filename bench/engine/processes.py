"""`--jobs N`: models spread over processes, each with its own share of the cores and its own GPU."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import lru_cache

from threadpoolctl import threadpool_limits

from bench.api.progress import console, progress
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.runner import Runner, Work, cause
from bench.store.results import Failure, Outcome

_runner: Runner
_model_of = lru_cache(maxsize=1)(Work.find)


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


def shares(jobs: int, cores: int, gpus: int) -> list[tuple[int, int | None]]:
    """Each worker's threads and GPU. There are never more threads than cores."""
    workers = max(1, min(jobs, cores))
    return [(cores // workers + (slot < cores % workers), slot % gpus if gpus else None) for slot in range(workers)]


def run_in_processes(plan: Plan, works: Sequence[Work], jobs: int) -> Iterator[Outcome]:
    """Outcomes as they come. A worker that dies fails only the pairing that it was on."""
    if not works:
        return
    gpus = 0
    if plan.compute.device in ("auto", "cuda"):
        import torch

        gpus = torch.cuda.device_count()
    waiting: queue.SimpleQueue[Work] = queue.SimpleQueue()
    finished: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
    for work in works:
        waiting.put(work)
    stopped = threading.Event()
    for threads, gpu in shares(min(jobs, len(works)), available_cores(), gpus):
        own = plan if gpu is None else replace(plan, compute=replace(plan.compute, device=f"cuda:{gpu}"))
        threading.Thread(target=_supervise, args=(own, threads, waiting, finished, stopped), daemon=True).start()
    total = sum(len(work.tasks) for work in works)
    try:
        with progress("pairings", total) as advance:
            for _ in range(total):
                yield finished.get()
                advance(1)
    finally:
        stopped.set()
        for child in multiprocessing.active_children():
            child.terminate()


def _supervise(
    plan: Plan,
    threads: int,
    waiting: queue.SimpleQueue[Work],
    finished: queue.SimpleQueue[Outcome],
    stopped: threading.Event,
) -> None:
    # One pool for each worker, because a death breaks the whole of its pool.
    pool = None
    while True:
        try:
            work = waiting.get_nowait()
        except queue.Empty:
            return
        for task in work.tasks:
            if stopped.is_set():
                return
            try:
                pool = pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start, (plan, threads))
                finished.put(pool.submit(_score, work, task).result())
            except BrokenProcessPool:
                pool = None
                finished.put(Failure(work.model, task, "Its worker died: it was killed, or ran out of memory."))
            except Exception as error:
                finished.put(Failure(work.model, task, cause(error)))


def _start(plan: Plan, threads: int) -> None:
    global _runner
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(threads)
    threadpool_limits(threads)
    # Only the parent draws bars and writes to standard output.
    console.quiet = console.is_terminal
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    threading.Thread(target=_follow_parent, daemon=True).start()
    _runner = Runner(plan)


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _score(work: Work, task: str) -> Outcome:
    return _runner.score(_model_of(work), registry().task(task))
