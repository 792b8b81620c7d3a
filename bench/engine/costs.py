"""Before the loop, every model that is asked in words says what it will cost."""

from collections.abc import Sequence
from contextlib import closing

from bench.api.errors import PLUGIN_FAULTS, BenchError
from bench.api.progress import confirm
from bench.api.stimuli import Stimuli
from bench.api.trials import Trials
from bench.engine.entrants import Entrant, Respondent
from bench.engine.loop import Run
from bench.store.results import Failure

MOST_UNCONFIRMED = 1000
"""A run sends this many paid requests without waiting for a yes."""


def confirm_cost(run: Run, entrants: Sequence[Entrant], *, yes: bool) -> list[Failure]:
    """Wait for a yes if there are many paid requests. A task whose cost is unknown fails, and is not asked."""
    requests, failures = 0, []
    for entrant in entrants:
        if isinstance(entrant, Respondent) and entrant.model.asking:
            with closing(entrant):
                expected, failed = _announce(run, entrant)
            entrant.tasks = [task for task in entrant.tasks if all(task.name != one.task for one in failed)]
            requests += expected
            failures += failed
    if requests > MOST_UNCONFIRMED and not yes and not confirm(f"Send {requests:,} requests?"):
        raise BenchError("Nothing more was asked. Start small with --budget N, or give --yes to go on unasked.")
    return failures


def _announce(run: Run, entrant: Respondent) -> tuple[int, list[Failure]]:
    """Return the paid requests that a model expects for the results that are not stored yet."""
    blocks: dict[str, list[tuple[Trials, Stimuli]]] = {}
    failures = []
    for task in entrant.tasks:
        try:
            entrant.open()
            styles = run.materials_for(entrant, task)
            unanswered = [one for one in styles if not run.store.look_up(entrant.describe(one)[0], one)]
            blocks[task.name] = [block for materials in unanswered for block in materials.blocks]
        except PLUGIN_FAULTS as error:
            failures.append(entrant.failure(task, error))
    try:
        return entrant.expect(blocks) if blocks else 0, failures
    except PLUGIN_FAULTS as error:
        return 0, [*failures, *(entrant.failure(task, error) for task in entrant.tasks if task.name in blocks)]
