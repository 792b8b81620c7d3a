"""Trials: five good panels and an odd one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench import Subject
from bench_gt.concepts import PANELS

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]

TRIALS_AN_ODD_PANEL = 240


@dataclass(frozen=True)
class Trials:
    """One concept's trials, with a row for each odd panel."""

    good: Indices
    odd: Indices
    """The concept's panels, as indices into the pool."""
    company: Indices
    """Which of `good` are shown (odd panels x trials x 5)."""
    answers: Indices
    """The odd panel's position (odd panels x trials)."""

    @property
    def shown(self) -> Indices:
        """The pool's index at each position (odd panels x trials x 6)."""
        is_odd = np.arange(PANELS) == self.answers[..., None]
        shown = np.broadcast_to(self.odd[:, None, None], is_odd.shape).copy()
        shown[~is_odd] = self.good[self.company].ravel()
        return shown

    def choices(self, subject: Subject) -> Floats:
        """Each position's share of the subject's choice (odd panels x trials x 6)."""
        return subject.odd_one_out(self.shown.reshape(-1, PANELS)).reshape(*self.answers.shape, PANELS)

    def credit(self, choices: Floats) -> Floats:
        return np.take_along_axis(choices, self.answers[..., None], axis=-1)[..., 0]


def deal(good: Indices, odd: Indices, rng: np.random.Generator) -> Trials:
    """Deal the good panels like cards, five to a trial, so that each is shown as often as the others.

    Every odd panel stands equally often at each position, so a bias for one position scores exactly chance.
    """
    hands = len(good) // (PANELS - 1)
    each = max(TRIALS_AN_ODD_PANEL, PANELS * -(-hands // (PANELS * len(odd))))
    decks = rng.permuted(np.tile(np.arange(len(good)), (-(-each * len(odd) // hands), 1)), axis=1)
    company = decks[:, : hands * (PANELS - 1)].reshape(-1, PANELS - 1)[: each * len(odd)]
    answers = rng.permuted(np.tile(np.arange(PANELS), (len(odd), each // PANELS)), axis=1)
    return Trials(good, odd, company.reshape(len(odd), each, PANELS - 1), answers)
