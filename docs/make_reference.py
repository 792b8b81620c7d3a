"""Write the reference from the commands' help and the docstrings. With --check, fail if it is out of date."""

import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import griffe
import typer.main

import bench
from bench.api import result as records
from bench.api.compliance import MEASURES
from bench.cli.main import app
from bench.engine.registry import registry
from bench.folder.manifest import Manifest
from bench.report.board.csv_columns import COLUMNS, ON_THE_BOARD

FOLDER = Path(__file__).parent / "reference"
SOURCE = griffe.load("bench", search_paths=[FOLDER.parents[1]], allow_inspection=False)
MADE = "This page is made by `docs/make_reference.py`, from {}."
TASKS = ("gt", "numerosity", "dmts", "oddball", "triangles", "comparison")
TRAINERS = ("resnet50", "relnet-dmts", "lstm-dmts", "relnet-geometric", "relnet-simclr")
PYTHON = {
    "Functions": "run rescore compare plot trials participants load_results resolve embed",
    "Results": "Results PairingsFailed Measure Slurm BenchError UsageError",
    "Adding a model": "Model Network Encoder Subject Decision ModelFamily Spec Trainer",
    "Adding a task": "Task ChoiceTask RatingsTask Settings Stimuli Trials Responses Score MeasureInfo StoredResult "
    "AgeCurve HumanData TableKind Suite",
}
STARS = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}
TOOLS = ("api.abilities", "api.stats", "api.plots")
RESULT = "Result SubjectInfo Setup Protocol TaskInfo Provenance People GroupRecord Without Attachment"


def table(header: tuple[str, str], rows: dict[str, str]) -> str:
    lines = [header, ("---", "---"), *((name, " ".join(text.split())) for name, text in rows.items())]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def command(name: str, found: Any) -> Iterator[str]:
    """Yield a command's help and a table of its options, and then those of its subcommands."""
    yield f"## `{name}`\n\n{found.help or ''}"
    rows = {}
    for option in found.params:
        if not getattr(option, "hidden", False):
            is_argument = not option.opts[0].startswith("-")
            label = (
                (option.metavar or option.name.upper())
                if is_argument
                else " / ".join(option.opts[:1] + option.secondary_opts)
            )
            value = f" {option.metavar}" if option.metavar and not is_argument else ""
            has_default = option.default not in (None, False, True) or type(option.default) is int
            default = f" Default: {option.default}." if has_default else ""
            rows[f"`{label}{value}`"] = f"{option.help or ''}{default}"
    if rows:
        yield table(("option", "meaning"), rows)
    for inner, subcommand in getattr(found, "commands", {}).items():
        yield from command(f"{name} {inner}", subcommand)


def commands() -> Iterator[str]:
    yield "# Commands\n\n" + MADE.format("what `--help` prints")
    yield from command("bench", typer.main.get_command(app))
    for name in TRAINERS:
        yield from command(f"bench train {name}", typer.main.get_command(registry().trainer(name).command()))


def said(member: Any) -> str:
    return str(member.docstring.value) if member.docstring else ""


def call(function: Any) -> str:
    """Return how a function is called, with its defaults and without its types."""
    parts: list[str] = []
    for one in function.parameters:
        if one.kind is griffe.ParameterKind.keyword_only and not any(part.startswith("*") for part in parts):
            parts.append("*")
        if one.kind in STARS:
            parts.append(STARS[one.kind] + one.name)
        elif one.name not in ("self", "cls"):
            parts.append(one.name if one.default is None else f"{one.name}={one.default}")
    return f"{function.name}({', '.join(parts)})"


def described(thing: Any, only: Collection[str] | None = None) -> Iterator[str]:
    """Yield a function's call and docstring, or a class's docstring and a table of its public members."""
    yield f"### `{thing.name}`"
    if thing.is_function:
        yield f"```text\n{call(thing)}\n```"
    yield said(thing)
    members = [one for name, one in thing.members.items() if not name.startswith("_") and not one.is_alias]
    members = [one for one in members if only is None or one.name in only]
    rows = {f"`{call(one) if one.is_function else one.name}`": said(one) for one in members if thing.is_class}
    if explained := {name: text for name, text in rows.items() if text}:
        yield table(("member", "meaning"), explained)
    if others := [name for name in rows if name not in explained]:
        yield f"It {'also ' * bool(explained)}has {', '.join(others)}."


def python() -> Iterator[str]:
    yield (
        "# Python\n\n"
        + MADE.format("the docstrings")
        + " The functions' keywords are [the commands' options](commands.md)."
    )
    for title, names in PYTHON.items():
        yield f"## {title}"
        for name in names.split():
            yield from described(SOURCE[getattr(bench, name).__module__.removeprefix("bench.")][name])
    for path in TOOLS:
        yield f"## `bench.{path}`\n\n{said(SOURCE[path])}"
        for name, member in SOURCE[path].members.items():
            if not (name.startswith("_") or member.is_alias or member.is_attribute):
                yield from described(member)


def scores() -> Iterator[str]:
    yield "# The table of scores\n\n" + MADE.format("the tasks' own descriptions")
    yield "## Columns\n\n" + table(("columns", "content"), COLUMNS)
    yield "The board's `measures.csv` has these too:\n\n" + table(("columns", "content"), ON_THE_BOARD)
    for task in map(registry().task, TASKS):
        rows = {
            f"`{name}`" + " (headline)" * (name == task.headline): one.meaning for name, one in task.measures.items()
        }
        yield f"## `{task.name}`\n\n{table(('measure', 'meaning'), rows)}"
    checks = {f"`{name}`": one.meaning for name, one in MEASURES.items()}
    yield "## Checks on a model that gives its own answers\n\n" + table(("measure", "meaning"), checks)


def results() -> Iterator[str]:
    yield (
        "# Result files\n\n"
        + MADE.format("the docstrings")
        + " A file that was edited fails its `checksum`, and is not used."
    )
    yield "## The JSON file"
    for name in RESULT.split():
        yield from described(SOURCE["api.result"][name], only=getattr(records, name).model_fields)
    yield "## The responses beside it\n\n" + said(SOURCE["api.responses"]["Responses"])
    yield (
        "That is the layout of a choice task, and other tasks have columns of their own. A file of single trials also "
        "has `option_1`, ... (rows of the pool, from 0), and `score_1`, ... if there are scores."
    )


def task_toml() -> Iterator[str]:
    yield "# `task.toml`\n\n" + MADE.format("the docstrings") + " [The guide](../task-from-a-folder.md) has an example."
    manifest = SOURCE["folder.manifest"]["Manifest"]
    yield table(("key", "meaning"), {f"`{name}`": said(manifest[name]) for name in Manifest.model_fields})


def pages() -> dict[str, str]:
    made = {"commands": commands, "python": python, "scores": scores, "results": results, "task-toml": task_toml}
    return {f"{name}.md": "\n\n".join(filter(None, map(str.strip, blocks()))) + "\n" for name, blocks in made.items()}


if __name__ == "__main__":
    for file, text in pages().items():
        if "--check" not in sys.argv:
            (FOLDER / file).write_text(text, encoding="utf-8", newline="\n")
        elif (FOLDER / file).read_text(encoding="utf-8") != text:
            sys.exit(f"{FOLDER / file} is out of date. Run `python docs/make_reference.py`.")
