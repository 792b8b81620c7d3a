"""A linear readout is taught each concept on most of its panels, and then picks the odd one among the others."""

from dataclasses import replace

import numpy as np
import scipy

from bench import Measure, Score, Settings, Stimuli, Subject
from bench.api import stats
from bench.api.arrays import Flags, Floats, Indices
from bench_gt import intervals
from bench_gt.concepts import PANELS, TRAINING

FOLDS, SPLITS, PENALTY = 5, 10, 0.1
FEWEST_GOOD, FEWEST_ODD = FOLDS * PANELS, FOLDS
"""A fold must hold a trial even with one good panel left out, which is how that panel's effect is found."""
TIE = 1e-9
_COMPANY = PANELS - 1
_TAUGHT_AND_TESTED = np.sqrt(2)
"""Each panel both teaches and is tested. Where the features hold nothing, that doubles the variance."""


def with_taught_accuracy(score: Score, subject: Subject, stimuli: Stimuli, *, settings: Settings) -> Score:
    """Add the readout's accuracy: overall, by class and by concept."""
    table = stimuli.table
    is_odd, class_of = (table["role"] == "odd").to_numpy(), dict(zip(table["concept"], table["class"], strict=True))
    panels = {
        concept: rows
        for concept, rows in table.groupby("concept", sort=False).indices.items()
        if class_of[concept] != TRAINING
    }
    estimates = {
        concept: estimate(subject.similarity(rows), is_odd[rows], settings.rng("folds", concept))
        for concept, rows in panels.items()
        if is_odd[rows].sum() >= FEWEST_ODD and (~is_odd[rows]).sum() >= FEWEST_GOOD
    }

    def mean(concepts: list[str]) -> Measure:
        # A mean over only some of the concepts could not stand beside `accuracy`.
        if lacking := [concept for concept in concepts if concept not in estimates]:
            others = f" and {len(lacking) - 1} other concept(s) have" if lacking[1:] else " has"
            return Measure.undefined(
                f"a readout takes {FEWEST_GOOD} good and {FEWEST_ODD} odd panels, and {lacking[0]}{others} fewer"
            )
        return intervals.mean([estimates[concept] for concept in concepts])

    classes = dict.fromkeys(class_of[concept] for concept in panels)
    breakdowns = {
        "taught_accuracy_by_class": {name: mean([x for x in panels if class_of[x] == name]) for name in classes},
        "taught_accuracy_by_concept": {concept: mean([concept]) for concept in panels},
    }
    return replace(
        score,
        measures={**score.measures, "taught_accuracy": mean(list(panels))},
        breakdowns={**score.breakdowns, **(breakdowns if estimates else {})},
    )


def estimate(similarities: Floats, is_odd: Flags, rng: np.random.Generator) -> intervals.Estimate:
    """Return one concept's taught accuracy, and the effect on it of each panel."""
    kernel, labels = _kernel(similarities), is_odd.astype(np.float64)
    good, odd = (rng.permuted(np.tile(np.flatnonzero(kind), (SPLITS, 1)), axis=1) for kind in (~is_odd, is_odd))
    credit, splits = np.zeros((SPLITS, len(is_odd))), np.arange(SPLITS)[:, None]
    for fold in range(FOLDS):
        held_good, held_odd = good[:, fold::FOLDS], odd[:, fold::FOLDS]
        taught = np.hstack([np.delete(kind, np.s_[fold::FOLDS], axis=1) for kind in (good, odd)])
        predicted = _predictions(kernel, labels, taught)
        lead = predicted[splits, held_odd][:, :, None] - predicted[splits, held_good][:, None, :]
        is_below, is_tied, count = lead > TIE, np.abs(lead) <= TIE, held_good.shape[1]
        below, tied = is_below.sum(axis=-1, keepdims=True), is_tied.sum(axis=-1, keepdims=True)
        won, won_without = _won(below, tied, count), _won(below - is_below, tied - is_tied, count - 1)
        credit[splits, held_odd] = won[:, :, 0]
        # The jackknife gives what each good panel adds to its fold's accuracy.
        credit[splits, held_good] = np.sqrt(count * (count - 1)) * (won - won_without).mean(axis=1)
    by_odd, by_good = credit[:, is_odd].mean(axis=0), credit[:, ~is_odd].mean(axis=0)
    odd_effects = (by_odd - by_odd.mean()) / np.sqrt(len(by_odd) * (len(by_odd) - 1))
    effects = (_TAUGHT_AND_TESTED * each for each in (odd_effects, by_good / len(by_good)))
    return intervals.Estimate(float(by_odd.mean().clip(0, 1)), *effects)


def _kernel(similarities: Floats) -> Floats:
    """Return the similarities centred, and scaled to a mean diagonal of 1. Panels that are all alike give zeros."""
    rows = similarities - similarities.mean(axis=1, keepdims=True)
    centred: Floats = rows - rows.mean(axis=0)
    spread = float(centred.diagonal().mean())
    return centred / spread if spread > stats.FLAT else np.zeros_like(centred)


def _predictions(kernel: Floats, labels: Floats, taught: Indices) -> Floats:
    """Return for each split what kernel ridge regression on its `taught` panels predicts of every panel."""
    targets = labels[taught] - labels[taught].mean(axis=1, keepdims=True)
    among_taught = kernel[taught[:, :, None], taught[:, None, :]] + PENALTY * np.eye(taught.shape[1])
    weights = np.linalg.solve(among_taught, targets[:, :, None])
    predicted: Floats = (weights * kernel[taught]).sum(axis=1)
    return predicted


def _won(below: Indices, tied: Indices, good: int) -> Floats:
    """Return an odd panel's mean credit over all trials with five of `good` panels, so many below it and tied."""
    ways = sum(
        scipy.special.comb(tied, ties) * scipy.special.comb(below, _COMPANY - ties) / (ties + 1)
        for ties in range(PANELS)
    )
    return np.asarray(ways / scipy.special.comb(good, _COMPANY))
