"""`bench cache` shows what the cache holds, and clears it."""

import shutil
from typing import Annotated

import typer

from bench.api.errors import UsageError, nearest
from bench.api.files import cache_dir

app = typer.Typer(no_args_is_help=True, help="Show or clear the cache.")
SECTIONS = {
    "embeddings": "each model's vectors",
    "stimuli": "drawn stimuli",
    "figures": "the board's figures",
    "models": "what is known about each model without loading it",
    "downloads": "downloaded weights",
    "trained": "networks trained on first use",
    "replies": "chat models' replies, which were paid for",
}
CHEAP = ("embeddings", "stimuli", "figures", "models")


@app.command()
def info() -> None:
    """Show where the cache is and what it holds."""
    from bench.report.terminal import print_table

    sizes = {section: _file_sizes(section) for section in SECTIONS}
    rows = [(name, str(len(files)), f"{sum(files) / 1e6:,.1f} MB", SECTIONS[name]) for name, files in sizes.items()]
    print(cache_dir())
    print_table(("section", "files", "size", "holds"), rows)


@app.command()
def clear(
    sections: Annotated[list[str] | None, typer.Argument(help="Default: what is quick to make again.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Weights, trained nets and paid replies too.")] = False,
) -> None:
    """Empty the cache. Results are never touched."""
    chosen, freed = SECTIONS if everything else sections or CHEAP, 0
    if unknown := [section for section in chosen if section not in SECTIONS]:
        raise UsageError(f"The cache has no section '{unknown[0]}'.{nearest(unknown[0], SECTIONS)}")
    for section in chosen:
        if cache_dir(section).is_dir():
            freed += sum(_file_sizes(section))
            shutil.rmtree(cache_dir(section))
    print(f"Freed {freed / 1e6:,.1f} MB: {', '.join(chosen)}.")


def _file_sizes(section: str) -> list[int]:
    return [path.stat().st_size for path in cache_dir(section).rglob("*") if path.is_file()]
