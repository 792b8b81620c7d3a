"""A lab's own trials, by group, and how a subject's errors match each group's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeGuard

import numpy as np
import pandas as pd

from bench.api import stats
from bench.api.arrays import Floats
from bench.api.measures import Measure
from bench.api.responses import Responses
from bench.api.tables import Table, commonest_spellings, fold
from bench.api.task import AgeCurve, Settings

COLUMNS = ("group", "participant", "age", "trials")
"""The optional columns of a table of trials."""
UNNAMED = "people"
FEWEST_PARTICIPANTS = 4
NO_PATTERN = "the group errs alike in every condition, so it has no pattern to match"
_SPLITS, _DRAWS = 200, 20_000
_NOT_ADULT = re.compile(r"(^|_)(non|not|pre|sub)_?adult")


def read_trials(table: Table, conditions: Mapping[str, Sequence[str | float]]) -> pd.DataFrame:
    """Counts of `trials` and `correct` by group, participant, age and condition, in an order that is not the file's.

    `conditions` gives each one's levels. A row is one trial, unless it has a count in `trials`.
    """
    return count_trials(table, {name: _levels(table, name, levels) for name, levels in conditions.items()})


def count_trials(table: Table, conditions: Mapping[str, Sequence[str | float]]) -> pd.DataFrame:
    """As `read_trials`, from each row's level of each condition."""
    rows = read_who(table).assign(**conditions)
    keys = list(rows)
    if "trials" in table:
        rows["trials"], rows["correct"] = _counts(table)
    else:
        rows["trials"], rows["correct"] = 1.0, table.flags("correct").astype(np.float64)
    return anonymous(rows.groupby(keys, dropna=False, as_index=False).sum())


def _counts(table: Table) -> tuple[Floats, Floats]:
    column = "correct" if "correct" in table else "errors"
    trials, counted = table.numbers("trials", low=1), table.numbers(column, low=0)
    if (over := counted > trials).any():
        raise table.error(int(over.argmax()), f"{column} is more than trials.")
    if counted.max() <= 1 < trials.max():
        raise table.error(
            int(trials.argmax()),
            f"beside trials, {column} must be a count, but it is never above 1. If trials numbers them, call it trial.",
        )
    return trials, counted if column == "correct" else trials - counted


def read_who(table: Table, *, blank: bool = False) -> pd.DataFrame:
    """Each row's group, participant ("" if the table has none) and age in years."""
    return pd.DataFrame(
        {
            "group": table.labels("group", UNNAMED, blank=blank),
            "participant": table.labels("participant", blank=blank),
            "age": table.numbers("age", 0, 120, blank=True) if "age" in table else np.nan,
        }
    )


def anonymous(rows: pd.DataFrame) -> pd.DataFrame:
    """Sorted rows, with participants numbered from 1 by their data, whatever their ids. 0 is for no id."""
    hashes = pd.util.hash_pandas_object(rows.drop(columns="participant"), index=False)
    own = hashes.groupby([rows["group"], rows["participant"]]).sum().rank(method="first").astype(int)
    numbers = own.reindex(pd.MultiIndex.from_frame(rows[["group", "participant"]])).to_numpy()
    return rows.assign(participant=numbers * (rows["participant"] != "")).sort_values(list(rows), ignore_index=True)


def count_participants(human: pd.DataFrame | None) -> int:
    """Of a table that `anonymous` has numbered."""
    if human is None or not {"group", "participant"} <= set(human):
        return 0
    return len(human.loc[human["participant"] != 0, ["group", "participant"]].drop_duplicates())


def _levels(table: Table, name: str, levels: Sequence[str | float]) -> list[str | float]:
    if all(isinstance(level, str) for level in levels):
        return list(table.names(name, map(str, levels)))
    near = np.isclose(table.numbers(name)[:, None], np.array(levels, dtype=np.float64))
    if not near.any(axis=1).all():
        row = int(near.any(axis=1).argmin())
        raise table.error(row, f"{name} is {table.text(name)[row]}, not one of {', '.join(map(str, levels))}.")
    return [levels[place] for place in near.argmax(axis=1)]


def holds_trials(human: pd.DataFrame | None) -> TypeGuard[pd.DataFrame]:
    """Whether a table is as `read_trials` gives it."""
    return human is not None and {*COLUMNS, "correct"} <= set(human)


def group_names(given: Iterable[str]) -> list[str]:
    """Each in its commonest spelling."""
    return commonest_spellings(list(given), UNNAMED)


def accuracy_by_age(human: pd.DataFrame) -> list[AgeCurve]:
    """For a table of trials with ages: each group's accuracy in each year of age."""
    if not {"group", "age", "correct"} <= set(human):
        return []
    rows = human.assign(age=np.floor(human["age"]), trials=human.get("trials", 1)).dropna(subset=["age", "correct"])
    rates = {name: 1 - error_rates(own, ["age"]).sort_index() for name, own in rows.groupby("group")}
    return [AgeCurve(name, "accuracy", each.index.tolist(), each.tolist()) for name, each in rates.items()]


def is_adult(group: str) -> bool:
    return "adult" in fold(group) and not _NOT_ADULT.search(fold(group))


