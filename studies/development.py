"""A study of development: train nets on a folder of photos, score their checkpoints, and draw what the page shows.

`train` and `score` use the public commands only, and go on where they stopped.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

import bench
from bench.api import plots
from bench.report.curves import Curve, curves_of, power_law, validation_curve
from bench.report.pictures import png
from bench_gt.concepts import CLASSES
from bench_numerosity.design import SETS

app = typer.Typer(help=__doc__, add_completion=False)

ROOT = Path(__file__).parents[1]
TABLES, IMAGES = ROOT / "studies" / "results" / "development", ROOT / "docs" / "images"
MAIN = "resnet50-imagenette"
SMALL = "resnet18 --epochs=11 --lr-step=8 --warmup=1 --batch=128 --lr=0.03"
RECIPES = {
    MAIN: "resnet50 --epochs=22 --lr-step=11 --warmup=2 --batch=64 --lr=0.05 --zero-init",
    **{f"resnet18-imagenette-seed{seed}": f"{SMALL} --seed={seed}" for seed in range(3)},
}
KEPT = {name: "0-2,4,8,11,15,22" if name == MAIN else "0-2,4,11" for name in RECIPES}
FOLLOWED = {
    "gt": ("accuracy", "accuracy_by_class"),
    "numerosity": (
        *("distance_r", "size_r", "ratio_r2", "line_order_r", "line_log_r2", "line_linear_r2"),
        *("distance_r_by_set", "size_r_by_set", "ratio_r2_by_set"),
    ),
    "dmts": ("accuracy", "margin_r", "choice_time_r"),
    "oddball": ("accuracy", "condition_r", "shared_r_by_group"),
}
Runs = Annotated[Path, typer.Option(help="The folder that holds a folder of checkpoints for each net.")]
Results = Annotated[Path, typer.Option(help="Where the checkpoints' results are kept.")]


def command(*arguments: str) -> None:
    if status := subprocess.run([sys.executable, "-m", "bench", *arguments], check=False).returncode:
        raise typer.Exit(status)


@app.command()
def train(
    data: Annotated[Path, typer.Option(help="Imagenette, as train/ and val/.")], runs: Runs = Path("runs")
) -> None:
    """Train the ResNet-50 and three seeds of a ResNet-18, at 64 px."""
    for name, recipe in RECIPES.items():
        options = ["--size=64", f"--save={KEPT[name]}", f"--name={name}", f"--data={data}", f"--out={runs / name}"]
        command("train", *recipe.split(), *options)


@app.command()
def score(runs: Runs = Path("runs"), results: Results = Path("results"), tables: Path = TABLES) -> None:
    """Score the kept epochs of each net on the four tasks at every layer, and keep its log and its recipe."""
    for name, epochs in KEPT.items():
        spec = f"{(runs / name).absolute()}@ep{epochs}"
        tasks = [f"--task={task}" for task in FOLLOWED]
        command("run", f"--model={spec}", *tasks, "--layer=all", "--layer=default", f"--out={results}")
        (tables / name).mkdir(parents=True, exist_ok=True)
        for file in ("log.csv", "run.json"):
            shutil.copyfile(runs / name / file, tables / name / file)


def followed(results: list[bench.Result]) -> Iterator[Curve]:
    """One series' curves."""
    yield from filter(None, [validation_curve(results)])
    for task, names in FOLLOWED.items():
        yield from curves_of([result for result in results if result.task == task], names)


Panel = tuple[str, str, str, str]
"""A title, and a curve's task, measure and part."""
GROUPS = ("baboons", "preschoolers", "first_graders", "adults")
FIGURES: dict[str, list[Panel]] = {
    "learning": [
        ("validation accuracy", "training", "validation_accuracy", ""),
        ("gt: accuracy", "gt", "accuracy", ""),
    ],
    "classes": [(name, "gt", "accuracy_by_class", name) for name in CLASSES],
    "effects": [
        ("distance effect (negative is human-like)", "numerosity", "distance_r", ""),
        ("ratio effect", "numerosity", "ratio_r2", ""),
    ],
    "sizes": [(one.name, "numerosity", "size_r_by_set", one.name) for one in SETS],
    "sets": [(one.name, "numerosity", "ratio_r2_by_set", one.name) for one in SETS],
    "line": [
        ("order of the number line", "numerosity", "line_order_r", ""),
        ("number_sense", "numerosity", "number_sense", ""),
    ],
    "groups": [(f"r with {group.replace('_', ' ')}", "oddball", "shared_r_by_group", group) for group in GROUPS],
}


def figure(panels: list[Panel], curves: dict[str, list[Curve]]) -> Any:
    """The ResNet-50 with its intervals, and a thin line for each seed of the ResNet-18."""
    columns = 3 if len(panels) == 6 else min(4, len(panels))
    rows, alike = -(-len(panels) // columns), len({panel[2] for panel in panels}) == 1
    drawn, axes = plots.new_figure(rows, columns, (9, 2.1 * rows + 0.8), sharey=alike)
    for ax, (title, *which) in zip(axes, panels, strict=False):
        for name, own in curves.items():
            (curve,) = (each for each in own if [each.task, each.measure, each.part] == which)
            value, low, high = plots.series(curve.points)
            if name == MAIN:
                ax.plot(curve.epochs, value, "o-", color=plots.COLOURS[0], markersize=3.5, label="ResNet-50", zorder=3)
                ax.fill_between(curve.epochs, low, high, color=plots.COLOURS[0], alpha=0.16, linewidth=0)
            else:
                ax.plot(curve.epochs, value, color=plots.COLOURS[1], linewidth=0.9, label="ResNet-18, one line a seed")
        if curve.chance is not None:
            ax.axhline(curve.chance, color=plots.REFERENCE, linestyle=":", label="chance")
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set_xticks(ticks := (0, 1, 2, 4, 11, 22), map(str, ticks))
        ax.set_xticks([], minor=True)
        ax.set_xlim(-0.25, 25)
        ax.set_title(title, fontsize=9.5)
        ax.set_xlabel("epoch", fontsize=8.5)
    for ax in axes[len(panels) :]:
        ax.set_visible(False)
    plots.legend(drawn)
    return drawn


@app.command()
def report(results: Results = Path("results"), tables: Path = TABLES, images: Path = IMAGES) -> None:
    """From the results, write every curve, its power law, and the page's figures."""
    stored = [result for result in bench.load_results(results) if result.setup.layer is None]
    series = {name: [result for result in stored if result.subject.series == name] for name in RECIPES}
    curves = {name: list(followed(own)) for name, own in series.items() if own}
    points, fits = [], []
    for name, own in curves.items():
        for curve in own:
            which = {"series": name, "task": curve.task, "measure": curve.measure, "part": curve.part}
            fits.append(which | vars(power_law(curve)))
            points += [
                which | {"epoch": epoch, "value": m.value, "low": m.low, "high": m.high}
                for epoch, m in zip(curve.epochs, curve.points, strict=True)
            ]
    for folder in (tables, images):
        folder.mkdir(parents=True, exist_ok=True)
    for name, rows in (("curves", points), ("fits", fits)):
        pd.DataFrame(rows).to_csv(tables / f"{name}.csv", index=False, float_format="%.4g", lineterminator="\n")
    for name, panels in FIGURES.items():
        (images / f"development-{name}.png").write_bytes(png(figure(panels, curves)))


if __name__ == "__main__":
    app()
