"""A series is scored at each epoch where its weights are at hand, and taken as stored where they are gone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from bench.api.errors import UnknownModel, UsageError
from bench.api.progress import warn
from bench.api.result import Result
from bench.api.spec import Spec
from bench.api.task import Task
from bench.encoding.options import ALL, DEFAULT
from bench.engine.entrants import enter
from bench.engine.loop import Run
from bench.engine.people import read_people
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.rescoring import Rescoring
from bench.engine.tasks import expected
from bench.engine.wanted import each_seed
from bench.executors.sweep import sweep
from bench.humans.options import PeopleOptions
from bench.store.collection import Collection
from bench.store.entries import run_of
from bench.store.recipes import SEED
from bench.store.results import Failure, gather_results, published_baselines, result_path


@dataclass(frozen=True, kw_only=True)
class Followed:
    """This is one training run or recipe over its epochs."""

    name: str
    results: list[Result]
    failures: list[Failure]
    notes: list[str]
    """There is a sentence about each thing that was asked for and is not among the results."""
    human: pd.DataFrame | None
    """This is the lab's table, if one was given."""
    stored: list[Result]
    """These are all other results at hand, among which the baselines are."""


def follow_series(plan: Plan, text: str, tasks: Sequence[Task], *, workers: int) -> Followed:
    """Return the results of a series or a recipe, and score those that are missing.

    People's values by age are only set beside the curves. Their trials are groups for the series to be matched with.
    """
    plan.check(tasks)
    assert plan.out is not None
    humans = read_people(tasks[0], plan.people, plan.protocol.stimuli)
    run = Run(replace(plan, people=PeopleOptions()) if humans else plan)
    spec = Spec.parse(text if Spec.parse(text).epochs else f"{text}@all")
    name = spec.base + "".join(f"#{key}={value}" for key, value in spec.parameters.items())
    published = registry().suite().published
    gathered = gather_results([*filter(None, [published]), plan.out], models=[name], packed=plan.setup.inner)
    collection = Collection(gathered.results, gathered.user_keys)
    results, failures = _series_results(run, collection, name, spec, tasks, workers=workers)
    notes = [f"{failure.model} on {failure.task} could not be scored." for failure in failures]
    notes += _absent(name, results, collection, expected(tasks, plan.named), every_layer=ALL in plan.setup.layers)
    if humans and humans.groups:
        rescoring = Rescoring(tasks[0], humans)
        paths = [result_path(plan.out, result.model, result.task, key=result.key) for result in results]
        paths = [path if path.exists() else gathered.paths[r.key] for path, r in zip(paths, results, strict=True)]
        results = [rescoring.rescore(result, path)[0] for result, path in zip(results, paths, strict=True)]
    if len(runs := {run_of(result) for result in results}) == 1:
        name = runs.pop()[0]
    return Followed(
        name=name,
        results=results,
        failures=failures,
        notes=list(dict.fromkeys(notes)),
        human=humans.table if humans and not humans.chosen else None,
        stored=[*(one for task in tasks for one in published_baselines(published, task.name)), *gathered.results],
    )


def _absent(
    name: str, results: Sequence[Result], collection: Collection, tasks: Sequence[Task], *, every_layer: bool
) -> Iterator[str]:
    """Yield a sentence about each run, task or set of inner layers that has no result at all."""
    runs, seeds = {run_of(result) for result in results}, SEED.search(name)
    members = [result for result in collection.results if name in result.subject.recipes]
    for series in sorted({run_of(result)[0] for result in members} - {series for series, _ in runs}):
        yield f"{series} is left out, since it has no result at these epochs under this protocol and set-up."
    if len(runs) == 1 and (members or (seeds and not seeds["seeds"].isdecimal())):
        yield f"{name} has only one run here, which is no recipe: it is shown as a single series."
    for task in tasks:
        if not (layers := {result.setup.layer for result in results if result.task == task.name}):
            yield f"There is no result on {task.name}."
        elif every_layer and layers == {None}:
            yield f"There is no result of an inner layer on {task.name}."


def _series_results(
    run: Run, collection: Collection, name: str, spec: Spec, tasks: Sequence[Task], *, workers: int
) -> tuple[list[Result], list[Failure]]:
    assert spec.epochs is not None
    is_named_recipe = any(name in result.subject.recipes for result in collection.results)
    try:
        if is_named_recipe:
            raise UnknownModel(f"No run of {name} has epochs and these tasks, under this protocol and set-up.")
        wanted = each_seed(f"{name}@{spec.epochs}")
        models = [entrant.model for entrant in enter(wanted, [], run.plan)[0]]
    except UnknownModel:
        if not (stored := _stored(run, collection, name, tasks)):
            raise
        epochs = spec.epochs.select({result.subject.epoch or 0 for result in stored}, f"The stored series {name}")
        return [result for result in stored if result.subject.epoch in epochs], []
    if any(model.epoch is None for model in models):
        raise UsageError(f"{name} is not a series of epochs.")
    outcomes, failures = sweep(run, wanted, tasks, yes=False, jobs=workers), []
    results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
    failed = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    # Only weights that are not the user's own can be out of reach and yet unchanged, as a public run's are offline.
    stored = _stored(run, collection, name, tasks) if failed and models and models[0].run is None else []
    for failure in failed:
        if kept := [r for r in stored if (r.model, r.task) == (failure.model, failure.task) and failure.layer is None]:
            warn(f"{failure.model} on {failure.task}: using the stored result, unchecked. {failure.error}")
            results += kept
        else:
            failures.append(failure)
    return results, failures


def _stored(run: Run, collection: Collection, name: str, tasks: Sequence[Task]) -> list[Result]:
    """Return the stored results of a series or a recipe that differ from the plan in nothing but the epoch."""
    asked, recipe = run.plan.setup, collection.runs(name)
    results = [
        result
        for result in recipe or collection.results
        if (result.subject.series if recipe else result.subject.series == name)
        and ((result.setup.layer or DEFAULT) in asked.layers or ALL in asked.layers)
        and result.setup.pool == asked.pool_at(result.setup.layer or DEFAULT)
        and (result.setup.precision, result.setup.distance) == (asked.precision, asked.distance)
        and asked.size in (None, result.setup.size)
    ]
    # A user's own run may have the name of a published one, and then stands alone.
    yours = [result for result in results if result.key in collection.user_keys]
    published = {result.subject.weights for result in results if result.key not in collection.user_keys}
    if any(result.subject.weights not in published for result in yours):
        results = yours
    if asked.size is None:
        results = [result for result in results if result.setup.default_size] or results
    taken = [task for task in tasks if any(result.task == task.name for result in results)]
    protocols = {task.name: run.materials(task)[0].protocol for task in taken}
    return [result for result in results if result.protocol == protocols.get(result.task)]
