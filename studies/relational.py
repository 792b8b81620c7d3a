"""Test the claims of the relational-bottleneck paper over several seeds. Every command resumes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import safetensors.numpy
import typer

import bench
from bench.api import plots, stats
from bench.api.arrays import Floats, Indices, Vectors
from bench.api.trials import MATCH_TO_SAMPLE
from bench.store.scores import Scored, difference, over_seeds
from bench_dmts.task import MatchToSample
from bench_oddball import human as oddball_figures
from bench_relational.family import trained
from bench_relational.hyperparameters import NETS

app = typer.Typer(help=__doc__, add_completion=False)
Row = dict[str, Any]
Finding = tuple[str, str, bench.Measure]
"""A net or a pair of nets, what is measured, and its value."""

TABLES, IMAGES = Path(__file__).parent / "results" / "relational", Path(__file__).parent / "images"
RELATIONAL, BASELINE = MATCH_NETS = ("relnet-dmts", "lstm-dmts")
ENCODER, PROJECTED = "encoder's cosine", "projected cosine"
ODDBALL_NETS = {
    "geometric": NETS["relnet-geometric"],
    "SimCLR": NETS["relnet-simclr"],
    "transfer": NETS["relnet-geometric"].changed({"others": 20}),
}
SEARCHED = {"whiten": (0.5, 0, 1), "lr": (0.01, 0.003, 0.03), "decay": (0.1, 0.3, 1), "width": (64, 32, 128)}
"""Searched one after the other, starting from the first value of each."""
SEARCH_RUN = {"seed": 100, "epochs": 10}
STAGES = (0, 0.2, 0.4, 0.6, 0.8, 1)
"""Shares of the way to the stopping rule, which each seed meets at its own epoch."""
MEASURES = ["accuracy", "human_r", "baboon_r", "human_partial_r", "regularity_r", "human_match", "condition_r"]
BY_GROUP = {"baboon_condition_r": "baboons", "first_grader_condition_r": "first_graders"}
CONTRASTS = (("human_r", "baboon_r"), ("condition_r", "baboon_condition_r"), ("human_r", "condition_r"))
MATCH_MEASURES = ["human_match", "margin_r", "confusion_match"]
PEOPLE = 0.982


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


def save(folder: Path, name: str, rows: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False, float_format="%.5g", lineterminator="\n")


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


@app.command()
def dmts(
    human: Annotated[Path, typer.Option(help="People's single trials, as for `bench run --task dmts --human`.")],
    seeds: int = 5,
    out: Path = Path("results/relational"),
    tables: Path = TABLES,
) -> None:
    """Train the match-to-sample nets, and test them on people's own trials."""
    nets = {(name, seed): trained(NETS[name].changed({"seed": seed})) for seed in range(seeds) for name in MATCH_NETS}
    models = {key: net.model() for key, net in nets.items()}
    models[ENCODER, 0] = bench.resolve(vars(NETS[RELATIONAL])["encoder"])[0]
    models[PROJECTED, 0] = without_memory()
    rows, matches = [], []
    for scale, task in ((1.5, MatchToSample()), (1.0, SameSize())):
        results = {result.model: result for result in bench.run(list(models.values()), task, human=human, out=out)}
        for (name, seed), model in models.items():
            result = results[model.name]
            if scale == 1.5:
                matches.append(
                    {"net": name, "seed": seed, **{key: result.measures[key].value for key in MATCH_MEASURES}}
                )
            by_delay = result.breakdowns["accuracy_by_delay"] if name in MATCH_NETS else {}
            for delay, accuracy in (by_delay or {"3": result.measures["accuracy"]}).items():
                shapes = {
                    "accuracy": accuracy.value,
                    "low_over_shapes": accuracy.low,
                    "high_over_shapes": accuracy.high,
                }
                rows.append({"net": name, "seed": seed, "scale": scale, "delay": int(delay), **shapes})
    save(tables, "dmts_test", rows)
    save(tables, "dmts_match", matches)
    checks = [{"net": name, "seed": seed, **c.row()} for (name, seed), net in nets.items() for c in net.history]
    save(tables, "dmts_training", checks)


