"""A series' results over its epochs: scored where its weights are at hand, and as stored where they are gone."""

from collections import defaultdict
from collections.abc import Sequence

from bench.api.errors import UsageError
from bench.api.progress import warn
from bench.api.result import Result
from bench.api.spec import Spec
from bench.api.task import Task
from bench.engine.plan import Plan, prepare
from bench.engine.runner import resolve_specs
from bench.engine.sweep import score_entries
from bench.store.results import Failure, load_results


def series_results(plan: Plan, text: str, tasks: Sequence[Task], jobs: int) -> tuple[list[Result], list[Failure]]:
    text = text if Spec.parse(text).epochs else f"{text}@all"
    spec = Spec.parse(text)
    assert spec.epochs is not None
    try:
        entries, failures = resolve_specs([text], tasks)
    except UsageError:
        name = spec.base + "".join(f"#{key}={value}" for key, value in spec.parameters.items())
        stored = _stored(plan, name, tasks)
        if not stored:
            raise
        wanted = spec.epochs.select({result.subject.epoch or 0 for result in stored}, f"The stored series {name}")
        return [result for result in stored if result.subject.epoch in wanted], []
    if any(entry.model.epoch is None for entry in entries):
        raise UsageError(f"{text} is not a series of epochs.")
    outcomes = score_entries(plan, entries, tasks, jobs)
    results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
    failed = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    kept = {(r.model, r.task): r for r in _stored(plan, entries[0].model.series or "", tasks)} if failed else {}
    for failure in failed:
        if (failure.model, failure.task) in kept:
            warn(f"{failure.model} on {failure.task}: using the stored result, unchecked. {failure.error}")
            results.append(kept[failure.model, failure.task])
        else:
            failures.append(failure)
    return results, failures


def _stored(plan: Plan, series: str, tasks: Sequence[Task]) -> list[Result]:
    """The stored results that differ from what `plan` asks for in nothing but the epoch."""
    if not (plan.out and plan.out.is_dir()):
        return []
    asked = plan.compute
    candidates = [
        result
        for result in load_results(plan.out)
        if result.subject.series == series
        and (result.setup.layer, result.setup.precision) == (asked.layer, asked.precision)
        and (result.setup.size == asked.size if asked.size else result.setup.default_size)
    ]
    found = defaultdict(list)
    for task in tasks:
        if own := [result for result in candidates if result.task == task.name]:
            protocol = prepare(task, plan).protocol
            for result in own:
                if result.protocol == protocol:
                    found[result.model, result.task].append(result)
    if twice := [model for (model, _), results in found.items() if len(results) > 1]:
        raise UsageError(f"{plan.out} holds {twice[0]} with two sets of weights. Remove the results of one.")
    return [results[0] for results in found.values()]
