"""`bench.run` turns its options into a plan, and hands that to a sweep."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bench.encoding.options import EncodingOptions, layers_of
from bench.engine.loop import Run
from bench.engine.plan import Plan, ProtocolOptions, styles_of
from bench.engine.tasks import find_tasks
from bench.engine.trial_table import Origins
from bench.executors.slurm import Slurm
from bench.executors.sweep import sweep
from bench.humans.options import PeopleOptions
from bench.python_api.arguments import Tasks, listed_tasks, path_of, task_names
from bench.python_api.models import wanted_models
from bench.results import Results, results_of


def run(
    model: Any,
    tasks: Tasks = "all",
    *,
    name: str | Sequence[str] | None = None,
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
    jobs: int = 1,
    slurm: Slurm | None = None,
) -> Results:
    """Score a model, or a list of them, with the options of `bench run`. Results are saved only with `out`.

    A model is a spec, a live `torch.nn.Module` (which is left as it was), a `Network`, an `Encoder`,
    a function of images, a `Subject` with its own `respond`, or a `Model`. `name` is its name in the results,
    or a list with a name for each model.
    `layer` is a name, `all`, or a list of names in which None stands for the default features.
    In a training loop, `recipe`, `run` and `epoch` say which checkpoint of which run a live model is.
    """
    asked = listed_tasks(tasks)
    plan = Plan(
        people=PeopleOptions.of(human, reference=reference, columns=columns, keep=keep, ignore=ignore),
        setup=EncodingOptions(
            layers=layers_of(layer),
            pool=pool,
            size=size,
            precision=precision,
            distance=distance,
            device=device,
            batch=batch,
            eager=eager,
        ),
        protocol=ProtocolOptions(
            seed=seed,
            quick=quick,
            budget=budget,
            styles=styles_of(style),
            stimuli=path_of(stimuli),
            options=options or {},
        ),
        out=path_of(out),
        force=force,
        writes_trials=trials,
        named=frozenset(task_names(asked)),
    )
    wanted = wanted_models(model, name=name, recipe=recipe, run=run, epoch=epoch)
    chosen, this_run = find_tasks(asked, plan.people), Run(plan)
    outcomes = sweep(this_run, wanted, chosen, yes=yes, jobs=jobs, slurm=slurm)
    return results_of(
        outcomes, Origins(chosen, this_run.humans, plan.protocol.stimuli, plan.out, unsaved=this_run.store.unsaved)
    )
