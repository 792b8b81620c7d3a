"""This module turns the options of `bench run` and `bench trajectory` into a plan, and carries it out."""

import sys
from contextlib import redirect_stdout
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from bench.api.errors import UsageError
from bench.cli import options as o


def run(
    model: Annotated[list[str], Option("--model", "-m", metavar="SPEC", help="A model. May be repeated.")],
    *,
    task: o.Tasks,
    out: Annotated[Path, Option(metavar="DIR", help="Where results go.")] = Path("results"),
    json: o.Json = False,
    force: Annotated[bool, Option("--force", help="Compute results and features again.")] = False,
    trials: Annotated[bool, Option("--trials", help="Also write every single trial.")] = False,
    yes: Annotated[bool, Option("--yes", help="Send over 1,000 chat requests without waiting for a yes.")] = False,
    quick: o.Quick = False,
    budget: o.Budget = None,
    seed: o.Seed = 0,
    stimuli: o.OwnStimuli = None,
    human: o.Human = None,
    reference: o.Reference = None,
    column: o.Columns = None,
    keep: o.Keep = None,
    ignore: o.Ignore = None,
    option: o.TaskOptions = None,
    style: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="inverted, smaller, faint, or all beside the original.", rich_help_panel=o.TASK),
    ] = None,
    name: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A readable name, one for each --model.", rich_help_panel=o.MODEL),
    ] = None,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME", help="Take the models as runs that differ only in their seed.", rich_help_panel=o.MODEL),
    ] = None,
    layer: o.Layers = None,
    pool: o.Pool = "mean",
    size: o.Size = None,
    precision: o.Precision = "float32",
    distance: o.Distance = "cosine",
    device: o.Device = "auto",
    batch: o.Batch = None,
    eager: o.Eager = False,
    jobs: o.Jobs = 1,
    executor: Annotated[
        Literal["local", "slurm"], Option(help="slurm submits one job array.", rich_help_panel=o.SLURM)
    ] = "local",
    partition: Annotated[str | None, Option(rich_help_panel=o.SLURM)] = None,
    time: Annotated[int | None, Option(min=1, help="Minutes a job. Default: 60.", rich_help_panel=o.SLURM)] = None,
    memory: Annotated[float | None, Option(min=0.1, help="GB a job. Default: 8.", rich_help_panel=o.SLURM)] = None,
    gpus: Annotated[int | None, Option(min=0, help="GPUs a job. Default: 0.", rich_help_panel=o.SLURM)] = None,
    cpus: Annotated[int | None, Option(min=1, help="Cores a job. Default: 2.", rich_help_panel=o.SLURM)] = None,
) -> None:
    """Score models on tasks. Exits with 1 if a pairing failed, and 2 for a wrong call."""
    from bench.engine.plan import single_runs
    from bench.engine.registry import registry
    from bench.executors.slurm import Resources
    from bench.executors.sweep import sweep
    from bench.report.outcomes import report

    if name and len(name) != len(model):
        raise UsageError(f"There are {len(model)} model(s) and {len(name)} name(s). Give one --name for each --model.")
    runs = [run for pair in zip_longest(model, name or ()) for run in single_runs(*pair).items()]
    if len(specs := dict(runs)) < len(set(runs)):
        raise UsageError("One model is given twice, with two names. Give each --model once.")
    plan = o.plan_of(locals(), specs=specs, named=frozenset(map(registry().task_name, task)))
    resources: dict[str, Any] = {"partition": partition, "time": time, "memory": memory, "gpus": gpus, "cpus": cpus}
    resources = {key: value for key, value in resources.items() if value is not None}
    if resources and executor != "slurm":
        raise UsageError(f"--{next(iter(resources))} describes a Slurm job. Add --executor slurm, or leave it out.")
    slurm = Resources(**resources, at_once=jobs) if executor == "slurm" else None
    # Whatever a plugin prints must not land in the JSON.
    with redirect_stdout(sys.stderr):
        outcomes = sweep(plan, plan.tasks(task), workers=jobs, slurm=slurm)
    raise typer.Exit(report(outcomes, out, as_json=json, published=registry().suite().published))


def trajectory(
    spec: Annotated[
        str, typer.Argument(metavar="SPEC", help="A series, such as resnet50@all or RUN@ep0-10, or a recipe.")
    ],
    *,
    task: o.Tasks,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: trajectory/<series>.")] = None,
    results: Annotated[Path, Option(metavar="DIR", help="Where results are found and saved.")] = Path("results"),
    at: Annotated[str | None, Option(metavar="EPOCHS", help="Epochs to draw in full, such as 1,2,10,90.")] = None,
    human: o.Human = None,
    reference: o.Reference = None,
    column: o.Columns = None,
    keep: o.Keep = None,
    ignore: o.Ignore = None,
    quick: o.Quick = False,
    budget: o.Budget = None,
    seed: o.Seed = 0,
    stimuli: o.OwnStimuli = None,
    option: o.TaskOptions = None,
    layer: Annotated[
        str | None,
        Option(metavar="NAME", help="An inner layer, or all for epoch against depth.", rich_help_panel=o.MODEL),
    ] = None,
    pool: o.Pool = "mean",
    size: o.Size = None,
    precision: o.Precision = "float32",
    distance: o.Distance = "cosine",
    device: o.Device = "auto",
    jobs: o.Jobs = 1,
) -> None:
    """Follow a series over its epochs, scoring what is missing: a CSV, a summary and figures."""
    from bench.api.spec import Epochs
    from bench.engine.registry import registry
    from bench.executors.series import follow_series
    from bench.kit.progress import say
    from bench.report.course import Course
    from bench.report.outcomes import print_failures
    from bench.report.trajectory import write_trajectory
    from bench.store.names import slug

    layers = [layer, None] if layer == "all" else layer
    plan = o.plan_of(locals(), out=results, layer=layers, named=frozenset(map(registry().task_name, task)))
    tasks, chosen = plan.tasks(task), Epochs.parse(at) if at else None
    followed = follow_series(plan, spec, tasks, workers=jobs)
    print_failures(followed.failures)
    if followed.results:
        folder = out or Path("trajectory") / slug(followed.name)
        course = Course(followed.name, followed.results, followed.notes)
        write_trajectory(course, tasks, folder, human=followed.human, at=chosen, known=followed.stored)
        say(f"Wrote {folder / 'README.md'}, with its figures and curves.csv.")
    raise typer.Exit(int(bool(followed.failures)))
