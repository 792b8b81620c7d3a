"""These functions are the commands' twins in Python."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.api.choice import ChoiceTask
from bench.api.errors import BenchError, UsageError
from bench.api.model import Model
from bench.api.result import Result
from bench.api.subject import Subject
from bench.api.task import Task
from bench.encoding.features import Features
from bench.encoding.loading import live_model
from bench.encoding.options import DEFAULT, EncodingOptions
from bench.engine.lookup import Found, look_up
from bench.engine.participants import read_participants
from bench.engine.plan import Plan, single_runs
from bench.engine.registry import registry
from bench.engine.rescoring import Rescoring
from bench.engine.runner import Runner, distinct
from bench.kit.declarations import Declarations
from bench.kit.torch_state import seeded
from bench.results import Results
from bench.store.entries import runs_of
from bench.store.results import Failure, Outcome, published_baselines

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from bench.api.arrays import Vectors
    from bench.api.stimuli import Stimuli
    from bench.report.comparison import Comparison
    from bench.report.plotting import Selection


class PairingsFailed(BenchError):
    """Some pairings failed. The others were scored and saved, and are in `results`."""

    def __init__(self, failures: Sequence[Failure], results: Results) -> None:
        super().__init__("\n".join(f"{failure.model} on {failure.task}: {failure.error}" for failure in failures))
        self.failures, self.results = failures, results


def run(
    model: Any,
    tasks: str | Task | Iterable[str | Task] = "all",
    *,
    name: str | None = None,
    recipe: str | None = None,
    run: str | int | None = None,
    epoch: int | None = None,
    out: str | Path | None = None,
    quick: bool = False,
    budget: int | None = None,
    seed: int = 0,
    layer: str | Iterable[str | None] | None = None,
    pool: str = "mean",
    size: int | None = None,
    style: str | Iterable[str | None] | None = None,
    distance: str = "cosine",
    device: str = "auto",
    precision: str = "float32",
    batch: int | None = None,
    eager: bool = False,
    stimuli: str | Path | None = None,
    human: str | Path | None = None,
    reference: str | None = None,
    columns: Mapping[str, str] | None = None,
    keep: Mapping[str, object] | None = None,
    ignore: str | Iterable[str] | None = None,
    options: Mapping[str, str] | None = None,
    force: bool = False,
    trials: bool = False,
    yes: bool = False,
) -> Results:
    """Score a model, or a list of them, with the options of `bench run`. Results are saved only with `out`.

    A model is a spec, a live `torch.nn.Module` (which is left as it was), a `Network`, an `Encoder`,
    a function of images, a `Subject` with its own `respond`, or a `Model`. `name` is its name in the results.
    `layer` is a name, `all`, or a list of names in which None stands for the default features.
    In a training loop, `recipe`, `run` and `epoch` say which checkpoint of which run a live model is.
    """
    tasks = _listed(tasks)
    models = model if isinstance(model, list | tuple) else [model]
    if (run, epoch) != (None, None) and len(models) > 1:
        raise UsageError("`run` and `epoch` describe one model, so give one model in each call.")
    if (run, epoch) != (None, None) and isinstance(models[0], str):
        raise UsageError("`run` and `epoch` are for live models. A spec has its own, as in resnet50@ep45#seed=1.")
    wanted: list[str | Model] = []
    specs: dict[str, str | None] = {}
    for one in models:
        runs = single_runs(one, name or None) if isinstance(one, str) else {}
        wanted += [spec for spec in runs if spec not in specs]
        wanted += [] if runs else [_in_training(_as_model(one, name), name or recipe, run, epoch)]
        specs |= runs
    runner = Runner(plan := Plan.of(locals(), specs=specs, named=frozenset(_names(tasks))))
    runner.begin(chosen := plan.tasks(tasks))
    plan.encoding.check_device()
    with seeded():
        assignments, failures = runner.resolve(wanted, chosen)
        runner.confirm_cost(assignments)
        return _results([*failures, *runner.run(assignments)])


def rescore(
    task: str | Task,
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
    plan, folders = Plan.of(locals()), registry().result_folders(results, published=published)
    return _results(Rescoring(plan.task(*_listed(task)), plan).run(folders, published_layers=published_layers))


def participants(task: str | Task, files: str | Path, *, stimuli: str | Path | None = None) -> pd.DataFrame:
    """Return a row for each trial of the participants who count, with their ids, as `bench participants` does."""
    plan = Plan.of(locals(), human=Path(files))
    return read_participants(plan.task(*_listed(task)), Path(files), plan.stimuli).table()


def compare(
    first: str,
    second: str,
    tasks: str | Task | Iterable[str | Task] = "all",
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

    With `layer="best"`, each is taken at its best layer on each task. The options for people choose the results that
    `run` or `rescore` made with the same.
    """
    from bench.report.comparison import compare_models

    if layer not in (None, "best", "default"):
        raise UsageError(f'--layer takes best here. For one layer, name it with its model: "{first} (layer {layer})".')
    names = _names(tasks)
    chosen = None if "all" in names else names
    plan = Plan(
        budget=budget, human=Path(human) if human else None, declared=Declarations.of(columns, keep, ignore, reference)
    )
    collection = look_up((first, second), _listed(tasks), plan, results).collection
    return compare_models(
        collection, (first, second), suite=registry().suite().tasks, tasks=chosen, best=layer == "best"
    )


