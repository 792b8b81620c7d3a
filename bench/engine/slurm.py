"""`--executor slurm`: one job array, with one job for each model that has something missing."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.api.errors import UsageError
from bench.api.files import write_atomic
from bench.api.progress import progress, say
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.runner import Runner, Work
from bench.store.results import Failure, Outcome

POLL_SECONDS = 1
QUEUE_SECONDS = 15


@dataclass(frozen=True)
class Resources:
    """What each job asks for."""

    partition: str | None = None
    minutes: int = 60
    memory_gb: float = 8
    gpus: int = 0
    cpus: int = 2
    at_once: int | None = None


def check_slurm() -> None:
    try:
        import submitit  # noqa: F401
    except ImportError:
        raise UsageError("--executor slurm needs submitit: install this package with its [slurm] extra.") from None
    if not all(map(shutil.which, ("sbatch", "srun", "squeue"))):
        raise UsageError("--executor slurm needs Slurm's sbatch, srun and squeue, which are not on the PATH.")


def run_on_slurm(plan: Plan, works: Sequence[Work], resources: Resources, logs: Path) -> Iterator[Outcome]:
    """Submit, wait and report. The jobs write their own result files, so they go on if this process stops."""
    import submitit

    if not works:
        say("Nothing is missing, so nothing was submitted.")
        return
    write_atomic(logs / ".gitignore", "*\n")  # Results get committed, and logs hold local paths.
    executor = submitit.SlurmExecutor(logs)
    executor.update_parameters(
        job_name="bench",
        time=resources.minutes,
        mem=f"{round(resources.memory_gb * 1024)}M",
        cpus_per_task=resources.cpus,
        array_parallelism=resources.at_once or len(works),
        signal_delay_s=min(30, resources.minutes * 10),
        setup=[f"export OMP_NUM_THREADS={resources.cpus}"],
        **({"partition": resources.partition} if resources.partition else {}),
        **({"gpus_per_node": resources.gpus} if resources.gpus else {}),
    )
    try:
        jobs = executor.map_array(_job, [plan] * len(works), works, [Path.cwd()] * len(works))
    except submitit.core.utils.FailedJobError as error:
        raise UsageError(f"Slurm refused the jobs: {str(error).strip()}") from None
    array = jobs[0].job_id.partition("_")[0]
    say(f"Submitted {len(jobs)} job(s) as array {array}. They go on if you stop waiting; `scancel {array}` ends them.")
    waiting = list(zip(jobs, works, strict=True))
    asked, gone = time.monotonic(), False
    with progress("Slurm jobs", len(jobs)) as advance:
        while waiting:
            time.sleep(POLL_SECONDS)
            for job, work in [pair for pair in waiting if gone or pair[0].paths.result_pickle.exists()]:
                waiting.remove((job, work))
                yield from _collect(job, work, plan)
                advance(1)
            if time.monotonic() - asked > QUEUE_SECONDS:
                asked, gone = time.monotonic(), not _queued(array)


def _queued(array: str) -> bool:
    """Whether any of the array is left. submitit asks sacct, which a cluster without accounting lacks."""
    answer = subprocess.run(["squeue", "--noheader", "--jobs", array], capture_output=True, text=True, check=False)
    return bool(answer.stdout.strip()) if answer.returncode == 0 else "Invalid job id" not in answer.stderr


def _collect(job: Any, work: Work, plan: Plan) -> list[Outcome]:
    reason = "it was cancelled, killed, or ran out of time or memory"
    if job.paths.result_pickle.exists():
        try:
            return list(job.result())
        except Exception as error:
            lines = [line for line in str(error).splitlines() if "Error" in line]
            reason = lines[-1].strip() if lines else reason
    failed = f"Slurm job {job.job_id} failed: {reason}. Its log is {job.paths.stderr}."
    # The job may have finished some of its tasks first.
    runner, model = Runner(plan), work.find()
    return [
        runner.settled(model, task) or Failure(work.model, task.name, failed) for task in registry().tasks(work.tasks)
    ]


def _job(plan: Plan, work: Work, folder: Path) -> list[Outcome]:
    os.chdir(folder)
    runner, model = Runner(plan), work.find()
    return [runner.score(model, task) for task in registry().tasks(work.tasks)]
