"""This is the command `bench train ARCH --data DIR --out RUN`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from bench.api.errors import UsageError
from bench.api.model import IMAGENET_MEAN, IMAGENET_STD
from bench.api.progress import say
from bench.api.spec import Epochs
from bench_checkpoints.manifest import Manifest, Recipe
from bench_timm.names import catalogue

app = typer.Typer(add_completion=False)
DEFAULT = Recipe()


@app.command()
def train(
    arch: Annotated[str, typer.Argument(help="A timm architecture.")],
    *,
    data: Annotated[Path, typer.Option(help="An ImageFolder with train/ and val/.")],
    out: Annotated[Path, typer.Option(help="The run's folder. Repeat the command to resume it.")],
    name: Annotated[str | None, typer.Option(help="Its name on the board. Default: ARCH-<data folder>.")] = None,
    recipe_name: Annotated[
        str | None, typer.Option("--recipe", metavar="NAME", help="One name for all runs that differ only in --seed.")
    ] = None,
    size: Annotated[int, typer.Option(min=16, max=2048, help="Pixels a side.")] = 224,
    epochs: Annotated[int, typer.Option(min=1)] = DEFAULT.epochs,
    batch: Annotated[int, typer.Option(min=2, help="Photos a step, over all processes.")] = DEFAULT.batch,
    lr: Annotated[float, typer.Option(min=0, help="The first learning rate.")] = DEFAULT.lr,
    lr_step: Annotated[
        int, typer.Option(min=1, help="Divide the rate by ten after this many epochs.")
    ] = DEFAULT.lr_step,
    warmup: Annotated[int, typer.Option(min=0, help="Raise the rate from 0 over this many epochs.")] = DEFAULT.warmup,
    zero_init: Annotated[bool, typer.Option("--zero-init", help="Start a ResNet's residual branches at 0.")] = False,
    save: Annotated[str, typer.Option(help="Epochs to keep, such as 1-10,15,45. 0 and the last always are.")] = "all",
    precision: Annotated[str, typer.Option(help="float32, or bfloat16 for mixed precision.")] = DEFAULT.precision,
    seed: Annotated[int, typer.Option(min=0)] = DEFAULT.seed,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")] = "auto",
    workers: Annotated[int | None, typer.Option(min=0, help="Loader processes. Default: 0 on a CPU, up to 8.")] = None,
) -> None:
    """Train a checkpoint series. The defaults are the 90-epoch ImageNet recipe."""
    if precision not in ("float32", "bfloat16"):
        raise UsageError("--precision is float32 or bfloat16.")
    name = name or f"{arch}-{data.resolve().name}"
    if name.strip().lower() in catalogue():
        raise UsageError(f"--name {name} is a public model's name. Add what it was trained on.")
    recipe = Recipe(
        epochs=epochs,
        batch=batch,
        lr=lr,
        lr_step=lr_step,
        warmup=warmup,
        zero_init=zero_init,
        precision=precision,
        seed=seed,
    )
    manifest = Manifest(
        architecture=arch,
        name=name,
        size=size,
        mean=IMAGENET_MEAN,
        std=IMAGENET_STD,
        first_epoch=1,
        recipe=recipe,
        recipe_name=recipe_name,
    )
    kept = Epochs.parse(save)

    from bench_checkpoints.training.loop import Training

    unlearnt = Training(manifest, data=data, out=out, save=kept, device=device, workers=workers).run()
    if os.environ.get("RANK", "0") != "0":
        return
    if unlearnt:
        say(f"The net has not learnt: {unlearnt}. Train again, with a lower --lr, a --warmup or more --epochs.", "red")
    else:
        say(f"Score it with: bench trajectory {shlex.quote(f'{out.absolute()}@all')} --task all")