def plot(
    models: str | Iterable[str],
    tasks: str | Task | Iterable[str | Task] = "all",
    *,
    out: str | Path | None = None,
    depth: bool = False,
    mistakes: bool = False,
    figure: int | None = None,
    width: float = 89,
    results: str | Path | None = None,
    budget: int | None = None,
    human: str | Path | None = None,
    reference: str | None = None,
    columns: Mapping[str, str] | None = None,
    keep: Mapping[str, object] | None = None,
    ignore: str | Iterable[str] | None = None,
) -> dict[str, Figure]:
    """Return Matplotlib figures by caption, `width` millimetres wide, as `bench plot` draws them."""
    from bench.report import plotting

    if out is not None:
        plotting.file_kind(Path(out))
    named = _names(tasks)
    plan = Plan(
        budget=budget, human=Path(human) if human else None, declared=Declarations.of(columns, keep, ignore, reference)
    )
    found = look_up(_listed(models), _listed(tasks), plan, results)
    collection = found.collection
    stored = {result.task for result in collection.results}
    # The results of a task can be drawn when its plugin or its folder is gone.
    gone = stored - set(registry().task_names())
    at_hand = [
        task for task, name in zip(_listed(tasks), named, strict=True) if name not in gone or isinstance(task, Task)
    ]
    at_hand = [task for task in at_hand if not isinstance(task, str) or not registry().folder(task)]
    installed = {task.name: task for task in Plan().tasks([*at_hand, *found.studies], quietly=True)}
    names = dict.fromkeys([*installed, *(sorted(stored) if "all" in named else named)])
    chosen = plotting.choose_results(collection, _listed(models), list(names), named)
    baselines = [one for task in names for one in published_baselines(registry().suite().published, task)]
    known = [*collection.results, *baselines]
    if mistakes:
        wanted = [one for one in chosen if one.task in named or isinstance(installed.get(one.task), ChoiceTask)]
        figures = dict(
            drawn for one in wanted for drawn in _mistakes(one, installed.get(one.task), found, known, width)
        )
        if not figures:
            raise UsageError("None of these results has trials with a right answer.")
    else:
        figures = plotting.draw_figures(chosen, installed, known, millimetres=width, only_depth=depth)
    figures = plotting.numbered_figure(figures, figure)
    if out is not None:
        plotting.write_figures(figures, Path(out))
    return figures


def _mistakes(
    chosen: Selection, task: Task | None, found: Found, known: Sequence[Result], width: float
) -> Iterator[tuple[str, Figure]]:
    from bench.engine.mistakes import find_mistakes
    from bench.report.mistakes import mistakes_figure

    if task is None:
        raise UsageError(f"The pictures of {chosen.task} are not at hand. Give its folder as --task.")
    for result in chosen.outputs:
        if runs := runs_of(result):
            raise UsageError(f"A recipe makes no choices of its own. Name one of its runs, such as {runs[0].model}.")
        stored = next(one for one in chosen.stored if (one.subject, one.setup) == (result.subject, result.setup))
        mistakes = find_mistakes(task, stored, found.collection.paths[stored.key], found.humans)
        figure = mistakes_figure(
            result, mistakes.wrong, mistakes.stimuli, known, whose=mistakes.whose, millimetres=width
        )
        yield f"{task.name}: where {result.model} falls furthest below {mistakes.whose}", figure


def resolve(spec: str) -> Sequence[Model]:
    """Return the models that a spec stands for, for a plugin that builds on another's model."""
    return registry().models(spec)


def embed(model: Model, stimuli: Stimuli, device: str = "auto") -> Vectors:
    """Return a model's default features for any pool, through the cache and the fast path."""
    features = Features(model, EncodingOptions(device=device), adopt=registry().adopt)
    return features.of(stimuli, f"embedding with {model.name}")[DEFAULT]


def _listed(one_or_more: Any) -> list[Any]:
    several = [one_or_more] if isinstance(one_or_more, str | Path | Task) else one_or_more
    return list(dict.fromkeys(os.path.join(one, "") if isinstance(one, Path) else one for one in several))


def _names(tasks: str | Task | Iterable[str | Task]) -> list[str]:
    return [task.name if isinstance(task, Task) else registry().task_name(task) for task in _listed(tasks)]


def _as_model(thing: Any, name: str | None) -> Model:
    if isinstance(thing, Model):
        return thing.renamed(name) if name else thing
    if isinstance(thing, Subject):
        return Model(name or type(thing).__name__, lambda: thing, has_embeddings=False)
    return live_model(thing, name)


def _in_training(model: Model, name: str | None, run: str | int | None, epoch: int | None) -> Model:
    """Return a live model as one run of a recipe, and as one epoch of that run."""
    if epoch is not None and (not isinstance(epoch, Integral) or epoch < 0):
        raise UsageError(f"`epoch` is a whole number from 0, where 0 is the untrained net, and not {epoch!r}.")
    if run is None and epoch is None:
        return model
    series, label = (name or model.name) + ("" if run is None else f"#run={run}"), None if run is None else str(run)
    if epoch is None:
        return replace(model, name=series, run=label)
    return replace(model, name=f"{series}@ep{epoch}", series=series, epoch=int(epoch), run=label)


def _results(outcomes: Sequence[Outcome]) -> Results:
    results = Results(outcome for outcome in distinct(outcomes) if isinstance(outcome, Result))
    if failures := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
        raise PairingsFailed(failures, results)
    return results
