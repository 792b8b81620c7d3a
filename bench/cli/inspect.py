"""`bench list` and `bench check` show what is installed."""

from typing import Annotated

import typer

from bench.cli.options import Spec

listing = typer.Typer(no_args_is_help=True, help="List models, tasks, plugins or a model's layers.")


@listing.command()
def models(search: Annotated[str | None, typer.Argument(help="List every name that holds this text.")] = None) -> None:
    """The kinds of model spec, or the names that match a search."""
    from bench.api.model import Model, ModelFamily
    from bench.api.progress import printable
    from bench.engine.registry import registry
    from bench.report.terminal import print_table

    if search is not None:
        matches = [name for name in registry().model_names() if search.lower() in name.lower()]
        print(printable("\n".join(matches) or f"No model's name holds '{search}'."))
        return
    single = [(plugin.name, model.name) for plugin, model in registry().provided(Model)]
    families = [(plugin.name, family.summary) for plugin, family in registry().provided(ModelFamily)]
    print_table(("plugin", "specs"), sorted([*single, *families], key=lambda row: row[0]))
    print("Search the names with `bench list models TEXT`.")


@listing.command()
def tasks() -> None:
    """The tasks, their options, and what their measures mean."""
    from bench.api.progress import printable
    from bench.api.task import Task
    from bench.engine.registry import registry
    from bench.report.terminal import print_table

    for _, task in registry().provided(Task):
        options = "".join(f"; --option {key}={'|'.join(values)}" for key, values in task.options.items())
        print(printable(f"\n{task.name}: {task.title} (version {task.version}{options})"))
        rows = [
            (f"{name} (headline)" if name == task.headline else name, info.meaning)
            for name, info in task.measures.items()
        ]
        print_table(("measure", "meaning"), rows)


@listing.command()
def plugins() -> None:
    """The installed plugins, and why any was skipped."""
    from bench.engine.registry import HOOKS, registry
    from bench.report.terminal import print_table

    for plugin in registry().plugins:
        for hook in HOOKS:
            plugin.items(hook)
    rows = [(p.name, p.origin, f"skipped: {p.error}" if p.error else "loaded") for p in registry().plugins]
    print_table(("plugin", "package", "state"), rows)


@listing.command()
def layers(spec: Spec) -> None:
    """A model's stages or blocks, which --layer all reads. --layer takes any finer submodule too."""
    from bench.api.progress import printable
    from bench.encoding.loading import layer_names
    from bench.engine.registry import registry

    names = layer_names(registry().models(spec)[0], registry().adopt)
    print(printable("\n".join(names)) or "This model has no inner layers.")


def check(spec: Spec) -> None:
    """Test a model plugin in seconds, and say how to mend what is wrong."""
    from bench.api.progress import printable
    from bench.cli.check_answers import check_answers
    from bench.encoding.check import check_model
    from bench.engine.registry import registry

    model = registry().models(spec)[-1]
    findings = list(check_model(model, registry().adopt) if model.has_embeddings else check_answers(model))
    print(printable(model.name))
    for finding in findings:
        message = f": {finding.message}" if finding.message else ""
        print(printable(f"  {'ok  ' if finding.passed else 'FAIL'} {finding.check}{message}"))
    raise typer.Exit(int(not all(finding.passed for finding in findings)))