@app.command()
def oddball(seeds: int = 5, out: Path = Path("results/relational"), tables: Path = TABLES) -> None:
    """Train the oddball nets and score them, the geometric one at stages of its training too."""
    checks, rows = [], []
    for seed, (name, settings) in product(range(seeds), ODDBALL_NETS.items()):
        net = trained(settings.changed({"seed": seed}))
        checks += [{"net": name, "seed": seed, **check.row()} for check in net.history]
        for stage in STAGES if name == "geometric" else (1,):
            epoch = round(stage * net.history[-1].epoch)
            (result,) = bench.run(net.model(None if stage == 1 else epoch), "oddball", out=out)
            values = {measure: result.measures[measure].value for measure in MEASURES}
            assert result.people is not None
            groups = result.people.groups
            values |= {key: groups[group].measures["condition_r"].value for key, group in BY_GROUP.items()}
            errors = {shape: error.value for shape, error in result.breakdowns["error_by_shape"].items()}
            rows.append({"net": name, "seed": seed, "stage": stage, "epoch": epoch, **values, **errors})
    save(tables, "oddball_training", checks)
    save(tables, "oddball_test", rows)


def recipe(values: pd.Series) -> Scored:
    """Return a table's values as the runs of one recipe, or as one model where there is a single value.

    The tables hold no resamples, so the stimuli count as fixed and an interval covers only the seeds.
    """
    runs = [Scored(bench.Measure(value), np.full(stats.REPLICATES, value)) for value in values]
    return over_seeds(runs) if len(runs) > 1 else runs[0]


def nets_and_leads(rows: pd.DataFrame, column: str, what: str) -> Iterator[Finding]:
    """Yield each match-to-sample chooser's mean, and the relational net's lead over each of the others."""
    nets = {net: recipe(runs[column]) for net, runs in rows.groupby("net")}
    for net, scored in nets.items():
        yield net, what, scored.measure
        if net != RELATIONAL:
            yield f"{RELATIONAL} less {net}", what, difference(nets[RELATIONAL], scored)


def summary(read: dict[str, pd.DataFrame]) -> Iterator[Finding]:
    """Yield every number that the claims are judged on."""
    for task in ("dmts", "oddball"):
        for net, last in read[f"{task}_training"].groupby(["net", "seed"]).last().groupby("net"):
            for column in ("training_accuracy", "validation_accuracy", "epoch", "cpu_seconds"):
                yield net, column, recipe(last[column]).measure
    for (scale, delay), rows in read["dmts_test"].groupby(["scale", "delay"]):
        yield from nets_and_leads(rows, "accuracy", f"accuracy, size {scale}, delay {delay}")
    for column in MATCH_MEASURES:
        yield from nets_and_leads(read["dmts_match"], column, column)
    people, scores = oddball_figures.shipped(), read["oddball_test"]
    # Two measures of one net are subtracted run by run.
    scores = scores.assign(**{f"{one} less {other}": scores[one] - scores[other] for one, other in CONTRASTS})
    columns = [*MEASURES, *BY_GROUP, *(f"{one} less {other}" for one, other in CONTRASTS)]
    for (net, stage), rows in scores.groupby(["net", "stage"]):
        for column in columns:
            yield net, f"{column}, stage {stage}", recipe(rows[column]).measure
        if stage in (0, 1):
            for column in ("regularities", "adult_error", "baboon_error"):
                r = stats.correlation(rows[people.index].mean(), people[column])
                yield net, f"r of mean errors with {column} over shapes, stage {stage}", r
    nets = dict(list(scores[scores["stage"] == 1].groupby("net"))) | {"untrained": scores[scores["stage"] == 0]}
    pairs = [("geometric", "SimCLR"), ("geometric", "transfer"), ("transfer", "untrained")]
    for (one, other), column in product(pairs, columns):
        yield f"{one} less {other}", column, difference(recipe(nets[one][column]), recipe(nets[other][column]))


def band(ax: Any, rows: pd.DataFrame, x: str, y: str, colour: str, label: str, style: str = "-") -> None:
    """Draw the mean over seeds along `x`, with its interval."""
    groups = rows.groupby(x)[y]
    mean, low, high = plots.series([recipe(values).measure for _, values in groups])
    ax.plot(list(groups.groups), mean, style, color=colour, label=label)
    ax.fill_between(list(groups.groups), low, high, color=colour, alpha=0.15, linewidth=0)


def bar(ax: Any, x: float, values: pd.Series, colour: str, label: str) -> None:
    """Draw the mean over seeds with its interval, and a dot for each seed."""
    (mean,), (low,), (high,) = plots.series([recipe(values).measure])
    ax.bar(x, mean, 0.2, color=colour, label=label)
    ax.vlines(x, low, high, color="black", linewidth=1)
    if len(values) > 1:
        ax.plot(np.full(len(values), x + 0.05), values, ".", color="black", markersize=3)