def adults_among(groups: Iterable[str]) -> str | None:
    """The group that a headline is measured against: the only one, the one called adults, or the only adult one."""
    names = list(dict.fromkeys(groups))
    exact = [name for name in names if fold(name) in ("adult", "adults")]
    return next((found[0] for found in (names, exact, list(filter(is_adult, names))) if len(found) == 1), None)


def error_rates(counts: pd.DataFrame, by: Sequence[str]) -> pd.Series:
    totals = counts.groupby(list(by), sort=False, observed=True)[["trials", "correct"]].sum()
    return ((totals["trials"] - totals["correct"]) / totals["trials"]).round(12)


def match_groups(responses: Responses, by: Sequence[str], settings: Settings) -> dict[str, dict[str, Measure]]:
    """For each group of `--human`: r over the conditions that both saw, that r times level, and the group's ceiling."""
    assert settings.human is not None
    if not by:
        no_pattern = Measure.undefined("the task declares no `conditions`, so there is no pattern of errors to match")
        return {"condition_r_by_group": dict.fromkeys(settings.human["group"], no_pattern)}
    own = error_rates(responses.counts(by), by)
    found: dict[str, dict[str, Measure]] = {"condition_r_by_group": {}, "human_match_by_group": {}}
    for name, rows in settings.human.groupby("group"):
        errors, theirs = (rates.to_numpy() for rates in own.align(error_rates(rows, by), join="inner"))
        found["condition_r_by_group"][name] = stats.correlation(errors, theirs)
        found["human_match_by_group"][name] = level_times_pattern(
            errors, theirs, chance=responses.chance, rng=settings.rng("interval")
        )
    return found | group_facts(by, settings)


def group_facts(by: Sequence[str], settings: Settings) -> dict[str, dict[str, Measure]]:
    """Each group's split-half ceiling over the conditions, if `--human` has participants."""
    assert settings.human is not None
    if not settings.human["participant"].any():
        return {}
    ceilings = {
        name: ceiling(*by_participant(rows, by, sums="correct", counts="trials"), rng=settings.rng("halves"))
        for name, rows in settings.human.groupby("group")
    }
    return {"ceiling_by_group": ceilings}


def by_participant(
    rows: pd.DataFrame, by: Sequence[str], *, sums: str, counts: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two columns' totals, as participants x conditions."""
    totals = rows.groupby(["participant", *by])[[sums, counts]].sum().unstack(list(by), fill_value=0)
    return totals[sums], totals[counts]


def ceiling(
    sums: pd.DataFrame, counts: pd.DataFrame, *, rng: np.random.Generator, controls: Floats | None = None
) -> Measure:
    """The highest r that a group's means allow: the root of their split-half reliability, after Spearman and Brown."""
    if len(sums) < FEWEST_PARTICIPANTS:
        return Measure(None, reason=f"it takes {FEWEST_PARTICIPANTS} or more participants", n=len(sums))
    first = rng.permuted(np.tile(np.arange(len(sums)) % 2, (_SPLITS, 1)), axis=1)
    totals, weights = (np.stack([first, 1 - first]) @ each.to_numpy(np.float64) for each in (sums, counts))
    means, in_both = totals / np.maximum(weights, 1), (weights > 0).all(axis=0)
    usable = in_both.sum(axis=1) > 3 + (0 if controls is None else controls.shape[1])
    halves = np.array([np.nan])
    if usable.any():
        halves = stats.pearson(means[0, usable], means[1, usable], in_both[usable], controls)
    if np.isnan(halves).all():
        return Measure(None, reason="the halves share too few conditions, or do not differ between them", n=len(sums))
    r = max(float(np.nanmean(halves)), 0)
    return Measure(np.sqrt(2 * r / (1 + r)), n=len(sums))


def level_times_pattern(errors: Floats, theirs: Floats, *, chance: float, rng: np.random.Generator) -> Measure:
    """r between two sets of error rates, times the subject's level. The conditions are taken as the sample.

    The interval multiplies draws from Fisher's z for r and from Student's t for accuracy.
    """
    r, n = stats.correlation(errors, theirs), len(errors)
    if n < 4:
        return Measure(None, reason=f"{n} conditions are too few", n=n)
    if (people := 1 - float(theirs.mean())) <= chance:
        return Measure(None, reason="the group is not above chance", n=n)
    if theirs.std() <= stats.FLAT:
        return Measure(None, reason=NO_PATTERN, n=n)
    if r.value is None:
        return Measure(0, 0, 0, reason=f"set to 0 because r is undefined: {r.reason}", n=n)
    z = np.arctanh(np.clip(r.value, -1 + 1e-15, 1 - 1e-15)) + rng.standard_normal(_DRAWS) / np.sqrt(n - 3)
    accuracy = 1 - errors.mean() + rng.standard_t(n - 1, _DRAWS) * errors.std(ddof=1) / np.sqrt(n)
    value = r.value * stats.level(1 - errors.mean(), chance, people) + 0.0
    return replace(stats.bootstrap(value, np.tanh(z) * stats.level(accuracy, chance, people)), n=n)
