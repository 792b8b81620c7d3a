"""How a subject's errors match one group's, condition by condition."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import bench
from bench.api import people, stats
from bench.api.arrays import Floats
from bench_oddball.design import CHANCE, CONDITIONS, DEVIANTS, SHAPES
from bench_oddball.human import FEWEST_SHAPES, Group


@dataclass(frozen=True)
class Match:
    r: bench.Measure
    human_match: bench.Measure
    replicates: Floats | tuple[()] = ()
    units: int | None = None


def match(counts: pd.DataFrame, group: Group, settings: bench.Settings) -> Match:
    """Over the conditions that both met. `counts` holds the subject's `trials` and `correct`."""
    grid = pd.MultiIndex.from_product([CONDITIONS[name] for name in group.factors], names=group.factors)
    own, theirs = (_on(grid, each) for each in (counts, group.counts))
    both = ((own["trials"] > 0) & (theirs["trials"] > 0)).to_numpy()
    if both.sum() < FEWEST_SHAPES:
        too_few = bench.Measure.undefined(f"only {both.sum()} conditions were met by both")
        return Match(too_few, too_few)
    if _errors(theirs[both]).std() <= stats.FLAT:
        flat = bench.Measure.undefined(people.NO_PATTERN)
        return Match(flat, flat)
    if "deviant" in group.factors:
        found = _within_shapes(own[both], theirs, accuracy=group.accuracy, settings=settings)
    else:
        found = _over_shapes(_errors(own[both]), _errors(theirs[both]), settings)
    if group.accuracy <= CHANCE:
        return Match(found.r, bench.Measure.undefined("the group is not above chance"))
    return found


def _on(grid: pd.MultiIndex, counts: pd.DataFrame) -> pd.DataFrame:
    totals = counts.groupby(list(grid.names), as_index=False)[["trials", "correct"]].sum()
    return grid.to_frame(index=False).merge(totals, how="left").fillna(0)


def _errors(counts: pd.DataFrame) -> Floats:
    rates: Floats = (1 - counts["correct"] / counts["trials"].clip(lower=1)).round(12).to_numpy(np.float64)
    return rates


def _within_shapes(own: pd.DataFrame, theirs: pd.DataFrame, *, accuracy: float, settings: bench.Settings) -> Match:
    """The shapes are the experiment's design, so they stay. Deviants and people's errors are resampled."""
    # Rao and Wu's n - 1, since n draws understate the variance of so few.
    shares = np.full(len(DEVIANTS), 1 / len(DEVIANTS))
    drawn = settings.rng("deviants").multinomial(len(DEVIANTS) - 1, shares, (stats.REPLICATES, len(SHAPES)))
    weights = drawn[:, own["shape"].map(SHAPES.index), own["deviant"].map(DEVIANTS.index)].astype(np.float64)
    seen = theirs["trials"].round().to_numpy(np.intp)
    redrawn = settings.rng("people").binomial(seen, _errors(theirs), (stats.REPLICATES, len(seen))) / np.maximum(
        seen, 1
    )
    errors, observed = _errors(own), _errors(theirs)[own.index]

    r, resampled = float(stats.pearson(errors, observed)), stats.pearson(errors, redrawn[:, own.index], weights)
    if np.isnan(r):
        zero = bench.Measure(0, 0, 0, reason=f"set to 0 because r is undefined: {stats.CONSTANT}", n=len(own))
        return Match(bench.Measure(None, reason=stats.CONSTANT, n=len(own)), zero, np.zeros(stats.REPLICATES))
    resampled = _centred(resampled, r)
    level = float(stats.level(1 - errors.mean(), CHANCE, accuracy))
    levels = stats.level(1 - _mean(errors, weights), CHANCE, accuracy)
    noiseless = np.clip(resampled / np.sqrt(_reliability(errors, own["trials"].to_numpy(), weights)), -1, 1)
    return Match(
        r=replace(_reaching(r, resampled, noiseless), n=len(own)),
        human_match=replace(_reaching(r * level + 0.0, resampled * levels, noiseless * levels), n=len(own)),
        replicates=resampled * levels,
    )


def _mean(values: Floats, weights: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        means: Floats = weights @ values / weights.sum(axis=1)
    return means


def _centred(resampled: Floats, r: float) -> Floats:
    """Redrawn errors carry people's noise twice, which shrinks every r. This takes that shift out, in Fisher's z."""
    z, own = (np.arctanh(np.clip(values, -1 + 1e-12, 1 - 1e-12)) for values in (resampled, r))
    centred: Floats = np.tanh(z - np.nanmedian(z) + own)
    return centred


def _reliability(errors: Floats, trials: Floats, weights: Floats) -> Floats:
    """In each resample: the share of the differences between the subject's error rates that is not trial noise."""
    noise = np.where(trials > 1, errors * (1 - errors) / np.maximum(trials - 1, 1), errors.var())
    spread = _mean(errors**2, weights) - _mean(errors, weights) ** 2
    return np.clip(1 - _mean(noise, weights) / np.maximum(spread, stats.FLAT), stats.FLAT, 1)


def _reaching(value: float, resampled: Floats, noiseless: Floats) -> bench.Measure:
    """An interval that also reaches what the subject would get from endless trials."""
    plain, corrected = stats.bootstrap(value, resampled), stats.bootstrap(value, noiseless)
    if plain.low is None or plain.high is None or corrected.low is None or corrected.high is None:
        return plain
    return bench.Measure(value, min(plain.low, corrected.low), max(plain.high, corrected.high))


def _over_shapes(errors: Floats, theirs: Floats, settings: bench.Settings) -> Match:
    """Without deviants there is nothing to resample within a shape, so the conditions are the sample."""
    found = people.level_times_pattern(errors, theirs, chance=CHANCE, rng=settings.rng("interval"))
    draws = stats.resample_counts(settings.rng("resamples"), len(errors))
    levels = stats.level(1 - draws @ errors / len(errors), CHANCE, max(1 - theirs.mean(), CHANCE + stats.FLAT))
    replicates = np.nan_to_num(stats.pearson(errors, theirs, draws)) * levels
    return Match(stats.correlation(errors, theirs), found, replicates, len(errors))
