"""This module says how a subject's errors match one group's, condition by condition."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench.api.arrays import Floats
from bench.humans import matching
from bench.humans.data import Group
from bench_oddball.design import CHANCE, CONDITIONS, DEVIANTS, SHAPES
from bench_oddball.human import FEWEST_SHAPES, counts_of, factors


def match(counts: pd.DataFrame, group: Group, settings: bench.Settings, *, shift: int | None = None) -> bench.Score:
    """Return `human_match` and `condition_r` over the conditions that both met, from the subject's counts.

    The replicates are those of `human_match` or, with a `shift`, those of r. Each group needs its own shift, so that
    its people's noise is independent of the other groups'.
    """
    theirs, by = _people(group), factors(group)
    totals = counts.groupby(by, as_index=False)[["trials", "correct"]].sum()
    ours = theirs[by].merge(totals, how="left").dropna()
    errors, their_errors = _errors(ours), _errors(theirs)[ours.index]
    if len(ours) < FEWEST_SHAPES:
        return _undefined(f"only {len(ours)} conditions were met by both, and it takes {FEWEST_SHAPES}")
    if their_errors.std() <= stats.FLAT:
        return _undefined(matching.NO_PATTERN)
    if "deviant" not in by:
        # There is nothing to resample within a shape, so the conditions are the sample.
        score = matching.over_conditions(counts, theirs, by, chance=CHANCE, settings=settings)
        draws = stats.resample_counts(settings.rng("resamples"), len(ours))
        return score if shift is None else replace(score, replicates=stats.pearson(errors, their_errors, draws))
    score = _within_shapes(ours, group, settings=settings, shift=shift)
    if (group.accuracy or 0) > CHANCE:
        return score
    no_level = bench.Measure.undefined(matching.NOT_ABOVE_CHANCE)
    return replace(score, measures={**score.measures, "human_match": no_level})


def _undefined(reason: str) -> bench.Score:
    return bench.Score(dict.fromkeys(("human_match", "condition_r"), bench.Measure.undefined(reason)))


@lru_cache(maxsize=64)
def _people(group: Group) -> pd.DataFrame:
    """Return a group's counts in the order of the design, so that the order of a table's rows changes no resample."""
    grid = pd.MultiIndex.from_product([CONDITIONS[name] for name in factors(group)], names=factors(group))
    return grid.to_frame(index=False).merge(counts_of(group))


@lru_cache(maxsize=64)
def _resamples(group: Group, task: str, seed: int) -> tuple[Floats, Floats]:
    """Return each condition's weight and the group's error rate on it, in the resamples that all subjects share."""
    settings, theirs = bench.Settings(task, seed), _people(group)
    # Rao and Wu's n - 1, since n draws understate the variance of so few.
    equal = np.full(len(DEVIANTS), 1 / len(DEVIANTS))
    drawn = settings.rng("deviants").multinomial(len(DEVIANTS) - 1, equal, (stats.REPLICATES, len(SHAPES)))
    weights = drawn[:, theirs["shape"].map(SHAPES.index), theirs["deviant"].map(DEVIANTS.index)].astype(np.float64)
    seen = theirs["trials"].round().to_numpy(np.intp)
    wrong = settings.rng("people").binomial(seen, _errors(theirs), (stats.REPLICATES, len(seen)))
    return weights, wrong / np.maximum(seen, 1)


def _errors(counts: pd.DataFrame) -> Floats:
    return np.asarray((1 - counts["correct"] / counts["trials"]).round(12), dtype=np.float64)


def _within_shapes(ours: pd.DataFrame, group: Group, *, settings: bench.Settings, shift: int | None) -> bench.Score:
    """Resample the deviants and people's errors. The shapes are the experiment's design, so they stay."""
    weights, redrawn = (values[:, ours.index] for values in _resamples(group, settings.task, settings.seed))
    errors, theirs, accuracy, n = _errors(ours), _people(group), group.accuracy or 0, len(ours)

    if np.isnan(r := float(stats.pearson(errors, _errors(theirs)[ours.index]))):
        zero = bench.Measure(0, 0, 0, reason=f"set to 0 because r is undefined: {stats.CONSTANT}", n=n)
        measures = {"human_match": zero, "condition_r": bench.Measure(None, reason=stats.CONSTANT, n=n)}
        return bench.Score(measures, replicates=np.zeros(stats.REPLICATES) if shift is None else ())
    resampled = _centred(stats.pearson(errors, redrawn, weights), r)
    level = float(stats.level(1 - errors.mean(), CHANCE, accuracy))
    levels = stats.level(1 - _mean(errors, weights), CHANCE, accuracy)
    noiseless = np.clip(resampled / np.sqrt(_reliability(errors, ours["trials"].to_numpy(), weights)), -1, 1)
    measures = {
        "human_match": replace(_reaching(r * level + 0.0, resampled * levels, noiseless * levels), n=n),
        "condition_r": replace(_reaching(r, resampled, noiseless), n=n),
    }
    if shift is None:
        return bench.Score(measures, replicates=resampled * levels)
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


def _reaching(value: float, resampled: Floats, noiseless: Floats) -> bench.Measure:
    """Return the value with an interval that also reaches what the subject would get from endless trials."""
    plain, corrected = stats.bootstrap(value, resampled), stats.bootstrap(value, noiseless)
    if plain.low is None or plain.high is None or corrected.low is None or corrected.high is None:
        return plain
    return bench.Measure(value, min(plain.low, corrected.low), max(plain.high, corrected.high))
