"""`bench experiment` and `bench participants`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bench.api.errors import UsageError
from bench.cli import options as o

TaskName = Annotated[str, Argument(metavar="TASK")]


def experiment(
    task: TaskName,
    *,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to open or to host.")],
    budget: Annotated[
        int | None, Option(min=1, metavar="N", help="The trials that the participants share. Default: a chat model's.")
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
    from bench.api.choice import ChoiceTask
    from bench.engine.materials import prepare
    from bench.engine.plan import Plan
    from bench.engine.registry import registry
    from bench.experiment.export import export

    chosen = registry().task(task)
    if not isinstance(chosen, ChoiceTask):
        raise UsageError(f"{task} measures embeddings, and has no trials that a person could answer.")
    plan = Plan(out=out, seed=seed, quick=quick, budget=budget, stimuli=stimuli, options=o.key_values(option))
    plan.check([chosen])
    export(prepare(chosen, plan), out, each=each, jspsych=jspsych)


def participants(
    task: TaskName,
    files: Annotated[Path, Argument(metavar="DIR", help="The participants' files, or JATOS's export.")],
    *,
    stimuli: o.TheirStimuli = None,
) -> None:
    """Print one CSV of the participants who count, with each trial's conditions and right answer."""
    import sys

    from bench import python_api
    from bench.api.tables import to_csv

    sys.stdout.buffer.write(to_csv(python_api.participants(task, files, stimuli=stimuli)).encode())
