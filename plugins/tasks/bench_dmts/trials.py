"""Trials of one target among five distractors. Shapes are numbered in the order of `SHAPES`."""

import numpy as np
import pandas as pd

import bench
from bench.api.arrays import Floats, Indices
from bench.api.trials import MATCH_TO_SAMPLE
from bench_dmts import human
from bench_dmts.design import CONFUSION, DELAY, DISTRACTORS, LONGER_DELAYS, MAIN, SHAPES

INSTRUCTION = "Remember the first shape. Which of the six shapes is the same, though it may be smaller?"


def deal(table: pd.DataFrame, settings: bench.Settings) -> bench.Trials:
    """Every trial whose sample is in the pool, and the main ones again at each longer delay."""
    if settings.human is None or settings.human_responses is not None:
        rows = pd.concat([from_counts(settings).assign(kind=MAIN, picked=""), _confusions(settings)])
    else:
        rows = settings.human.assign(kind=MAIN)
    later = [rows[rows["kind"] == MAIN].assign(delay=delay) for delay in LONGER_DELAYS]
    rows = pd.concat([rows.assign(delay=DELAY), *later], ignore_index=True)
    samples, options = (image_rows(table, role) for role in ("sample", "option"))
    rows = rows[samples[numbered(rows["target"])] >= 0]
    if rows.empty:
        raise bench.BenchError("None of the human trials' targets is in the quick subset.")
    targets, shown = numbered(rows["target"]), numbered(rows[human.CHOICES])
    return bench.Trials(
        MATCH_TO_SAMPLE,
        INSTRUCTION,
        options[shown],
        answers=(shown == targets[:, None]).argmax(axis=1),
        conditions=rows[[name for name in ("kind", "group", "target", "picked") if name in rows]],
        samples=samples[targets],
        delays=rows["delay"].to_numpy(),
        extra=(rows["kind"] == CONFUSION).to_numpy(),
    )


def numbered(names: pd.Series | pd.DataFrame) -> Indices:
    numbers: Indices = pd.Index(SHAPES).get_indexer(names.to_numpy().ravel()).reshape(names.shape)
    return numbers


def image_rows(table: pd.DataFrame, role: str) -> Indices:
    """Each shape's row in the pool as an option or as a sample, or -1. An option's row is its shape's number."""
    own = table[table["role"] == role]
    rows = np.full(len(SHAPES), -1, dtype=np.intp)
    rows[numbered(own["shape"])] = own.index
    return rows


def from_counts(settings: bench.Settings) -> pd.DataFrame:
    """Trials in which each distractor meets each target exactly as often as it did for people."""
    rng = settings.rng("trials")
    options = []
    for target, counts in enumerate(human.distractor_counts().to_numpy()):
        # Each trial draws by the counts that are left, and must take a distractor that has one for every trial left.
        left = counts.astype(np.float64)
        for trials_left in range(counts.sum() // DISTRACTORS, 0, -1):
            with np.errstate(divide="ignore"):
                waits = np.where(left == trials_left, -1, rng.exponential(size=len(left)) / left)
            chosen = np.argsort(waits)[:DISTRACTORS]
            left[chosen] -= 1
            options.append([target, *np.sort(chosen)])
    return _placed(np.array(options), rng)


def _confusions(settings: bench.Settings) -> pd.DataFrame:
    known = human.confusions()
    return _placed(numbered(known), settings.rng("confusions")).assign(kind=CONFUSION, picked=known["picked"])


def _placed(shapes: Indices, rng: np.random.Generator) -> pd.DataFrame:
    """From rows that begin with the target to rows in which all six stand at random."""
    named = np.array(SHAPES)[np.column_stack([shapes[:, 0], rng.permuted(shapes, axis=1)])]
    return pd.DataFrame(named, columns=["target", *human.CHOICES])


def meetings(trials: pd.DataFrame | None) -> Floats:
    """How often each distractor (columns) meets each target (rows), in a lab's trials or else in the study's."""
    if trials is None:
        return np.asarray(human.distractor_counts(), dtype=np.float64)
    targets, shown = numbered(trials["target"])[:, None], numbered(trials[human.CHOICES])
    counts = np.zeros((len(SHAPES),) * 2)
    np.add.at(counts, (targets, shown), shown != targets)
    return counts
