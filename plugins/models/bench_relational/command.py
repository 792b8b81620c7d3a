"""`bench train NET` has an option for each of the net's hyperparameters."""

from dataclasses import fields
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer
from tabulate import tabulate

from bench.api.progress import say
from bench_relational.family import trained
from bench_relational.hyperparameters import Hyperparameters


def command(defaults: Hyperparameters) -> typer.Typer:
    def train(name: str, **values: Any) -> None:
        hyper = defaults.changed(values)
        net = trained(hyper)
        say(tabulate([check.row() for check in net.history], headers="keys", floatfmt=".3f"))
        say("Score it by giving this spec to `bench run --model`:")
        print(hyper.spec())

    parameters = [Parameter("name", Parameter.KEYWORD_ONLY, annotation=Annotated[str, typer.Argument(hidden=True)])]
    for setting in fields(defaults):
        option = Annotated[type(setting.default), typer.Option(help=setting.metadata["meaning"])]  # type: ignore
        parameters.append(Parameter(setting.name, Parameter.KEYWORD_ONLY, default=setting.default, annotation=option))
    train.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    train.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = typer.Typer(add_completion=False)
    app.command(help=f"Train {defaults.net}: {defaults.summary}. Repeat the command to resume it.")(train)
    return app
