"""Displays of six images: five of one variant and one of another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bench
from bench_oddball.shapes import ROTATIONS, SCALES, VARIANTS

TRIALS, QUICK_TRIALS = 100_000, 4_000
"""For each shape. Error rates differ little between shapes, so fewer would move the correlations."""
DISPLAYS = ("canonical", "swapped")
CONDITIONS = [(display, deviant) for display in DISPLAYS for deviant in VARIANTS[1:]]


@dataclass(frozen=True)
class Trials:
    images: NDArray[np.intp]
    """Indices into the pool, trials x 6."""
    odd: NDArray[np.intp]
    """The position of the odd image."""
    condition: NDArray[np.intp]
    """Indices into `CONDITIONS`."""


def deal(table: pd.DataFrame, shape: str, settings: bench.Settings) -> Trials:
    """A shape's trials. In a canonical display the deviant is odd; in a swapped one, the reference."""
    rng, count = settings.rng("trials", shape), QUICK_TRIALS if settings.quick else TRIALS
    own = table[table["shape"] == shape]
    variant, scale, rotation = (
        own[column].map(levels.index).to_numpy()
        for column, levels in (("variant", VARIANTS), ("scale", SCALES), ("rotation", ROTATIONS))
    )
    lookup = np.zeros((len(VARIANTS), 6, 6), dtype=np.intp)
    lookup[variant, scale, rotation] = own.index
    scales, rotations = (rng.permuted(np.tile(np.arange(6), (count, 1)), axis=1) for _ in range(2))
    if settings.quick:
        rotations = rotation[np.unique(scale, return_index=True)[1]][scales]
    condition = np.arange(count) % len(CONDITIONS)
    swapped, deviant = np.divmod(condition, len(VARIANTS) - 1)
    odd = rng.integers(6, size=count)
    is_deviant = (np.arange(6) == odd[:, None]) != swapped[:, None].astype(bool)
    return Trials(lookup[is_deviant * (deviant[:, None] + 1), scales, rotations], odd, condition)


def hits(subject: bench.Subject, trials: Trials) -> NDArray[np.float64]:
    """The subject's credit on each trial."""
    return subject.odd_one_out(trials.images)[np.arange(len(trials.odd)), trials.odd]


def count_errors(subject: bench.Subject, table: pd.DataFrame, settings: bench.Settings) -> pd.DataFrame:
    """Trials and errors for each shape, display and deviant. A tie counts as part of an error."""
    rows = []
    for shape in table["shape"].unique():
        trials = deal(table, shape, settings)
        missed = 1 - hits(subject, trials)
        for place, (display, deviant) in enumerate(CONDITIONS):
            own = missed[trials.condition == place]
            rows.append(
                {"shape": shape, "display": display, "deviant": deviant, "trials": len(own), "errors": own.sum()}
            )
    return pd.DataFrame(rows)


def single_trials(subject: bench.Subject, table: pd.DataFrame, settings: bench.Settings) -> pd.DataFrame:
    """Every trial, with its images as rows of the manifest, counted from 0."""
    parts = []
    for shape in table["shape"].unique():
        trials = deal(table, shape, settings)
        display, deviant = np.array(CONDITIONS, dtype=object)[trials.condition].T
        shares = subject.odd_one_out(trials.images)
        columns = {"shape": shape, "display": display, "deviant": deviant}
        columns |= {f"image{place + 1}": trials.images[:, place] for place in range(6)}
        columns |= {"odd": trials.odd + 1, "choice": np.where(shares.max(axis=1) == 1, shares.argmax(axis=1) + 1, 0)}
        parts.append(pd.DataFrame(columns | {"correct": shares[np.arange(len(shares)), trials.odd]}))
    return pd.concat(parts, ignore_index=True)
