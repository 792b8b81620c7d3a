"""Simulated observers whose true accuracy is known, to see how often the intervals hold it."""

from dataclasses import dataclass

import numpy as np

from bench import Measure, Subject
from bench.api.arrays import Floats
from bench_gt import intervals, taught
from bench_gt.concepts import CHANCE, PANELS
from bench_gt.trials import deal_concept


@dataclass(frozen=True)
class Observer:
    """Gaussian features. With a `signal`, the good panels gather around one direction."""

    dimensions: int
    signal: float = 0
    blind: float = 0
    """The share of odd panels that look like good ones."""

    def features(self, rng: np.random.Generator, good: int, odd: int) -> Floats:
        noise = rng.normal(size=(good + odd, self.dimensions))
        noise[:good, 0] += self.signal
        noise[good:, 0] += self.signal * (rng.random(odd) < self.blind)
        return noise

    def true_accuracy(self, rng: np.random.Generator, trials: int = 200_000) -> float:
        """The accuracy over trials that share no panel."""
        if not self.signal:
            return CHANCE
        displays = self.features(rng, trials * (PANELS - 1), trials).reshape(PANELS, trials, self.dimensions)
        displays /= np.linalg.norm(displays, axis=-1, keepdims=True)
        return float(np.mean((displays * displays.sum(axis=0)).sum(axis=-1).argmin(axis=0) == PANELS - 1))

    def simulate(self, rng: np.random.Generator, good: int, odd: int) -> intervals.Estimate:
        """One concept, with fresh panels and trials."""
        displays, answers = deal_concept(np.arange(good), good + np.arange(odd), rng)
        shares = Subject(self.features(rng, good, odd)).odd_one_out(displays)
        return intervals.estimate(displays, answers, shares[np.arange(len(displays)), answers])

    def simulate_taught(self, rng: np.random.Generator, good: int, odd: int) -> intervals.Estimate:
        """One concept's readout, on fresh panels."""
        similarities = Subject(self.features(rng, good, odd)).similarity(range(good + odd))
        return taught.estimate(similarities, np.arange(good + odd) >= good, rng)


OBSERVERS = {
    "random, 256 features": Observer(256),
    "random, 2 features": Observer(2),
    "middling": Observer(16, signal=2),
    "near the ceiling": Observer(16, signal=4),
    "blind to one odd panel in five": Observer(16, signal=6, blind=0.2),
}


def covered(estimates: list[intervals.Estimate], concepts: int, truth: float) -> float:
    """The share of intervals that hold the truth, when each is for the mean of so many concepts."""
    starts = range(0, len(estimates) - concepts + 1, concepts)
    return float(np.mean([_holds(intervals.mean(estimates[start : start + concepts]), truth) for start in starts]))


def _holds(measure: Measure, truth: float) -> bool:
    return measure.low is not None and measure.high is not None and measure.low <= truth <= measure.high
