"""This is the entry point, which gathers the commands and prints any error as one clear line."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from bench.api.errors import UsageError, explain
from bench.cli import cache, export, inspect, score, stored


def refuse_repeats(command: Any, context: Any, arguments: list[str]) -> None:
    """Refuse two values for an option that takes one, since only the last would count."""
    given = command.make_parser(context).parse_args(list(arguments))[2]
    for option in given:
        if given.count(option) > 1 and not (option.multiple or option.is_flag or option.count):
            raise UsageError(f"{option.opts[0]} takes one value, but is given {given.count(option)} times.")


class Once(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    score.run,
    stored.rescore,
    stored.compare,
    stored.plot,
    stored.trials,
    stored.leaderboard,
    stored.verify,
):
    app.command(cls=Once)(command)
for other in (score.trajectory, inspect.check, export.stimuli, export.experiment, export.participants):
    app.command(cls=Once)(other)
app.add_typer(inspect.listing, name="list")
app.add_typer(cache.app, name="cache")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)
def train(context: typer.Context) -> None:
    """Train a checkpoint series or a relational net. See `bench train NAME --help`."""
    from bench.api.hooks import Trainer
    from bench.engine.registry import registry

    if not context.args or context.args[0].startswith("-"):
        offers = "".join(f"\n  - {trainer.summary}" for _, trainer in registry().provided(Trainer))
        usage = f"Usage: bench train NAME [OPTIONS]\n\nNAME is one of:{offers}\n\nSee `bench train NAME --help`."
        if context.args != ["--help"]:
            raise UsageError(f"The name comes first.\n{usage}")
        print(usage)
        return
    command = typer.main.get_command(registry().trainer(context.args[0]).command())
    refuse_repeats(command, typer.Context(command, resilient_parsing=True), context.args)
    command(context.args, prog_name="bench train")


@app.callback(invoke_without_command=True)
def root(
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks, as BENCH_DEBUG=1 does.")] = False,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """How human-like is a vision model's sense of geometry and number?

    Start with: bench run --model resnet50.tv_in1k --task all
    """
    if debug:
        os.environ["BENCH_DEBUG"] = "1"
    if show_version:
        print(version("mathsense-bench"))


def main() -> None:
    # Importing torch makes millions of lasting objects. Searching them for cycles, then and at exit, costs seconds.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Leave through the `finally` blocks, which remove half-written files and stop workers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        # Output that is redirected on Windows has the system's code page, which may lack a dash.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="bench")
    except Exception as error:
        if os.environ.get("BENCH_DEBUG"):
            raise
        from bench.api.progress import say

        say(f"error: {explain(error)}", "red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
