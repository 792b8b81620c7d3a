"""These commands read stored results, and load no model."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import bench
from bench.cli import options as o
from bench.cli.outcomes import outcomes_kept


def rescore(
    task: Annotated[str, Option("--task", "-t", metavar="NAME", help="The task.")],
    *,
    human: o.Human = None,
    reference: o.Reference = None,
    column: o.Columns = None,
    keep: o.Keep = None,
    ignore: o.Ignore = None,
    stimuli: o.TheirStimuli = None,
    results: o.OwnResults = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where new results go. Default: with yours.")] = None,
    published: Annotated[bool, Option(help="Measure the published results too.")] = True,
    published_layers: Annotated[
        bool, Option("--published-layers", help="Measure their inner layers and styles too, which is slow.")
    ] = False,
    json: o.Json = False,
) -> None:
    """Measure stored responses again: against other people, or under a newer version of the task."""
    from bench.report.outcomes import report

    out = out or results or Path("results")
    with outcomes_kept() as outcomes:
        outcomes += bench.rescore(
            task,
            human=human,
            reference=reference,
            columns=o.one_value_each(column, "--column"),
            keep=o.value_lists(keep, "--keep"),
            ignore=ignore,
            results=results,
            out=out,
            published=published,
            stimuli=stimuli,
            published_layers=published_layers,
        )
    raise typer.Exit(report(outcomes, out, as_json=json, brief=True))


def compare(
    first: Annotated[str, Argument(metavar="MODEL", help="A model or a recipe, as the board names it.")],
    second: Annotated[str, Argument(metavar="MODEL", help="The model or recipe to subtract.")],
    *,
    task: Annotated[list[str] | None, Option("--task", "-t", metavar="NAME", help="Default: all, and overall.")] = None,
    layer: Annotated[str | None, Option(metavar="best", help="Take each at its best layer on each task.")] = None,
    results: o.OwnResults = None,
    budget: o.StoredBudget = None,
    human: o.Human = None,
    reference: o.Reference = None,
    column: o.Columns = None,
    keep: o.Keep = None,
    ignore: o.Ignore = None,
    json: o.Json = False,
) -> None:
    """The paired difference between two models' headlines, with its interval."""
    from bench.report.terminal import print_comparisons

    comparisons = bench.compare(
        first,
        second,
        task or "all",
        results=results,
        budget=budget,
        layer=layer,
        human=human,
        reference=reference,
        columns=o.one_value_each(column, "--column"),
        keep=o.value_lists(keep, "--keep"),
        ignore=ignore,
    )
    print_comparisons(comparisons, as_json=json)


def plot(
    model: Annotated[list[str], Option("--model", "-m", metavar="NAME", help="A model or a recipe. May be repeated.")],
    *,
    task: o.Tasks,
    out: Annotated[Path, Option(metavar="FILE", help="A .pdf, .svg or .png. Further figures go to FILE-2 and so on.")],
    depth: Annotated[bool, Option("--depth", help="Only the headlines over the layers.")] = False,
    mistakes: Annotated[bool, Option("--mistakes", help="The trials on which it falls furthest below people.")] = False,
    figure: Annotated[int | None, Option(min=1, metavar="N", help="Only the Nth figure.")] = None,
    width: o.Width = 89,
    heading: Annotated[bool, Option(help="Write any heading on the figure, and not only in its caption.")] = True,
    results: o.OwnResults = None,
    budget: o.StoredBudget = None,
    human: o.Human = None,
    reference: o.Reference = None,
    column: o.Columns = None,
    keep: o.Keep = None,
    ignore: o.Ignore = None,
) -> None:
    """Figures for a paper, from stored results: the depth curves, and each task's own."""

    bench.plot(
        model,
        task,
        out=out,
        depth=depth,
        mistakes=mistakes,
        figure=figure,
        width=width,
        heading=heading,
        results=results,
        budget=budget,
        human=human,
        reference=reference,
        columns=o.one_value_each(column, "--column"),
        keep=o.value_lists(keep, "--keep"),
        ignore=ignore,
    )


def trials(
    task: Annotated[str, Option("--task", "-t", metavar="NAME", help="A task or a folder.")],
    *,
    model: Annotated[
        list[str], Option("--model", "-m", metavar="NAME", help="A model, a recipe, or all. May be repeated.")
    ],
    layer: o.Layers = None,
    results: o.OwnResults = None,
    budget: o.StoredBudget = None,
    stimuli: o.OwnStimuli = None,
    human: o.Human = None,
    reference: o.Reference = None,
    column: o.Columns = None,
    keep: o.Keep = None,
    ignore: o.Ignore = None,
) -> None:
    """Print one CSV with a row for each model and trial, from your results and the published ones."""
    from bench.api.tables import to_csv
    from bench.python_api.stored import trials_by_result

    people = o.people(human, reference, column, keep, ignore)
    parts = trials_by_result(task, model, layer=layer, results=results, budget=budget, stimuli=stimuli, people=people)
    for place, part in enumerate(parts):
        sys.stdout.buffer.write(to_csv(part, header=place == 0).encode())


def leaderboard(
    results: o.OwnResults = None,
    *,
    out: Annotated[Path, Option(metavar="DIR", help="The board's folder.")] = Path("leaderboard"),
    published: Annotated[bool, Option(help="Show the published results beside yours.")] = True,
    check: Annotated[bool, Option("--check", help="Write nothing; fail if the pages are out of date.")] = False,
) -> None:
    """Write the board: Markdown, a web page, CSV and LaTeX."""
    from bench.api.progress import say
    from bench.api.task import Task
    from bench.engine.registry import registry
    from bench.report.board.publish import check_board, gather, write_board
    from bench.report.terminal import print_board

    tasks = {task.name: task for _, task in registry().provided(Task)}
    board = gather(registry().result_folders(results, published=published), registry().suite(), tasks)
    if check:
        faults = check_board(board, out)
        say("\n".join(faults) or f"{out} matches its results.")
        raise typer.Exit(int(bool(faults)))
    write_board(board, out)
    print_board(board)
    say(f"Wrote {out / 'README.md'} and {out / 'index.html'}.")


def verify(folder: Annotated[Path, Argument(metavar="DIR", help="A folder of results.")]) -> None:
    """Check that results are default runs, and measure their responses again. Exits with 1 if any is at fault."""
    from bench.api.progress import printable
    from bench.engine.verifying import verify_folder

    report, all_passed = verify_folder(folder)
    print(printable("\n".join(report)))
    raise typer.Exit(int(not all_passed))
