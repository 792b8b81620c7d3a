"""An option that takes one value must not be given two, of which only the last would count."""

from typing import Any

from typer.core import TyperCommand

from bench.api.errors import UsageError


def refuse_repeats(command: Any, context: Any, arguments: list[str]) -> None:
    given = command.make_parser(context).parse_args(list(arguments))[2]
    for option in given:
        if given.count(option) > 1 and not (option.multiple or option.is_flag or option.count):
            raise UsageError(f"{option.opts[0]} takes one value, but is given {given.count(option)} times.")


class Once(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)
