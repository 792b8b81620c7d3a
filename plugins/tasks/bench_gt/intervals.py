"""This module says how much an accuracy would vary over fresh panels.

Accuracy is a U-statistic of the panels. Weighting each trial by the product of its six resample counts would
overstate the higher-order terms, so only the first-order (Hájek) projection is kept: each panel's count multiplies
that panel's own effect.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from bench import Measure, Settings
from bench.api import stats
from bench.api.arrays import Floats, Indices
from bench_gt.concepts import CONCEPTS, PANELS

FEWEST_GOOD, FEWEST_ODD = 10, 2
TOO_FEW = f"no interval: that takes at least {FEWEST_GOOD} good and {FEWEST_ODD} odd panels"
OVER_CONCEPTS = "too few panels to resample, so the interval takes each concept as one trial"


@dataclass(frozen=True)
class Estimate:
    """This is one concept's accuracy, and each panel's effect on it. The effects' squares add up to its variance."""

    accuracy: float
    odd_effects: Floats
    good_effects: Floats

    @property
    def has_interval(self) -> bool:
        return len(self.good_effects) >= FEWEST_GOOD and len(self.odd_effects) >= FEWEST_ODD

    def replicates(self, concept: str, settings: Settings) -> Floats:
        """Return the accuracy in resamples of the odd and of the good panels."""
        panels = len(self.odd_effects), len(self.good_effects)
        odd, good = _extra_draws(settings.task, settings.seed, concept, panels)
        return np.asarray(self.accuracy + odd @ self.odd_effects + good @ self.good_effects)


@lru_cache(maxsize=len(CONCEPTS))
def _extra_draws(task: str, seed: int, concept: str, panels: tuple[int, int]) -> list[Floats]:
    """Return how much more often than once each panel is drawn, in the resamples that all subjects share."""
    rng = Settings(task, seed).rng("resamples", concept)
    return [stats.resample_counts(rng, count) - 1 for count in panels]


def estimate(displays: Indices, answers: Indices, credit: Floats) -> Estimate:
    """Return one concept's estimate, from the panels shown, the odd one's position, and the subject's credit."""
    is_odd = np.arange(PANELS) == answers[:, None]
    owners, company = (np.unique(panels, return_inverse=True)[1] for panels in (displays[is_odd], displays[~is_odd]))
    odd, good, accuracy = owners.max() + 1, company.max() + 1, float(credit.mean())
    if good < FEWEST_GOOD or odd < FEWEST_ODD:
        return Estimate(accuracy, np.zeros(odd), np.zeros(good))
    trials = np.bincount(owners)
    by_odd = np.bincount(owners, credit) / trials
    # Given the good panels, the odd ones are independent, and their spread holds all the luck of pairs and trials.
    odd_effects = (by_odd - accuracy) * trials / len(credit) * np.sqrt(odd / (odd - 1))
    # So a good panel's effect counts only as far as it repeats from one odd panel to another.
    residuals = np.repeat(credit - by_odd[owners], PANELS - 1) / len(credit) * (good - 1) / (good - PANELS + 1)
    pairs = scipy.sparse.csr_array((residuals, (np.repeat(owners, PANELS - 1), company)), shape=(odd, good))
    effects = pairs.sum(axis=0)
    raw = effects @ effects
    repeated = (raw - pairs.data @ pairs.data) * odd / (odd - 1) * good / (good - 1)
    return Estimate(accuracy, odd_effects, effects * np.sqrt(repeated / raw) if repeated > 0 else np.zeros(good))


def mean(estimates: Sequence[Estimate]) -> Measure:
    """Return the mean over concepts, with Wilson's interval at the number of trials that its variance is worth."""
    accuracy, count = float(np.mean([concept.accuracy for concept in estimates])), len(estimates)
    if not all(concept.has_interval for concept in estimates):
        if count == 1:
            return Measure(accuracy, reason=TOO_FEW)
        # No score from 0 to 1 varies more than a single trial does, so this errs on the wide side.
        return Measure(accuracy, *stats.wilson(accuracy, 1 / count), reason=OVER_CONCEPTS, n=count)
    sources = [effects for concept in estimates for effects in (concept.odd_effects, concept.good_effects)]
    variances = np.array([effects @ effects for effects in sources]) / count**2
    # Near 0 or 1, ten odd panels that score alike do not prove that the next one will. So there the interval is at
    # least that of one trial for each odd panel. The power makes this floor fade well before chance.
    floor = (2 * accuracy - 1) ** 16 / sum(len(concept.odd_effects) for concept in estimates)
    spread = 0.0
    if variances.sum() > stats.FLAT**2:
        freedom = variances.sum() ** 2 / (variances**2 / [len(effects) - 1 for effects in sources]).sum()
        spread = (
            variances.sum() / (accuracy * (1 - accuracy)) * (scipy.special.stdtrit(freedom, 0.975) / stats.Z95) ** 2
        )
    return Measure(accuracy, *stats.wilson(accuracy, max(spread, floor)))