def dmts_figure(training: pd.DataFrame, test: pd.DataFrame) -> Any:
    figure, (learning, trials, delays) = plots.new_figure(1, 3, (10.5, 3.7), sharey=True)
    for place, (net, colour) in enumerate(zip((*MATCH_NETS, ENCODER, PROJECTED), plots.COLOURS, strict=False)):
        rows = test[test["net"] == net]
        for x, scale in enumerate((1, 1.5)):
            usual = rows[(rows["scale"] == scale) & (rows["delay"] == 3)]
            bar(trials, x + 0.21 * (place - 1.5), usual["accuracy"], colour, net)
        if net in MATCH_NETS:
            for column, style in (("training_accuracy", "-"), ("validation_accuracy", "--")):
                band(learning, training[training["net"] == net], "epoch", column, colour, net, style)
            for scale, style in ((1.5, "o-"), (1, ".--")):
                band(delays, rows[rows["scale"] == scale], "delay", "accuracy", colour, "", style)
    for ax in (trials, delays):
        ax.axhline(PEOPLE, color=plots.PEOPLE, linewidth=1, label="people")
    for ax in figure.axes:
        ax.axhline(1 / 6, color=plots.REFERENCE, linestyle=":", label="chance")
    learning.set(title="Training (dashed: validation)", xlabel="epoch", ylabel="accuracy", ylim=(0, 1.02))
    learning.xaxis.get_major_locator().set_params(integer=True)
    trials.set(title="People's trials", xlabel="size of the sample", xticks=[0, 1], xticklabels=["1", "1.5"])
    delays.set(title="Delay at size 1.5 (dashed: size 1)", xlabel="blank steps", xticks=test["delay"].unique())
    plots.legend(figure, 6)
    return figure


def oddball_figure(scores: pd.DataFrame) -> Any:
    figure, (errors, fits, stages) = plots.new_figure(1, 3, (11.5, 4.4), width_ratios=(1.3, 1, 1))
    people = oddball_figures.shipped().sort_values("regularities", ascending=False, kind="stable")
    for place, (net, colour) in enumerate(zip(ODDBALL_NETS, plots.COLOURS, strict=False)):
        rows = scores[(scores["net"] == net) & (scores["stage"] == 1)]
        by_shape = rows[people.index].set_axis(range(len(people)), axis=1).melt(var_name="shape")
        band(errors, by_shape, "shape", "value", colour, net, "o-")
        for x, column in enumerate(("human_r", "baboon_r", "condition_r", "baboon_condition_r")):
            bar(fits, x + 0.21 * (place - 1), rows[column], colour, net)
    for group, column, measure, colour in (
        ("people", "adult_error", "human_r", plots.PEOPLE),
        ("baboons", "baboon_error", "baboon_r", plots.REFERENCE),
    ):
        errors.plot(people[column].to_numpy(), "s--", color=colour, markersize=4, label=group)
        band(stages, scores[scores["net"] == "geometric"], "stage", measure, colour, "", "s--")
    errors.set(title="Errors, most regular shape first", ylabel="error rate", ylim=(0, None))
    errors.set_xticks(range(len(people)), people.index.str.replace("_", " "), rotation=45, ha="right")
    fits.set(title="At the end of training", ylabel="r with the group's errors", xticks=range(4), ylim=(None, 1))
    fits.set_xticklabels([f"{who},\n{over}" for over in ("11 shapes", "88 cond.") for who in ("people", "baboons")])
    stages.set(title="The geometric net's r over shapes", xlabel="share of its training", ylim=(None, 1))
    for ax in (fits, stages):
        ax.axhline(0, color="black", linewidth=0.6)
    plots.legend(figure, 5)
    return figure


@app.command()
def report(tables: Path = TABLES, images: Path = IMAGES) -> None:
    """From the tables that `dmts` and `oddball` wrote, make the summary and the figures."""
    names = [f"{task}_{part}" for task in ("dmts", "oddball") for part in ("training", "test")] + ["dmts_match"]
    read = {name: pd.read_csv(tables / f"{name}.csv") for name in names}
    rows = [
        {"net": net, "what": what, "value": m.value, "low": m.low, "high": m.high, "p": m.p}
        for net, what, m in summary(read)
    ]
    save(tables, "summary", rows)
    print(pd.DataFrame(rows).round(4).to_string(index=False, na_rep=""))
    images.mkdir(parents=True, exist_ok=True)
    dmts_figure(read["dmts_training"], read["dmts_test"]).savefig(images / "relational-dmts.png")
    oddball_figure(read["oddball_test"]).savefig(images / "relational-oddball.png")


if __name__ == "__main__":
    app()
