"""`bench run` and `bench trajectory` parse their options here, call Python, and print."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

import bench
from bench.api.errors import UsageError
from bench.cli import options as o
from bench.cli.outcomes import outcomes_kept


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
    partition: Annotated[str | None, Option(help="The partition to submit to.", rich_help_panel=o.SLURM)] = None,
    time: Annotated[int | None, Option(min=1, help="Minutes a job. Default: 60.", rich_help_panel=o.SLURM)] = None,
    memory: Annotated[float | None, Option(min=0.1, help="GB a job. Default: 8.", rich_help_panel=o.SLURM)] = None,
    gpus: Annotated[int | None, Option(min=0, help="GPUs a job. Default: 0.", rich_help_panel=o.SLURM)] = None,
    cpus: Annotated[int | None, Option(min=1, help="Cores a job. Default: 2.", rich_help_panel=o.SLURM)] = None,
) -> None:
    """Score models on tasks. Exits with 1 if a pairing failed, and 2 for a wrong call."""
    from bench.engine.registry import registry
    from bench.report.outcomes import report

    asked: dict[str, Any] = {"partition": partition, "time": time, "memory": memory, "gpus": gpus, "cpus": cpus}
    resources = {key: value for key, value in asked.items() if value is not None}
    if resources and executor != "slurm":
        raise UsageError(f"--{next(iter(resources))} describes a Slurm job. Add --executor slurm, or leave it out.")
    with outcomes_kept() as outcomes:
        outcomes += bench.run(
            model,
            task,
            name=name or None,
            recipe=recipe,
            out=out,
            quick=quick,
            budget=budget,
            seed=seed,
            layer=layer,
            pool=pool,
            size=size,
            style=style,
            distance=distance,
            device=device,
            precision=precision,
            batch=batch,
            eager=eager,
            stimuli=stimuli,
            human=human,
            reference=reference,
            columns=o.one_value_each(column, "--column"),
            keep=o.value_lists(keep, "--keep"),
            ignore=ignore,
            options=o.one_value_each(option, "--option"),
            force=force,
            trials=trials,
            yes=yes,
            jobs=jobs,
            slurm=bench.Slurm(**resources) if executor == "slurm" else None,
        )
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
    print_format: Annotated[
        Literal["pdf", "svg", "png"] | None, Option("--format", help="Also write each figure for print, in print/.")
    ] = None,
    width: o.Width = 89,
    ages: Annotated[
        str | None,
        Option(
            metavar="FIRST-LAST",
            help="The ages that the first and the last scored epoch stand for, as in 3-6. Default: 6 + epoch / 2.",
            rich_help_panel=o.PEOPLE,
        ),
    ] = None,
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
    from bench.api.progress import say
    from bench.api.spec import Epochs
    from bench.encoding.options import EncodingOptions, layers_of
    from bench.engine.plan import Plan, ProtocolOptions
    from bench.engine.registry import registry
    from bench.engine.tasks import find_tasks
    from bench.executors.series import follow_series
    from bench.report.course import Course
    from bench.report.curves import Ages
    from bench.report.outcomes import print_failures
    from bench.report.plotting import print_style
    from bench.report.trajectory import Shown, write_trajectory
    from bench.store.names import slug

    plan = Plan(
        people=o.people(human, reference, column, keep, ignore),
        setup=EncodingOptions(
            layers=layers_of([layer, None] if layer == "all" else layer),
            pool=pool,
            size=size,
            precision=precision,
            distance=distance,
            device=device,
        ),
        protocol=ProtocolOptions(
            seed=seed, quick=quick, budget=budget, stimuli=stimuli, options=o.one_value_each(option, "--option")
        ),
        out=results,
        named=frozenset(map(registry().task_name, task)),
    )
    tasks, chosen = find_tasks(task, plan.people), Epochs.parse(at) if at else None
    years = Ages.parse(ages) if ages else Ages()
    print_style(width, [])  # A wrong width is refused before anything is scored.
    followed = follow_series(plan, spec, tasks, workers=jobs)
    print_failures(followed.failures)
    if followed.results:
        folder = out or Path("trajectory") / slug(followed.name)
        course = Course(followed.name, followed.results, followed.notes)
        shown = Shown(
            human=followed.human,
            ages=years,
            at=chosen,
            known=followed.stored,
            print_format=print_format,
            millimetres=width,
        )
        write_trajectory(course, tasks, folder, shown)
        say(f"Wrote {folder / 'README.md'}, with its figures and curves.csv.")
    raise typer.Exit(int(bool(followed.failures)))
