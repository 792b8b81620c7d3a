"""This module gives a group's own accuracy, and error consistency, which is how far two subjects err together."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from bench.api import stats
from bench.api.arrays import Floats, Indices
from bench.api.measures import Measure

FEWEST_SHARED = 10
"""Two subjects must both have met this many trials."""
_MOST_CLUSTERS, _MOST_PAIRED = 500, 1000


def display_hashes(trials: pd.DataFrame) -> pd.Series:
    """Return a hash of each trial's pictures in their places, from a table in the layout of `Responses.to_frame`."""
    pictures = trials.filter(regex=r"^(option_\d+|sample)$").sort_index(axis=1)
    return pd.util.hash_pandas_object(pictures.astype(np.int64), index=False)


def accuracy(trials: pd.DataFrame) -> Measure:
    """Return a group's accuracy with Wilson's interval, corrected for clustering by participant. n is participants."""
    people = trials.groupby("participant")[["correct", "trials"]].sum()
    total, count = people["trials"].sum(), len(people)
    rate, per_trial = people["correct"].sum() / total, 1 / total
    if count > 1 and 0 < rate < 1:
        widening = stats.widening(count) ** 2
        variance = ((people["correct"] - rate * people["trials"]) ** 2).sum() / total**2 * widening
        per_trial = float(np.clip(variance / (rate * (1 - rate)), per_trial, max(per_trial, 1 / count) * widening))
    return Measure(rate, *stats.wilson(rate, per_trial), n=count)


def kappa(trials: Floats, first: Floats, second: Floats, *, both: Floats) -> Floats:
    """Return Cohen's kappa on right and wrong (Geirhos et al. 2020), from counts of shared trials and right answers."""
    with np.errstate(invalid="ignore", divide="ignore"):
        a, b = first / trials, second / trials
        by_chance = a * (1 - b) + b * (1 - a)
        values: Floats = np.where(by_chance > stats.FLAT, 2 * (both / trials - a * b) / by_chance, np.nan)
    return values


def error_consistency(answers: pd.DataFrame, subject: Floats, rng: np.random.Generator) -> Measure:
    """Return the mean kappa with each participant. `subject` is its credit on each row of `answers`, or NaN."""
    met = answers.assign(subject=subject).dropna(subset="subject")
    met = met[met.groupby("participant")["subject"].transform("size") >= FEWEST_SHARED]
    if met.empty:
        return Measure.undefined(f"it shares fewer than {FEWEST_SHARED} trials with each participant")
    # Many trials are resampled in clusters, which are as good as random, since a hash puts them together.
    person, cluster = pd.factorize(met["participant"])[0], pd.factorize(met["display"], sort=True)[0] % _MOST_CLUSTERS
    # Row 0 is the estimate. The others resample both the trials and the participants.
    trials, persons = (
        np.vstack([np.ones(n), stats.resample_counts(rng, n)]) for n in (cluster.max() + 1, person.max() + 1)
    )
    mine, theirs = met["subject"].to_numpy(), met["correct"].to_numpy()
    shared, first, second, both = (
        trials @ _matrix(values, cluster, person).toarray()
        for values in (np.ones(len(met)), mine, theirs, mine * theirs)
    )
    kappas = kappa(shared, first, second, both=both)
    with np.errstate(invalid="ignore"):
        means = np.nansum(kappas * persons, axis=1) / (np.isfinite(kappas) * persons).sum(axis=1)
    mean = stats.bootstrap(means[0], means[1:], undefined="both are always right, or always wrong")
    return replace(mean, n=int(np.isfinite(kappas[0]).sum()))


def among_people(answers: pd.DataFrame) -> Measure:
    """Return the mean kappa of two participants, which is about the most that a model can reach."""
    person, display = (pd.factorize(answers[name])[0] for name in ("participant", "display"))
    met, right = (
        _matrix(values, person, display)[:_MOST_PAIRED] for values in (np.ones(len(answers)), answers["correct"])
    )
    shared, first, both = ((a @ b.T).toarray() for a, b in ((met, met), (right, met), (right, right)))
    pairs = kappa(shared, first, first.T, both=both)[np.triu(shared >= FEWEST_SHARED, 1)]
    if not np.isfinite(pairs).any():
        return Measure.undefined("no two participants share enough trials on which either errs")
    return Measure(float(np.nanmean(pairs)), n=np.isfinite(pairs).sum())


def _matrix(values: Floats, rows: Indices, columns: Indices) -> "scipy.sparse.csr_array":
    return scipy.sparse.csr_array((values, (rows, columns)))
