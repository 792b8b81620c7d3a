"""Simulated observers whose true accuracy is known, to see how often the intervals hold it."""

import numpy as np

from bench import Measure, Subject
from bench_gt import intervals
from bench_gt.concepts import CHANCE, PANELS
from bench_gt.trials import Floats, deal


def features(rng: np.random.Generator, good: int, odd: int, dimensions: int, signal: float) -> Floats:
    """Random features, good panels first. With a `signal`, the good ones gather around one direction."""
    noise = rng.normal(size=(good + odd, dimensions))
    noise[:good, 0] += signal
    return noise


def true_accuracy(rng: np.random.Generator, dimensions: int, signal: float, trials: int = 100_000) -> float:
    """The accuracy over trials that share no panel."""
    if not signal:
        return CHANCE
    shown = features(rng, trials * (PANELS - 1), trials, dimensions, signal).reshape(PANELS, trials, dimensions)
    shown /= np.linalg.norm(shown, axis=-1, keepdims=True)
    return float(np.mean((shown * shown.sum(axis=0)).sum(axis=-1).argmin(axis=0) == PANELS - 1))


def simulate(rng: np.random.Generator, good: int, odd: int, dimensions: int, signal: float) -> intervals.Estimate:
    """One concept, with fresh panels and trials."""
    trials = deal(np.arange(good), good + np.arange(odd), rng)
    subject = Subject(features(rng, good, odd, dimensions, signal))
    return intervals.estimate(trials, trials.credit(trials.choices(subject)))


def covered(estimates: list[intervals.Estimate], concepts: int, truth: float) -> float:
    """The share of intervals that hold the truth, when each is for the mean of so many concepts."""
    starts = range(0, len(estimates) - concepts + 1, concepts)
    return float(np.mean([_holds(intervals.mean(estimates[start : start + concepts]), truth) for start in starts]))


def _holds(measure: Measure, truth: float) -> bool:
    return measure.low is not None and measure.high is not None and measure.low <= truth <= measure.high
