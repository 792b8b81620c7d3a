"""Train nets on a folder of photos, score their checkpoints, and collect what `bench trajectory` makes of them.

`train` and `score` go on where they stopped. `report` and `taught` need neither, since the results are published.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
import typer

from bench.api.files import write_atomic
from bench.api.tables import to_csv
from bench.report.course import Course
from bench.store.results import result_files
from development_taught import taught_changes
from publishing import PUBLISHED, command

app = typer.Typer(help=__doc__, add_completion=False)

ROOT = Path(__file__).parents[1]
TABLES, IMAGES = ROOT / "studies" / "results" / "development", ROOT / "studies" / "images"
LARGE, SMALL = "resnet50-imagenette", "resnet18-imagenette"
RUNS = {
    LARGE: "resnet50 --epochs=22 --lr-step=11 --warmup=2 --batch=64 --lr=0.05 --zero-init",
    **{
        f"{SMALL}-seed{seed}": f"resnet18 --epochs=11 --lr-step=8 --warmup=1 --batch=128 --lr=0.03 --seed={seed}"
        for seed in range(3)
    },
}
KEPT = {name: "0-2,4,8,11,15,22" if name == LARGE else "0-2,4,11" for name in RUNS}
TASKS = ("gt", "numerosity", "dmts", "oddball", "triangles")
FIGURES = {
    LARGE: ["gt-accuracy-by-class"],
    SMALL: ["gt-taught-accuracy-by-class", "numerosity-distance-r-by-set", "numerosity-size-r-by-set"],
}
"""The figures that the page shows, beside those of epoch against depth."""
Runs = Annotated[Path, typer.Option(help="The folder that holds a folder of checkpoints for each net.")]
Results = Annotated[Path, typer.Option(help="Where the checkpoints' results are kept.")]


@app.command()
def train(
    data: Annotated[Path, typer.Option(help="Imagenette, as train/ and val/.")], runs: Runs = Path("runs")
) -> None:
    """Train the ResNet-50 and three seeds of a ResNet-18, at 64 px."""
    for name, settings in RUNS.items():
        options = ["--size=64", f"--save={KEPT[name]}", f"--name={name}", f"--data={data}", f"--out={runs / name}"]
        command("train", *settings.split(), *options)


@app.command()
def score(runs: Runs = Path("runs"), results: Results = Path("results"), tables: Path = TABLES) -> None:
    """Score the kept epochs of each net at every layer, and keep its log and its settings."""
    for name, epochs in KEPT.items():
        options = [f"--task={task}" for task in TASKS] + ([] if name == LARGE else [f"--recipe={SMALL}"])
        spec = f"{(runs / name).absolute()}@ep{epochs}"
        command("run", f"--model={spec}", *options, "--layer=all", "--layer=default", f"--out={results}")
        last = f"{(runs / name).absolute()}@ep{epochs.rpartition(',')[2]}"
        command("run", f"--model={last}", "--task=dmts", "--task=triangles", "--style=all", f"--out={results}")
        (tables / name).mkdir(parents=True, exist_ok=True)
        for file in ("log.csv", "run.json"):
            shutil.copyfile(runs / name / file, tables / name / file)


@app.command()
def report(results: Results = Path("results"), tables: Path = TABLES, images: Path = IMAGES) -> None:
    """Run `bench trajectory` on the ResNet-50 and on the recipe, and keep its tables and the page's figures."""
    images.mkdir(parents=True, exist_ok=True)
    for name, figures in FIGURES.items():
        with TemporaryDirectory() as folder:
            tasks = [f"--task={task}" for task in TASKS]
            command("trajectory", name, *tasks, "--layer=all", f"--results={results}", f"--out={folder}")
            (tables / name).mkdir(parents=True, exist_ok=True)
            for table in Path(folder).glob("*.csv"):
                shutil.copyfile(table, tables / name / table.name)
            for figure in (*figures, *(f"{task}-epoch-against-depth" for task in TASKS)):
                page_name = f"development-{name.partition('-')[0]}-{figure}.png"
                shutil.copyfile(Path(folder) / f"{figure}.png", images / page_name)


@app.command()
def taught(tables: Path = TABLES) -> None:
    """Keep how the published runs' taught accuracy changes over training, by layer and by class of concept."""
    for name in FIGURES:
        found, _ = result_files(PUBLISHED, "gt", within=list(PUBLISHED.glob(f"{name}-*")))
        changes = pd.DataFrame(taught_changes(Course(name, list(found.values()))))
        write_atomic(tables / name / "taught.csv", to_csv(changes, digits=6))


if __name__ == "__main__":
    app()
