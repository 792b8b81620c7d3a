"""This module says how a subject's errors match a group's over the conditions, and how well they could."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from bench.api import stats
from bench.api.arrays import Floats
from bench.api.measures import Measure
from bench.api.people import Group
from bench.api.task import AgeCurve, Score, Settings
from bench.humans.resampling import correlation_influence, normal_scores

FEWEST_PARTICIPANTS, FEWEST_CONDITIONS = 4, 4
NO_PATTERN = "the group errs alike in every condition, so it has no pattern to match"
NOT_ABOVE_CHANCE = "the group is not above chance"
_SPLITS = 200


class Resampled(NamedTuple):
    """This is an estimate with its value in each resample."""

    value: float
    replicates: Floats


def scaled_by_level(
    r: Resampled, accuracy: Resampled, *, people: float, chance: float, units: int | None = None, flat: str = ""
) -> tuple[Measure, Floats]:
    """Return level times pattern, with its replicates: r, scaled down as the accuracy falls from people's to chance.

    A subject that has no pattern has no r, and gets 0. With a reason in `flat`, its match is undefined instead.
    """
    if people <= chance:
        return Measure.undefined(NOT_ABOVE_CHANCE), np.empty(0)
    if np.isnan(r.value) and not flat:
        return Measure(0, 0, 0, f"set to 0 because r is undefined: {stats.CONSTANT}"), np.zeros(stats.REPLICATES)
    # Adding 0 keeps a product from being a negative zero.
    value = r.value * stats.level(accuracy.value, chance, people) + 0.0
    replicates = r.replicates * stats.level(accuracy.replicates, chance, people) + 0.0
    return stats.bootstrap(value, replicates, units, undefined=flat), replicates


def error_rates(counts: pd.DataFrame, by: Sequence[str]) -> pd.Series:
    """Return the share of errors in each combination of conditions, from a table of `trials` and `correct`."""
    totals = counts.groupby(list(by), sort=False, observed=True)[["trials", "correct"]].sum()
    return ((totals["trials"] - totals["correct"]) / totals["trials"]).round(12)


def accuracy_on(table: pd.DataFrame, group: Group | None, by: Sequence[str]) -> Floats:
    """Return a group's accuracy in the conditions of each row of a table, or NaN where it is unknown."""
    if group is None or not (by := [name for name in by if name in group.trials]):
        return np.full(len(table), np.nan)
    errors = error_rates(group.trials, by).rename("errors").reset_index()
    accuracies: Floats = 1 - table[list(by)].merge(errors, how="left")["errors"].to_numpy()
    return accuracies


def accuracy_by_age(trials: pd.DataFrame) -> list[AgeCurve]:
    """Return each group's accuracy in each year of age."""
    if not {"group", "age", "trials", "correct"} <= set(trials):
        return []
    rows = trials[trials["trials"] > 0].assign(age=np.floor(trials["age"])).dropna(subset=["age", "correct"])
    curves = {name: 1 - error_rates(group, ["age"]).sort_index() for name, group in rows.groupby("group")}
    return [AgeCurve(name, "accuracy", curve.index.tolist(), curve.tolist()) for name, curve in curves.items()]


def over_conditions(
    counts: pd.DataFrame, theirs: pd.DataFrame, by: Sequence[str], *, chance: float, settings: Settings
) -> Score:
    """Return `human_match` and `condition_r` over the conditions that both met, which are taken as the sample."""
    if not by:
        no_pattern = Measure.undefined("the task declares no `conditions`, so there is no pattern of errors to match")
        return Score({"human_match": no_pattern, "condition_r": no_pattern})
    rates = error_rates(counts, by).sort_index()
    errors, people = rates.to_numpy(), error_rates(theirs, by).reindex(rates.index).to_numpy()
    return level_times_pattern(errors, people, chance=chance, rng=settings.rng("resamples"))


