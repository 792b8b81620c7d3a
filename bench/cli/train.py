"""`bench train NAME ...`, which hands over to the plugin that trains NAME."""

import typer

from bench.api.errors import UsageError
from bench.cli.once import refuse_repeats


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
