"""`bench cache info|clear`."""

from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, help="Show or clear the cache.")


@app.command()
def info() -> None:
    """Show where the cache is and what it holds."""
    from bench.api.files import cache_dir
    from bench.report.terminal import print_table
    from bench.store.usage import SECTIONS, section_size

    sizes = {name: section_size(name) for name in SECTIONS}
    rows = [(name, str(files), f"{size / 1e6:,.1f} MB", SECTIONS[name]) for name, (files, size) in sizes.items()]
    print(cache_dir())
    print_table(("section", "files", "size", "holds"), rows)


@app.command()
def clear(
    sections: Annotated[list[str] | None, typer.Argument(help="Default: what is quick to make again.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Weights, trained nets and paid replies too.")] = False,
) -> None:
    """Empty the cache. Results are never touched."""
    from bench.store import usage

    chosen = list(usage.SECTIONS) if everything else sections or list(usage.CHEAP)
    print(f"Freed {usage.clear(chosen) / 1e6:,.1f} MB: {', '.join(chosen)}.")