def level_times_pattern(errors: Floats, theirs: Floats, *, chance: float, rng: np.random.Generator) -> Score:
    """Return r between two sets of error rates, and that times the subject's chance-corrected accuracy.

    `theirs` is NaN in a condition that the group did not meet, so that all groups share the resamples. These multiply
    draws from Fisher's z for r and from Student's t for accuracy.
    """
    met = np.isfinite(theirs)
    ours, people, n = errors[met], theirs[met], int(met.sum())
    r = stats.correlation(ours, people)

    def scored(match: Measure, replicates: ArrayLike = ()) -> Score:
        return Score({"human_match": replace(match, n=n), "condition_r": r}, replicates=replicates)

    if n < FEWEST_CONDITIONS:
        return scored(Measure.undefined(f"{n} conditions are too few"))
    if people.std() <= stats.FLAT:
        return scored(Measure.undefined(NO_PATTERN))
    pattern = Resampled(np.nan if r.value is None else r.value, resampled_pattern(errors, theirs, rng))
    moved = rng.standard_normal((stats.REPLICATES, len(errors)))[:, met] @ (ours.mean() - ours)
    t = scipy.special.stdtrit(n - 1, scipy.special.ndtr(normal_scores(moved)))
    accuracy = Resampled(1 - ours.mean(), 1 - ours.mean() + t * ours.std(ddof=1) / np.sqrt(n))
    return scored(*scaled_by_level(pattern, accuracy, people=1 - people.mean(), chance=chance))


def resampled_pattern(errors: Floats, theirs: Floats, rng: np.random.Generator) -> Floats:
    """Return replicates of r that span Fisher's interval. Subjects whose r rests on the same conditions move alike."""
    met = np.isfinite(theirs)
    r, influence, _ = correlation_influence(errors[met], theirs[met])
    moved = rng.standard_normal((stats.REPLICATES, len(errors)))[:, met] @ influence
    z = np.arctanh(np.clip(r, -1 + 1e-15, 1 - 1e-15)) + normal_scores(moved) / np.sqrt(met.sum() - 3)
    replicates: Floats = np.tanh(z)
    return replicates


def ceiling(
    trials: pd.DataFrame, by: Sequence[str], column: str = "correct", controls: Floats | None = None
) -> Measure:
    """Return the highest r that a group's means of a column allow: the root of their split-half reliability.

    `controls` have a row for each condition, in sorted order. The interval is Feldt's, for a reliability.
    """
    rows = trials.dropna(subset=column)
    person, n = pd.factorize(rows["participant"], sort=True)[0], rows["participant"].nunique()
    if n < FEWEST_PARTICIPANTS or not by:
        return Measure(None, reason=f"it takes conditions, and {FEWEST_PARTICIPANTS} or more participants", n=n)
    condition = rows.groupby(list(by), observed=True).ngroup().to_numpy()
    columns = np.stack([rows[column], rows["trials"]])
    whole = np.stack([np.bincount(condition, values) for values in columns])
    rng, halves = np.random.default_rng(0), []
    for _ in range(_SPLITS if len(rows) < 100_000 else _SPLITS // 10):
        in_first = (rng.permutation(n) % 2)[person]
        first = np.stack([np.bincount(condition, values * in_first) for values in columns])
        in_both = (first[1] > 0) & (first[1] < whole[1])
        if in_both.sum() > 3 + (0 if controls is None else controls.shape[1]):
            means = (sums / np.maximum(counts, 1) for sums, counts in (first, whole - first))
            halves.append(stats.pearson(next(means), next(means), in_both, controls))
    if np.isnan(halves).all():
        return Measure(None, reason="the halves share too few conditions, or do not differ between them", n=n)
    r = max(float(np.nanmean(halves)), -0.999)
    unreliability = 1 - 2 * r / (1 + r)  # After Spearman and Brown.
    signal = whole.shape[1] - 1 - (0 if controls is None else controls.shape[1])
    noise = max(len(np.unique(condition * n + person)) - whole.shape[1] - n + 1, 1)
    factors = np.array([1, *scipy.special.fdtri(signal, noise, [0.975, 0.025])])
    value, low, high = np.sqrt(np.clip(1 - unreliability * factors, 0, 1))
    return Measure(value, low, high, n=n)
