"""These are the means and differences on which the relational-bottleneck paper's claims are judged."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench.api.measures import SHARE
from bench.store import attachments
from bench.store.entries import headline, over_runs
from bench.store.scores import Scored, difference, over_seeds
from bench_dmts.design import DELAY, MAIN, SHAPES
from bench_oddball import human as oddball_figures
from relational_tables import (
    BASELINE,
    BY_GROUP,
    CHOOSERS,
    ENCODER,
    MATCH_MEASURES,
    MEASURES,
    ODDBALL_NETS,
    RELATIONAL,
    Tables,
    published,
)

Finding = tuple[str, str, bench.Measure]
"""A finding names a net or a pair of nets, says what is measured, and gives its value."""
CONTRASTS = (("human_r", "baboon_r"), ("condition_r", "baboon_condition_r"), ("human_r", "condition_r"))


def findings(tables: Tables) -> Iterator[Finding]:
    for net, last in tables.training.groupby(["net", "seed"]).last().groupby("net"):
        for column in ("training_accuracy", "validation_accuracy", "epoch", "cpu_seconds"):
            yield net, column, recipe(last[column]).measure
    for (size, delay), rows in tables.dmts.groupby(["size", "delay"]):
        yield from _nets_and_leads(rows, "accuracy", f"accuracy, size {size}, delay {delay}")
    for column in MATCH_MEASURES:
        yield from _nets_and_leads(tables.dmts.dropna(subset=column), column, column)
    yield from _oddball(tables.oddball)
    yield from _over_stimuli_too()


def recipe(values: pd.Series) -> Scored:
    """Return values as the runs of one recipe, or as one model where there is a single value.

    The stimuli count as fixed, so the interval covers only the seeds.
    """
    runs = [Scored(bench.Measure(value), np.full(stats.REPLICATES, value)) for value in values]
    return over_seeds(runs) if len(runs) > 1 else runs[0]


def _nets_and_leads(rows: pd.DataFrame, column: str, what: str) -> Iterator[Finding]:
    """Yield each match-to-sample chooser's mean, and the relational net's lead over each of the others."""
    nets = {net: recipe(runs[column]) for net, runs in rows.groupby("net")}
    for net, scored in nets.items():
        yield net, what, scored.measure
        if net != RELATIONAL:
            yield f"{RELATIONAL} less {net}", what, difference(nets[RELATIONAL], scored)


def _oddball(scores: pd.DataFrame) -> Iterator[Finding]:
    people = oddball_figures.shipped()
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


def _over_stimuli_too() -> Iterator[Finding]:
    """Yield the main differences again, with intervals that cover the stimuli as well as the seeds."""
    runs = {net: published(spec, "dmts") for net, spec in CHOOSERS.items()}
    runs |= {net: published(spec, "oddball") for net, spec in ODDBALL_NETS.items()}
    accuracy = {net: _accuracy_over_shapes(runs[net]) for net in CHOOSERS}
    yield RELATIONAL, "accuracy, over stimuli too", accuracy[RELATIONAL].measure
    for other in (BASELINE, ENCODER):
        lead = difference(accuracy[RELATIONAL], accuracy[other])
        yield f"{RELATIONAL} less {other}", "accuracy, over stimuli too", lead
    for one, other in ((RELATIONAL, BASELINE), (RELATIONAL, ENCODER), ("geometric", "SimCLR")):
        first, second = (headline(over_runs(list(runs[net].values()), net)) for net in (one, other))
        yield f"{one} less {other}", "human_match, over stimuli too", difference(first, second)


def _accuracy_over_shapes(runs: Mapping[Path, bench.Result]) -> Scored:
    """Return the runs' accuracy on dmts. Every run gets the same resamples of the shapes, so differences are paired."""
    draws, scores = stats.resample_counts(np.random.default_rng(0), len(SHAPES)), []
    for path, result in runs.items():
        responses = attachments.table(path, result, attachments.RESPONSES)
        usual = responses[(responses["kind"] == MAIN) & (responses["delay"] == DELAY)]
        correct, trials = usual.groupby("target")[["correct", "trials"]].sum().to_numpy().T
        accuracy = result.measures["accuracy"]
        scores.append(Scored(accuracy, stats.widened(accuracy.value, draws @ correct / (draws @ trials), len(SHAPES))))
    return over_seeds(scores, SHARE) if len(scores) > 1 else scores[0]
