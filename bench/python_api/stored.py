"""These functions read what is stored, and load no model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from bench.api.declarations import Declarations
from bench.api.errors import UsageError
from bench.api.task import Task
from bench.encoding.options import layers_of
from bench.engine.lookup import look_up
from bench.engine.participants import read_participants
from bench.engine.people import read_people
from bench.engine.plan import Plan, ProtocolOptions
from bench.engine.registry import registry
from bench.engine.rescoring import Rescoring
from bench.engine.tasks import find_task
from bench.engine.trial_table import Origins, trial_tables
from bench.humans.options import PeopleOptions
from bench.python_api.arguments import Tasks, listed_names, listed_tasks, path_of, task_names
from bench.results import Results, results_of
from bench.store.choosing import results_on

if TYPE_CHECKING:
    from bench.report.comparison import Comparison


def rescore(
    task: str | Path | Task,
    *,
    human: str | Path | None = None,
    reference: str | None = None,
    columns: Mapping[str, str] | None = None,
    keep: Mapping[str, object] | None = None,
    ignore: str | Iterable[str] | None = None,
    results: str | Path | None = None,
    out: str | Path | None = None,
    published: bool = True,
    stimuli: str | Path | None = None,
    published_layers: bool = False,
) -> Results:
    """Measure stored responses again, as `bench rescore` does. Results are saved only with `out`."""
    people = PeopleOptions.of(human, reference=reference, columns=columns, keep=keep, ignore=ignore)
    plan = Plan(people=people, protocol=ProtocolOptions(stimuli=path_of(stimuli)), out=path_of(out))
    folders = registry().result_folders(results, published=published)
    plan.check([chosen := find_task(listed_tasks(task)[0], people)])
    rescoring = Rescoring(chosen, read_people(chosen, people, plan.protocol.stimuli))
    outcomes = rescoring.run(folders, plan.out, published_layers=published_layers)
    return results_of(
        outcomes, Origins([chosen], rescoring.humans, plan.protocol.stimuli, folders[-1], unsaved=rescoring.responses)
    )


def participants(
    task: str | Path | Task,
    files: str | Path,
    *,
    stimuli: str | Path | None = None,
    keep: Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Return a row for each trial of the participants who count, with their ids, as `bench participants` does."""
    people = PeopleOptions(Path(files), Declarations.of(keep=keep))
    plan = Plan(people=people, protocol=ProtocolOptions(stimuli=path_of(stimuli)))
    plan.check([chosen := find_task(listed_tasks(task)[0])])
    return read_participants(chosen, Path(files), plan.protocol.stimuli, people.declared.keep).table()


def compare(
    first: str,
    second: str,
    tasks: Tasks = "all",
    *,
    results: str | Path | None = None,
    budget: int | None = None,
    layer: str | None = None,
    human: str | Path | None = None,
    reference: str | None = None,
    columns: Mapping[str, str] | None = None,
    keep: Mapping[str, object] | None = None,
    ignore: str | Iterable[str] | None = None,
) -> list[Comparison]:
    """Return the first model's or recipe's headlines less the second's, as `bench compare` gives them.

    With `layer="best"`, each is taken at its best layer on each task, the output included, less an estimate of the luck
    in choosing it. The options for people choose the results that `run` or `rescore` made with the same.
    """
    from bench.report.comparison import compare_models

    if layer not in (None, "best", "default"):
        raise UsageError(f'--layer takes best here. For one layer, name it with its model: "{first} (layer {layer})".')
    names = task_names(asked := listed_tasks(tasks))
    chosen = None if "all" in names else names
    people = PeopleOptions.of(human, reference=reference, columns=columns, keep=keep, ignore=ignore)
    collection = look_up((first, second), asked, people, folder=results, budget=budget).collection
    return compare_models(
        collection, (first, second), suite=registry().suite().tasks, tasks=chosen, best=layer == "best"
    )


def trials(
    task: str | Path | Task,
    models: str | Iterable[str] = "all",
    *,
    layer: str | Iterable[str | None] | None = None,
    results: str | Path | None = None,
    budget: int | None = None,
    stimuli: str | Path | None = None,
    human: str | Path | None = None,
    reference: str | None = None,
    columns: Mapping[str, str] | None = None,
    keep: Mapping[str, object] | None = None,
    ignore: str | Iterable[str] | None = None,
) -> pd.DataFrame:
    """Return a row for each model and trial, from your results and the published ones, as `bench trials` does.

    A network's full run on `gt`, `oddball` or `dmts` gives only the trials of the default short form, unless it was
    made with `trials=True`.
    """
    people = PeopleOptions.of(human, reference=reference, columns=columns, keep=keep, ignore=ignore)
    parts = trials_by_result(task, models, layer=layer, results=results, budget=budget, stimuli=stimuli, people=people)
    return pd.concat(parts, ignore_index=True)


def trials_by_result(
    task: str | Path | Task,
    models: str | Iterable[str],
    *,
    layer: str | Iterable[str | None] | None,
    results: str | Path | None,
    budget: int | None,
    stimuli: str | Path | None,
    people: PeopleOptions,
) -> Iterator[pd.DataFrame]:
    """Yield that table one result at a time, so that the command needs little memory however long it is."""
    (asked,), names, layers = listed_tasks(task), listed_names(models), layers_of(layer)
    own = ProtocolOptions(stimuli=path_of(stimuli))
    own.check([chosen := find_task(asked, people)])
    found = look_up(
        None if "all" in names else names,
        [chosen],
        people,
        folder=results,
        budget=budget,
        stimuli=own.stimuli,
        # A name asks for a layer or a style in brackets.
        packed=layer is not None or any(name.endswith(")") for name in names),
    )
    stored = results_on(found.collection, chosen.name, names, layers)
    return trial_tables(stored, Origins([chosen], found.humans, own.stimuli, paths=found.collection.paths))
