"""A sweep scores every model on every task, whether in this process, in several, or on Slurm."""

from collections.abc import Iterable, Sequence

from bench.api.errors import UsageError
from bench.api.files import cache_dir, remove_scraps
from bench.api.progress import say
from bench.api.result import Result
from bench.api.task import Task
from bench.engine.costs import confirm_cost
from bench.engine.entrants import Entrant, enter
from bench.engine.loop import Run
from bench.engine.registry import registry
from bench.engine.tasks import address_of
from bench.engine.wanted import Wanted
from bench.executors.ahead import drawing_ahead
from bench.executors.jobs import Job, split
from bench.executors.processes import run_in_processes
from bench.executors.slurm import Slurm, check_slurm, run_on_slurm
from bench.kit.torch_state import seeded
from bench.store.results import Failure, Outcome


def sweep(
    run: Run, wanted: Sequence[Wanted], tasks: Sequence[Task], *, yes: bool, jobs: int = 1, slurm: Slurm | None = None
) -> list[Outcome]:
    """Return the pairings that failed before the loop, and then the other outcomes in the order of asking."""
    _begin(run, tasks)
    if slurm or jobs > 1:
        _require_specs(run, wanted, tasks)
    if slurm:
        return _sweep_on_slurm(run, wanted, tasks, yes=yes, slurm=slurm, at_once=jobs)
    run.plan.setup.check_device()
    with seeded(), drawing_ahead(run.plan, tasks):  # A second process draws the stimuli while a model loads.
        entrants, failures = enter(wanted, tasks, run.plan)
        failures += confirm_cost(run, entrants, yes=yes)  # Its failures are taken off their entrants' tasks.
        if jobs == 1 or len(entrants) < 2:
            coming = run.score_all(entrants)  # This is the loop, which runs as its outcomes are read.
            return [*failures, *_reported(entrants, [], coming)]
        done, missing = split(run, entrants)
        return [*failures, *_in_order(entrants, _reported(entrants, done, run_in_processes(run.plan, missing, jobs)))]


def _sweep_on_slurm(
    run: Run, wanted: Sequence[Wanted], tasks: Sequence[Task], *, yes: bool, slurm: Slurm, at_once: int
) -> list[Outcome]:
    check_slurm()
    # Training belongs in a job, and not on the login node.
    untrained = [one for one in wanted if not registry().is_ready(one.label)]
    entrants, failures = enter([one for one in wanted if one not in untrained], tasks, run.plan)
    failures += confirm_cost(run, entrants, yes=yes)
    done, missing = split(run, entrants)
    missing += [Job(one, tuple(map(address_of, tasks))) for one in untrained]
    return [*failures, *_in_order(entrants, _reported(entrants, done, run_on_slurm(run.plan, missing, slurm, at_once)))]


def _begin(run: Run, tasks: Sequence[Task]) -> None:
    """Refuse a wrong call, a lab's faulty files included, and clear away what killed runs left."""
    run.plan.check(tasks)
    if run.plan.people or run.plan.protocol.stimuli:
        run.read_lab_files(tasks[0])
    for folder in filter(None, (cache_dir(), run.plan.out)):
        remove_scraps(folder)


def _require_specs(run: Run, wanted: Sequence[Wanted], tasks: Sequence[Task]) -> None:
    """Refuse what another process could not find again, or could not hand back."""
    if run.plan.out is None:
        raise UsageError("Other processes hand their results over through a folder, so `jobs` and `slurm` need `out`.")
    live = [one.label for one in wanted if one.spec is None]
    live += [task.name for task in tasks if address_of(task) == task.name and not registry().has(task)]
    if live:
        raise UsageError(f"`jobs` and `slurm` take models and tasks by name, and {live[0]} is an object.")


def _reported(entrants: Sequence[Entrant], done: Sequence[Outcome], coming: Iterable[Outcome]) -> list[Outcome]:
    """Report each outcome as it comes, and return them all."""
    asked = sum(len(entrant.tasks) for entrant in entrants)
    outcomes, met = list(done), {(outcome.model, outcome.task) for outcome in done}
    for outcome in coming:
        outcomes.append(outcome)
        if len(entrants) > 1 and ((outcome.model, outcome.task) not in met or isinstance(outcome, Failure)):
            met.add((outcome.model, outcome.task))
            state = "scored" if isinstance(outcome, Result) else "FAILED"
            say(f"[{len(met)}/{max(asked, len(met))}] {outcome.model} on {outcome.task}: {state}", "dim")
    return _each_once(outcomes)


def _each_once(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Drop the repeats that arise where two specs name the same model."""
    return list({outcome.key if isinstance(outcome, Result) else outcome: outcome for outcome in outcomes}.values())


def _in_order(entrants: Sequence[Entrant], outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Return the outcomes of other processes in the order in which they were asked for."""
    asked = dict.fromkeys((entrant.model.name, task.name) for entrant in entrants for task in entrant.tasks)
    order = {names: place for place, names in enumerate(asked)}
    return sorted(outcomes, key=lambda outcome: order.get((outcome.model, outcome.task), len(order)))
