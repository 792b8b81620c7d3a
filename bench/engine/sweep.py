"""A whole `bench run`: in this process, in several, or on Slurm."""

from collections.abc import Iterable, Sequence

from bench.api.progress import say
from bench.api.result import Result
from bench.api.task import Task
from bench.engine.plan import Plan
from bench.engine.processes import run_in_processes
from bench.engine.runner import Entry, Runner, distinct, resolve_specs
from bench.engine.slurm import Resources, check_slurm, run_on_slurm
from bench.store.results import Outcome


def sweep(
    plan: Plan, specs: Sequence[str], tasks: Sequence[Task], jobs: int = 1, slurm: Resources | None = None
) -> list[Outcome]:
    """Every pairing's outcome, in the order that they were asked for."""
    plan.check(tasks)
    if slurm:
        check_slurm()
    elif plan.compute.device not in ("auto", "cpu"):
        from bench.api.devices import pick_device

        pick_device(plan.compute.device)
    entries, failures = resolve_specs(specs, tasks)
    return [*failures, *score_entries(plan, entries, tasks, jobs, slurm)]


def score_entries(
    plan: Plan, entries: Sequence[Entry], tasks: Sequence[Task], jobs: int = 1, slurm: Resources | None = None
) -> list[Outcome]:
    runner = Runner(plan)
    outcomes: list[Outcome] = []
    coming: Iterable[Outcome]
    if slurm and plan.out:
        outcomes, works = runner.split(entries, tasks)
        coming = run_on_slurm(plan, works, slurm, plan.out.absolute() / ".slurm")
    elif jobs > 1 and len(entries) > 1:
        outcomes, works = runner.split(entries, tasks)
        coming = run_in_processes(plan, works, jobs)
    else:
        coming = runner.run(entries, tasks)
    try:
        for outcome in coming:
            outcomes.append(outcome)
            if len(entries) > 1:
                state = "scored" if isinstance(outcome, Result) else "FAILED"
                say(f"[{len(outcomes)}/{len(entries) * len(tasks)}] {outcome.model} on {outcome.task}: {state}", "dim")
    except KeyboardInterrupt:
        say("Interrupted. Finished results are saved, and the same command goes on from there.")
        raise
    models, names = [entry.model.name for entry in entries], [task.name for task in tasks]
    return sorted(distinct(outcomes), key=lambda each: (models.index(each.model), names.index(each.task)))
