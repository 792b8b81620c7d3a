"""Test the claims of the relational-bottleneck paper over several seeds.

`search` and `controls` train nets, and go on where they stopped. `report` needs neither.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy
import typer

import bench
from bench.api.arrays import Floats, Indices, Vectors
from bench.api.trials import MATCH_TO_SAMPLE
from bench_dmts.task import MatchToSample
from bench_relational.family import trained
from bench_relational.hyperparameters import NETS
from bench_relational.runs import Trained
from relational_figures import dmts_figure, oddball_figure
from relational_findings import findings
from relational_tables import (
    CHOOSERS,
    ENCODER,
    MATCH_NETS,
    MATCH_SEEDS,
    ODDBALL_NETS,
    ODDBALL_SEEDS,
    PROJECTED,
    RELATIONAL,
    TABLES,
    Row,
    dmts_rows,
    oddball_row,
    read,
    save,
)

app = typer.Typer(help=__doc__, add_completion=False)

IMAGES = Path(__file__).parent / "images"
SEARCHED = {"whiten": (0.5, 0, 1), "lr": (0.01, 0.003, 0.03), "decay": (0.1, 0.3, 1), "width": (64, 32, 128)}
"""Searched one after the other, starting from the first value of each."""
SEARCH_RUN = {"seed": 100, "epochs": 10}
STAGES = (0, 0.2, 0.4, 0.6, 0.8)
"""These are shares of the way to the stopping rule, which each seed meets at its own epoch."""


class SameSize(MatchToSample):
    """This task shows each sample just as it is shown among the options."""

    name = "dmts-same-size"

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        pool = super().stimuli(settings)
        options = pool.table[pool.table["role"] == "option"]
        place = dict(zip(options["shape"], options.index, strict=True))
        return bench.Stimuli.from_images(
            pool.table.assign(scale=1.0), (pool.image(place[shape]) for shape in pool.table["shape"])
        )


def without_memory() -> bench.Model:
    """Return the relational net without its LSTM, which picks the highest cosine on the principal axes."""
    net = trained(NETS[RELATIONAL])
    file, sha256 = net.stage(0)
    weights = safetensors.numpy.load_file(file)

    def choose(features: Vectors, samples: Indices, options: Indices, delay: int) -> Floats:
        unit = bench.Subject((bench.Subject(features).unit - weights["centre"]) @ weights["axes"]).unit
        cosines: Floats = (unit @ unit.T)[samples[:, None], options]
        return cosines

    decision = bench.Decision(PROJECTED, choose, lambda: sha256)
    return replace(net.model(), name=PROJECTED, decisions={MATCH_TO_SAMPLE: decision})


@app.command()
def search(tables: Path = TABLES) -> None:
    """Give both match-to-sample nets the same search for settings, judged on validation drawings alone."""
    rows: list[Row] = []
    for name in MATCH_NETS:
        best = {key: values[0] for key, values in SEARCHED.items()}
        for key, values in SEARCHED.items():
            tried = [best | {key: value} for value in values]
            checks = [trained(NETS[name].changed(one | SEARCH_RUN)).history[-1] for one in tried]
            rows += [{"net": name, "varied": key, **one, **c.row()} for one, c in zip(tried, checks, strict=True)]
            best = tried[np.argmax([check.validation_accuracy for check in checks])]
        print(f"Best for {name}: {best}")
    save(tables, "search", rows)
    print(pd.DataFrame(rows).to_string(index=False))


def seeds(spec: str, count: int) -> list[Trained]:
    parsed = bench.Spec.parse(spec)
    return [trained(NETS[parsed.base].changed({**parsed.parameters, "seed": seed})) for seed in range(count)]


@app.command()
def controls(out: Path = Path("results/relational"), tables: Path = TABLES) -> None:
    """Keep what the board does not have: the training curves, the controls of dmts, and the stages of training."""
    nets = {name: seeds(name, MATCH_SEEDS) for name in MATCH_NETS}
    nets |= {name: seeds(spec, ODDBALL_SEEDS) for name, spec in ODDBALL_NETS.items()}
    runs = [(name, net) for name, of_name in nets.items() for net in of_name]
    save(tables, "training", ({"net": name, "seed": n.hyper.seed, **c.row()} for name, n in runs for c in n.history))

    projected = without_memory()
    choosers = [(name, net.model()) for name, net in runs if name in MATCH_NETS]
    choosers += [(ENCODER, bench.resolve(CHOOSERS[ENCODER])[0]), (PROJECTED, projected)]
    rows = list(dmts_rows(PROJECTED, bench.run(projected, "dmts", out=out)[0]))
    for name, model in choosers:
        rows += dmts_rows(name, bench.run(model, SameSize(), out=out)[0], size=1)
    save(tables, "dmts_controls", rows)

    stages = []
    for net in nets["geometric"]:
        for stage in STAGES:
            (result,) = bench.run(net.model(round(stage * net.history[-1].epoch)), "oddball", out=out)
            stages.append(oddball_row("geometric", result, stage))
    save(tables, "oddball_stages", stages)


@app.command()
def report(tables: Path = TABLES, images: Path = IMAGES) -> None:
    """Make the summary and the figures, from the published results and the tables of `controls`."""
    runs = read(tables)
    rows = [
        {"net": net, "what": what, "value": m.value, "low": m.low, "high": m.high, "p": m.p}
        for net, what, m in findings(runs)
    ]
    save(tables, "summary", rows)
    print(pd.DataFrame(rows).round(4).to_string(index=False, na_rep=""))
    images.mkdir(parents=True, exist_ok=True)
    dmts_figure(runs.training, runs.dmts).savefig(images / "relational-dmts.png")
    oddball_figure(runs.oddball).savefig(images / "relational-oddball.png")


if __name__ == "__main__":
    app()
