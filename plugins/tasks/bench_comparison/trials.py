"""Each pair of displays, in both orders."""

import numpy as np

import bench
from bench.api.trials import WHICH_HAS_MORE
from bench_comparison.design import ORDERS
from bench_comparison.human import published

INSTRUCTION = "Which picture has more dots?"


def deal(stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Trials:
    table = stimuli.table
    pairs, rows = table["pair"].to_numpy()[::2], np.arange(len(table)).reshape(-1, 2)
    options = np.concatenate([rows, rows[:, ::-1]])
    conditions = {
        "ratio": np.tile(published().loc[pairs, "ratio"], 2),
        "pair": np.tile(pairs, 2),
        "order": np.repeat(ORDERS, len(pairs)),
    }
    return bench.Trials(
        WHICH_HAS_MORE, INSTRUCTION, options, table["count"].to_numpy()[options].argmax(axis=1), conditions
    )
