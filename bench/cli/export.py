"""These commands write a task's stimuli, its experiment, and what the participants answered."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import bench
from bench.cli import options as o


def stimuli(
    task: o.TaskName,
    *,
    out: Annotated[Path, Option(metavar="DIR", help="Where the files go.")],
    quick: o.Quick = False,
    seed: o.Seed = 0,
    option: o.TaskOptions = None,
) -> None:
    """Write a task's stimuli as PNGs, with manifest.csv and contact sheets."""
    from bench.api.progress import say
    from bench.engine.materials import prepare
    from bench.engine.plan import ProtocolOptions
    from bench.engine.tasks import find_task
    from bench.report.sheets import write_stimuli

    asked = ProtocolOptions(seed=seed, quick=quick, options=o.one_value_each(option, "--option"))
    asked.check([chosen := find_task(task)])
    pool = prepare(chosen, asked).stimuli
    write_stimuli(pool, chosen.sheet_by, out)
    say(f"Wrote {len(pool):,} images, manifest.csv and sheets/ to {out}.")


def experiment(
    task: o.TaskName,
    *,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to open or to host.")],
    budget: Annotated[
        int | None, Option(min=1, metavar="N", help="The trials that the participants share. Default: a chat model's.")
    ] = None,
    only: Annotated[
        Path | None,
        Option(metavar="FILE", help="Just the trials in this table's column trial, as `bench trials` numbers them."),
    ] = None,
    each: Annotated[
        int | None, Option(min=1, metavar="N", help="About how many each one gets. Default: ten minutes' worth.")
    ] = None,
    quick: o.Quick = False,
    seed: o.Seed = 0,
    stimuli: o.OwnStimuli = None,
    option: o.TaskOptions = None,
    jspsych: Annotated[
        Path | None, Option(metavar="FILE", help="A local copy of jsPsych's npm package, as BENCH_JSPSYCH names one.")
    ] = None,
) -> None:
    """Write a task as a web page for people, from the same trials and pixels that models get."""
    from bench.engine.chosen_trials import only_those_in
    from bench.engine.materials import prepare
    from bench.engine.plan import ProtocolOptions
    from bench.engine.tasks import find_task
    from bench.experiment.export import export

    if not isinstance(chosen := find_task(task), bench.ChoiceTask):
        raise bench.UsageError(f"{task} measures embeddings, and has no trials that a person could answer.")
    options = o.one_value_each(option, "--option")
    asked = ProtocolOptions(seed=seed, quick=quick, budget=budget, stimuli=stimuli, options=options)
    asked.check([chosen])
    if only and budget:
        raise bench.UsageError("--only and --budget both choose the trials. Give one of them.")
    materials = prepare(chosen, asked)
    export(only_those_in(only, materials) if only else materials, out, each=each, jspsych=jspsych)


def participants(
    task: o.TaskName,
    files: Annotated[Path, Argument(metavar="DIR", help="The participants' files, or JATOS's export.")],
    *,
    stimuli: o.TheirStimuli = None,
    keep: o.Keep = None,
) -> None:
    """Print one CSV of the participants who count, with each trial's conditions and right answer."""
    from bench.api.tables import to_csv

    table = bench.participants(task, files, stimuli=stimuli, keep=o.value_lists(keep, "--keep"))
    sys.stdout.buffer.write(to_csv(table).encode())
