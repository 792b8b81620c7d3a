"""These options are shared by several commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bench.api.errors import UsageError
from bench.humans.options import PeopleOptions

TASK, PEOPLE, MODEL, SPEED, SLURM = "The task", "Your people", "The model", "Speed", "Slurm"

TaskName = Annotated[str, Argument(metavar="TASK", help="A task's name, or its folder.")]
Spec = Annotated[str, Argument(metavar="SPEC", help="A model, as --model takes it.")]
Tasks = Annotated[list[str], Option("--task", "-t", metavar="NAME", help="A task, a folder, or all. May be repeated.")]
Quick = Annotated[bool, Option("--quick", help="A small fixed subset of the stimuli.", rich_help_panel=TASK)]
Budget = Annotated[
    int | None, Option(min=1, metavar="N", help="A balanced short form of N trials a task.", rich_help_panel=TASK)
]
StoredBudget = Annotated[
    int | None, Option(min=1, metavar="N", help="Use the results at this budget. Default: the largest that all have.")
]
Width = Annotated[
    float, Option(metavar="MM", help="A printed figure's width. One column is about 89, and two are 183.")
]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
OwnResults = Annotated[Path | None, Option("--results", metavar="DIR", help="Your results. Default: results.")]
Seed = Annotated[int, Option(min=0, help="The task's seed. A model's own is SPEC#seed=N.", rich_help_panel=TASK)]
OwnStimuli = Annotated[Path | None, Option("--stimuli", metavar="DIR", help="Your own stimuli.", rich_help_panel=TASK)]
Human = Annotated[
    Path | None,
    Option(
        metavar="FILE|DIR",
        help="Your own people: one table, a folder of tables, or participants' files.",
        rich_help_panel=PEOPLE,
    ),
]
Reference = Annotated[
    str | None,
    Option(
        metavar="GROUP",
        help="The group for the headline, of your people or the published ones.",
        rich_help_panel=PEOPLE,
    ),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="OURS=THEIRS", help="Your table's name for a column.", rich_help_panel=PEOPLE),
]
Keep = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Use only the rows of people with this value, or with != all others. May be repeated.",
        rich_help_panel=PEOPLE,
    ),
]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Do not read this column.", rich_help_panel=PEOPLE)]
TheirStimuli = Annotated[
    Path | None, Option("--stimuli", metavar="DIR", help="Your own stimuli, if the participants saw those.")
]
TaskOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="A task's option; see `bench list tasks`.", rich_help_panel=TASK),
]
Layers = Annotated[
    list[str] | None,
    Option("--layer", metavar="NAME", help="An inner layer, all, or default. May be repeated.", rich_help_panel=MODEL),
]
Pool = Annotated[
    str, Option(help="Of an inner layer: its mean, its cls token, or none to keep all.", rich_help_panel=MODEL)
]
Distance = Annotated[str, Option(help="cosine, correlation or euclidean.", rich_help_panel=MODEL)]
Size = Annotated[int | None, Option(metavar="PX", help="The side of the model's input.", rich_help_panel=MODEL)]
Precision = Annotated[str, Option(help="float32, or bfloat16 or float16, which move scores.", rich_help_panel=MODEL)]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.", rich_help_panel=SPEED)]
Batch = Annotated[int | None, Option(help="Images a batch. Default: what suits the device.", rich_help_panel=SPEED)]
Eager = Annotated[bool, Option("--eager", help="Use plain torch, not the fast path.", rich_help_panel=SPEED)]
Jobs = Annotated[int, Option(min=1, help="Spread models over this many processes, and GPUs.", rich_help_panel=SPEED)]


def people(
    human: Path | None,
    reference: str | None,
    column: list[str] | None,
    keep: list[str] | None,
    ignore: list[str] | None,
) -> PeopleOptions:
    columns, values = one_value_each(column, "--column"), value_lists(keep, "--keep")
    return PeopleOptions.of(human, reference=reference, columns=columns, keep=values, ignore=ignore)


def one_value_each(pairs: list[str] | None, flag: str) -> dict[str, str]:
    """Return the KEY=VALUE of an option that may be repeated, as the mapping that Python takes."""
    values = value_lists(pairs, flag)
    if twice := [key for key in values if len(set(values[key])) > 1]:
        raise UsageError(f"{flag} {twice[0]} takes one value, but is given {' and '.join(values[twice[0]])}.")
    return {key: given[0] for key, given in values.items()}


def value_lists(pairs: list[str] | None, flag: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs or []:
        key, sign, value = pair.partition("=")
        if not sign:
            raise UsageError(f"{flag} takes KEY=VALUE, not '{pair}'.")
        values.setdefault(key, []).append(value)
    return values
