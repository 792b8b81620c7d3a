"""A display has six images, five of one variant and one of another."""

import numpy as np
import pandas as pd

import bench
from bench.api.arrays import Indices
from bench.api.trials import ODD_ONE_OUT
from bench_oddball.design import DEVIANTS, DISPLAYS, PANELS, ROTATIONS, SCALES, VARIANTS

TRIALS, QUICK_TRIALS = 100_000, 8_000
"""Each shape has so many trials. Error rates differ so little that fewer would move the correlations."""
INSTRUCTION = (
    "Five of these shapes are the same, though they may be turned, or a little larger. Which one is different?"
)


def deal(stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Trials:
    """Return the trials. In a canonical display the deviant is the odd one, and in a swapped one the reference is."""
    shapes, count = list(stimuli.table["shape"].unique()), QUICK_TRIALS if settings.quick else TRIALS
    swapped, deviant = np.divmod(np.arange(count) % (len(DISPLAYS) * len(DEVIANTS)), len(DEVIANTS))
    options, answers = np.empty((len(shapes), count, PANELS), dtype=np.intp), []
    for place, shape in enumerate(shapes):
        rng = settings.rng("trials", shape)
        scales, rotations = (rng.permuted(np.tile(np.arange(PANELS), (count, 1)), axis=1) for _ in range(2))
        odd = rng.integers(PANELS, size=count)
        if settings.quick:  # Even scales take the even rotations in the order dealt, and odd scales the odd ones.
            by_parity = np.take_along_axis(rotations, np.argsort(rotations % 2, axis=1, kind="stable"), axis=1)
            rotations = np.take_along_axis(by_parity, scales % 2 * 3 + scales // 2, axis=1)
        images = _images(stimuli.table[stimuli.table["shape"] == shape])
        is_deviant = (np.arange(PANELS) == odd[:, None]) != swapped[:, None].astype(bool)
        options[place] = images[is_deviant * (deviant[:, None] + 1), scales, rotations]
        answers.append(odd)
    conditions = {
        "shape": pd.Categorical.from_codes(np.repeat(np.arange(len(shapes)), count), shapes),
        "display": pd.Categorical.from_codes(np.tile(swapped, len(shapes)), DISPLAYS),
        "deviant": pd.Categorical.from_codes(np.tile(deviant, len(shapes)), DEVIANTS),
    }
    return bench.Trials(ODD_ONE_OUT, INSTRUCTION, options.reshape(-1, PANELS), np.concatenate(answers), conditions)


def _images(rows: pd.DataFrame) -> Indices:
    """Return one shape's rows in the pool, by variant, scale and rotation, and -1 for a view that the pool lacks."""
    levels = {"variant": VARIANTS, "scale": SCALES, "rotation": ROTATIONS}
    images = np.full([len(level) for level in levels.values()], -1, dtype=np.intp)
    images[tuple(rows[column].map(level.index).to_numpy() for column, level in levels.items())] = rows.index
    return images
