"""`--executor slurm` submits one job array, with a job for each model that has something missing."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.api.errors import PLUGIN_FAULTS, UsageError
from bench.api.files import write_atomic
from bench.api.progress import cause, progress, say
from bench.engine.loop import Run
from bench.engine.plan import Plan
from bench.executors.jobs import Job, settled
from bench.kit.extras import require_extra
from bench.store.results import Failure, Outcome

POLL_SECONDS = 1
QUEUE_SECONDS = 15


@dataclass(frozen=True, kw_only=True)
class Slurm:
    """Each Slurm job asks for these resources, with its time in minutes and its memory in GB."""

    partition: str | None = None
    time: int = 60
    memory: float = 8
    gpus: int = 0
    cpus: int = 2


def check_slurm() -> None:
    require_extra("submitit", "slurm", "--executor slurm")
    if not all(map(shutil.which, ("sbatch", "srun", "squeue"))):
        raise UsageError("--executor slurm needs Slurm's sbatch, srun and squeue, which are not on the PATH.")


def run_on_slurm(plan: Plan, jobs: Sequence[Job], resources: Slurm, at_once: int) -> Iterator[Outcome]:
    """Submit, wait and report. The jobs write their own result files, so they go on if this process stops.

    With `at_once` at 1, as many jobs run together as the cluster allows.
    """
    import submitit

    if not jobs:
        say("Nothing is missing, so nothing was submitted.")
        return
    assert plan.out is not None
    logs = plan.out.absolute() / ".slurm"
    write_atomic(logs / ".gitignore", "*\n")  # Results get committed, and logs hold local paths.
    executor = submitit.SlurmExecutor(logs)
    executor.update_parameters(
        job_name="bench",
        time=resources.time,
        mem=f"{round(resources.memory * 1024)}M",
        cpus_per_task=resources.cpus,
        array_parallelism=at_once if at_once > 1 else len(jobs),
        signal_delay_s=min(30, resources.time * 10),
        setup=[f"export OMP_NUM_THREADS={resources.cpus}"],
        partition=resources.partition or None,
        gpus_per_node=resources.gpus or None,
    )
    try:
        submitted = executor.map_array(SlurmJob(plan, Path.cwd()), jobs)
    except submitit.core.utils.FailedJobError as error:
        raise UsageError(f"Slurm refused the jobs: {str(error).strip()}") from None
    array = submitted[0].job_id.partition("_")[0]
    say(f"Submitted {len(jobs)} job(s) as array {array}. They go on if you stop waiting; `scancel {array}` ends them.")
    waiting = list(zip(submitted, jobs, strict=True))
    asked, gone = time.monotonic(), False
    with progress("Slurm jobs", len(jobs)) as advance:
        while waiting:
            time.sleep(POLL_SECONDS)
            for handle, job in [pair for pair in waiting if gone or pair[0].paths.result_pickle.exists()]:
                waiting.remove((handle, job))
                yield from _collect(handle, job, plan)
                advance(1)
            if time.monotonic() - asked > QUEUE_SECONDS:
                asked, gone = time.monotonic(), not _queued(array)


def _queued(array: str) -> bool:
    """Return whether any of the array is left. submitit asks sacct, which a cluster without accounting lacks."""
    answer = subprocess.run(["squeue", "--noheader", "--jobs", array], capture_output=True, text=True, check=False)
    return bool(answer.stdout.strip()) if answer.returncode == 0 else "Invalid job id" not in answer.stderr


def _collect(handle: Any, job: Job, plan: Plan) -> list[Outcome]:
    if handle.paths.result_pickle.exists():
        with suppress(RuntimeError):  # What submitit raises for a job that ended with an error.
            return list(handle.result())
    failed = (
        f"Slurm job {handle.job_id} failed: it was cancelled, killed, or ran out of time or memory. "
        f"Its log is {handle.paths.stderr}."
    )
    if job.model is None:
        return [job.failure(task, failed) for task in job.tasks]
    # The job may have finished some of its tasks first.
    run, entrant = Run(plan), job.entrants(plan)[0]
    known = (settled(run, entrant, task) or [Failure(job.name, task.name, failed)] for task in entrant.tasks)
    return [outcome for outcomes in known for outcome in outcomes]


class _Signalled(BaseException):
    """This carries what submitit's signal handler raises past the guards that let a run outlive a failed pairing."""


@dataclass(frozen=True)
class SlurmJob:
    """A node calls this with its job."""

    plan: Plan
    folder: Path

    def __call__(self, job: Job) -> list[Outcome]:
        import submitit

        os.chdir(self.folder)
        warning = getattr(signal, f"SIG{submitit.JobEnvironment.USR_SIG}")
        requeue: Any = signal.getsignal(warning)

        def end(*arguments: Any) -> None:
            try:
                requeue(*arguments)
            except subprocess.CalledProcessError as error:
                # Slurm ends a requeued job at once, and may take with it the very `scontrol` that asked.
                raise _Signalled(SystemExit(-1) if error.returncode == -signal.SIGTERM else error) from None
            except PLUGIN_FAULTS as error:
                raise _Signalled(error) from None

        signal.signal(warning, end)
        try:
            return list(Run(self.plan).score_all(job.entrants(self.plan)))
        except _Signalled as signalled:
            raise signalled.args[0] from None
        except PLUGIN_FAULTS as error:
            return [job.failure(task, cause(error)) for task in job.tasks]

    def checkpoint(self, job: Job) -> Any:
        """submitit requeues a job that ran out of time only if it has this. Finished results are then reused."""
        import submitit

        return submitit.helpers.DelayedSubmission(self, job)
