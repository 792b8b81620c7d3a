"""A sweep is a whole `bench run`, whether in this process, in several, or on Slurm."""

from collections.abc import Iterable, Sequence

from bench.api.result import Result
from bench.api.task import Task
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.runner import Assignment, Runner, distinct
from bench.executors.ahead import drawing_ahead
from bench.executors.jobs import Job, split
from bench.executors.processes import run_in_processes
from bench.executors.slurm import Resources, check_slurm, run_on_slurm
from bench.kit.progress import say
from bench.store.results import Failure, Outcome


def sweep(plan: Plan, tasks: Sequence[Task], *, workers: int = 1, slurm: Resources | None = None) -> list[Outcome]:
    """Score every model on every task, and return the outcomes in the order in which they were asked for."""
    runner = Runner(plan)
    runner.begin(tasks)
    if slurm is None:
        plan.encoding.check_device()
        with drawing_ahead(plan, tasks):  # This only fills the cache of stimuli while the models load.
            assignments, failures = runner.resolve(plan.specs, tasks)
            runner.confirm_cost(assignments)
            return [*failures, *run_here(runner, assignments, workers)]
    check_slurm()
    # Training belongs in a job, and not on the login node.
    untrained = [spec for spec in plan.specs if not registry().is_ready(spec)]
    assignments, failures = runner.resolve([spec for spec in plan.specs if spec not in untrained], tasks)
    runner.confirm_cost(assignments)
    done, jobs = split(runner, assignments)
    jobs += [Job(spec, tuple(task.address for task in tasks)) for spec in untrained]
    return [*failures, *_gather(assignments, done, run_on_slurm(plan, jobs, slurm))]


def run_here(runner: Runner, assignments: Sequence[Assignment], workers: int) -> list[Outcome]:
    """Score the assignments on this computer. Workers get only those that have no stored result."""
    if workers == 1 or len(assignments) < 2:
        return _gather(assignments, [], runner.run(assignments))
    done, jobs = split(runner, assignments)
    return _gather(assignments, done, run_in_processes(runner.plan, jobs, workers))


def _gather(assignments: Sequence[Assignment], done: Sequence[Outcome], coming: Iterable[Outcome]) -> list[Outcome]:
    """Report each outcome as it comes, and return them all in the order of the assignments."""
    asked = [(assignment.model.name, task.name) for assignment in assignments for task in assignment.tasks]
    outcomes, met = list(done), {(outcome.model, outcome.task) for outcome in done}
    try:
        for outcome in coming:
            outcomes.append(outcome)
            if len(assignments) > 1 and ((outcome.model, outcome.task) not in met or isinstance(outcome, Failure)):
                met.add((outcome.model, outcome.task))
                state = "scored" if isinstance(outcome, Result) else "FAILED"
                say(f"[{len(met)}/{max(len(asked), len(met))}] {outcome.model} on {outcome.task}: {state}", "dim")
    except KeyboardInterrupt:
        say("Interrupted. Finished results are saved, and the same command goes on from there.")
        raise
    order = {names: place for place, names in enumerate(dict.fromkeys(asked))}
    return sorted(distinct(outcomes), key=lambda outcome: order.get((outcome.model, outcome.task), len(order)))
