"""A trial has five good panels and an odd one."""

from itertools import cycle

import numpy as np
import pandas as pd

from bench import Settings, Stimuli, Trials
from bench.api.arrays import Indices
from bench.api.trials import ODD_ONE_OUT
from bench_gt.concepts import PANELS, TRAINING

TRIALS_AN_ODD_PANEL = 240
INSTRUCTION = "Five of these pictures have something in common. Which one does not belong?"


def deal(stimuli: Stimuli, settings: Settings) -> Trials:
    table = stimuli.table
    is_odd = (table["role"] == "odd").to_numpy()
    dealt = [
        deal_concept(rows[~is_odd[rows]], rows[is_odd[rows]], settings.rng("trials", concept))
        for concept, rows in table.groupby("concept", sort=False).indices.items()
    ]
    options, answers = (np.concatenate(part) for part in zip(*dealt, strict=True))
    panels = table[["class", "concept", "file"]].astype("category").rename(columns={"file": "odd_panel"})
    return Trials(ODD_ONE_OUT, INSTRUCTION, options, answers, panels.iloc[options[np.arange(len(answers)), answers]])


def training_trials(table: pd.DataFrame, count: int, rng: np.random.Generator) -> Trials | None:
    """Return trials on the test's own training items, if the pool has any."""
    items = table[table["class"] == TRAINING].groupby("concept", sort=False)
    roles = [[rows.index[rows["role"] == role] for role in ("good", "odd")] for _, rows in items]
    if not roles:
        return None
    answers = rng.permutation(np.resize(rng.permutation(PANELS), count))
    options = [
        np.insert(rng.choice(good, PANELS - 1, replace=False), answer, rng.choice(odd))
        for answer, (good, odd) in zip(answers, cycle(roles))
    ]
    return Trials(ODD_ONE_OUT, INSTRUCTION, np.array(options), answers, {"control": range(count)})


def deal_concept(good: Indices, odd: Indices, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Return the panels shown and the odd one's position. Good panels are dealt like cards, so each is shown as often.

    Every odd panel stands equally often at each position, so a bias for one position scores exactly chance.
    """
    hands = len(good) // (PANELS - 1)
    repeats = max(TRIALS_AN_ODD_PANEL, PANELS * -(-hands // (PANELS * len(odd))))
    decks = rng.permuted(np.tile(good, (-(-repeats * len(odd) // hands), 1)), axis=1)
    company = decks[:, : hands * (PANELS - 1)].reshape(-1, PANELS - 1)[: repeats * len(odd)]
    answers = rng.permuted(np.tile(np.arange(PANELS), (len(odd), repeats // PANELS)), axis=1).ravel()
    displays = np.repeat(odd, repeats * PANELS).reshape(-1, PANELS)
    displays[np.arange(PANELS) != answers[:, None]] = company.ravel()
    return displays, answers
