"""This module says how a subject's errors match one group's, condition by condition."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

import bench
from bench.api import stats
from bench.api.arrays import Floats
from bench.api.people import Group
from bench.humans import matching
from bench.humans.matching import Resampled, scaled_by_level
from bench_oddball.counts import Counts, counts_of
from bench_oddball.design import CHANCE, CONDITIONS, DEVIANTS, SHAPES
from bench_oddball.human import FEWEST_SHAPES


def match(counts: Counts, group: Group, settings: bench.Settings, *, shift: int | None = None) -> bench.Score:
    """Return `human_match` and `condition_r` over the conditions that both met, from the subject's counts.

    The replicates are those of `human_match` or, with a `shift`, those of r. Each group needs its own shift, so that
    its people's noise is independent of the other groups'.
    """
    theirs = counts_of(group)
    ours = counts.pooled_like(theirs.met)
    both = ours.met & theirs.met
    if (n := int(both.sum())) < FEWEST_SHAPES:
        return _undefined(f"only {n} conditions were met by both, and it takes {FEWEST_SHAPES}")
    if theirs.errors[both].std() <= stats.FLAT:
        return _undefined(matching.NO_PATTERN)
    if "deviant" in group.trials:
        return _within_shapes(ours, group, settings=settings, shift=shift)
    # There is nothing to resample within a shape, so the conditions are the sample.
    by = [name for name in CONDITIONS if name in group.trials]
    score = matching.over_conditions(ours.frame(), theirs.frame(), by, chance=CHANCE, settings=settings)
    if shift is None:
        return score
    draws = stats.resample_counts(settings.rng("resamples"), n)
    return replace(score, replicates=stats.pearson(ours.errors[both], theirs.errors[both], draws))


def _undefined(reason: str) -> bench.Score:
    return bench.Score(dict.fromkeys(("human_match", "condition_r"), bench.Measure.undefined(reason)))


@lru_cache(maxsize=64)
def _resamples(group: Group, task: str, seed: int) -> tuple[Floats, Floats]:
    """Return each condition's weight and the group's error rate on it, in the resamples that all subjects share."""
    settings, theirs = bench.Settings(task, seed), counts_of(group)
    # Rao and Wu's n - 1, since n draws understate the variance of so few.
    equal = np.full(len(DEVIANTS), 1 / len(DEVIANTS))
    drawn = settings.rng("deviants").multinomial(len(DEVIANTS) - 1, equal, (stats.REPLICATES, len(SHAPES)))
    shapes, _, deviants = np.nonzero(theirs.met)
    seen = theirs.trials[theirs.met].round().astype(np.intp)
    wrong = settings.rng("people").binomial(seen, theirs.errors[theirs.met], (stats.REPLICATES, len(seen)))
    return drawn[:, shapes, deviants].astype(np.float64), wrong / np.maximum(seen, 1)


def _within_shapes(ours: Counts, group: Group, *, settings: bench.Settings, shift: int | None) -> bench.Score:
    """Resample the deviants and people's errors. The shapes are the experiment's design, so they stay."""
    theirs = counts_of(group)
    both = ours.met & theirs.met
    weights, redrawn = (values[:, both[theirs.met]] for values in _resamples(group, settings.task, settings.seed))
    errors, n = ours.errors[both], int(both.sum())
    r = float(stats.pearson(errors, theirs.errors[both]))
    accuracy = Resampled(1 - errors.mean(), 1 - _mean(errors, weights))

    def scaled(pattern: Floats) -> tuple[bench.Measure, Floats]:
        return scaled_by_level(Resampled(r, pattern), accuracy, people=group.accuracy or 0, chance=CHANCE)

    if np.isnan(r):
        match, replicates = scaled(np.empty(0))
        measures = {"human_match": replace(match, n=n), "condition_r": bench.Measure(None, reason=stats.CONSTANT, n=n)}
        return bench.Score(measures, replicates=replicates if shift is None else ())
    resampled = _centred(stats.pearson(errors, redrawn, weights), r)
    noiseless = np.clip(resampled / np.sqrt(_reliability(errors, ours.trials[both], weights)), -1, 1)
    match, replicates = scaled(resampled)
    measures = {
        "human_match": replace(_reaching(match, scaled(noiseless)[0]), n=n),
        "condition_r": replace(_reaching(stats.bootstrap(r, resampled), stats.bootstrap(r, noiseless)), n=n),
    }
    if shift is None:
        return bench.Score(measures, replicates=replicates)
    return bench.Score(measures, replicates=_centred(stats.pearson(errors, np.roll(redrawn, shift, 0), weights), r))


def _mean(values: Floats, weights: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        means: Floats = weights @ values / weights.sum(axis=1)
    return means


def _centred(resampled: Floats, r: float) -> Floats:
    """Centre the resamples on r, in Fisher's z. Redrawn errors carry people's noise twice, which shrinks every r."""
    z, observed = (np.arctanh(np.clip(values, -1 + 1e-12, 1 - 1e-12)) for values in (resampled, r))
    centred: Floats = np.tanh(z - np.nanmedian(z) + observed)
    return centred


def _reliability(errors: Floats, trials: Floats, weights: Floats) -> Floats:
    """Return for each resample the share of the variance of the subject's error rates that is not trial noise."""
    noise = np.where(trials > 1, errors * (1 - errors) / np.maximum(trials - 1, 1), errors.var())
    spread = _mean(errors**2, weights) - _mean(errors, weights) ** 2
    return np.clip(1 - _mean(noise, weights) / np.maximum(spread, stats.FLAT), stats.FLAT, 1)


def _reaching(plain: bench.Measure, corrected: bench.Measure) -> bench.Measure:
    """Return the measure with an interval that also reaches what the subject would get from endless trials."""
    if plain.low is None or plain.high is None or corrected.low is None or corrected.high is None:
        return plain
    return bench.Measure(plain.value, min(plain.low, corrected.low), max(plain.high, corrected.high))
