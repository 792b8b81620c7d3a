"""This module measures a model's dissimilarities against people's ratings of the same pairs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bench.api import plots, stats
from bench.api.advice import toml_text
from bench.api.arrays import Floats, Indices
from bench.api.errors import BenchError
from bench.api.measures import Measure
from bench.api.people import Group
from bench.api.result import GroupRecord, People, Result, storable
from bench.api.subject import Subject
from bench.api.tables import Table
from bench.api.tables.cells import listing
from bench.api.task import Score, Settings
from bench.humans.matching import ceiling
from bench.humans.records import with_match
from bench.humans.resampling import Items, correlation_influence, resampled_correlation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAIR, RATINGS = ["first", "second"], ("dissimilarity", "similarity")
FEWEST_PAIRS, BINS = 10, 10
SELF_PAIRS = "rate a picture against itself"
_MOST_CODES, _FEWEST_STEPS = 3, 3
Pairs = Callable[[], pd.DataFrame]
"""This is a task's method `pairs`, which unlike its table can be the key of a cache."""
MEANING = "The headline, human_match, measured against each group's own ratings"


def read_ratings(
    table: Table, first: Indices, second: Indices, *, missing: Sequence[str] | None = None
) -> pd.DataFrame:
    """Return each row's pair and `rating`, which is higher for pictures that are less alike.

    `first` and `second` are the pictures' rows in the pool. A picture that was rated against itself is left out.
    `missing` are the declared codes for no answer. An empty list says that every value is a rating.
    """
    if len(given := [name for name in RATINGS if name in table]) != 1:
        raise BenchError(f"{table.path} needs either a column dissimilarity or a column similarity.")
    values = table.numbers(given[0])
    if missing is None or missing:
        _refuse_codes(table[first != second], given[0], values[first != second], missing or ())
    rating = values * (1 if given[0] == "dissimilarity" else -1)
    rows = pd.DataFrame({"first": np.minimum(first, second), "second": np.maximum(first, second), "rating": rating})
    return rows.assign(correct=np.nan)[first != second]


def _refuse_codes(table: Table, column: str, values: Floats, missing: Sequence[str]) -> None:
    """Refuse a few values that lie further from all the other ratings than those lie from each other."""
    steps = np.unique(values)
    for below, above in sorted(product(range(_MOST_CODES + 1), repeat=2), key=sum, reverse=True):
        scale = steps[below : max(len(steps) - above, 0)]
        if len(scale) < _FEWEST_STEPS or not below + above:
            continue
        codes = np.setdiff1d(steps, scale)
        if (np.maximum(scale[0] - codes, codes - scale[-1]) > np.ptp(scale)).all():
            texts = [f"{code:.15g}" for code in codes]
            table.refuse(
                np.isin(values, codes),
                f"{column} has {listing(map(toml_text, texts))}, and all other ratings are from {scale[0]:g} to "
                f"{scale[-1]:g}. If that means no answer, empty those cells, or add it at the top of a folder's "
                f"task.toml: missing = {toml_text([*missing, *texts])}. "
                "If every value there is a rating, write missing = [].",
            )


def dissimilarities(subject: Subject, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs with the subject's dissimilarity, in the seven digits that its features have."""
    apart = 1 - subject.paired(pairs["first"].to_numpy(), pairs["second"].to_numpy())
    return pairs[PAIR].assign(dissimilarity=apart.round(12).astype(np.float32))


@lru_cache(maxsize=64)
def _rated(group: Group, scaled: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a group's ratings from 0 to 1, and each pair's mean. If they are `scaled`, each rater has their own scale.

    A rating's `pair` is its row among the means.
    """
    scales = group.trials.groupby("participant" if scaled else "group")["rating"]
    low, high = scales.transform("min"), scales.transform("max")
    # One rating throughout makes no scale, and says nothing.
    rows = group.trials.assign(rating=(group.trials["rating"] - low) / (high - low))[high > low]
    rows = rows.assign(pair=rows.groupby(PAIR).ngroup(), total=rows["rating"] * rows["trials"])
    means = rows.groupby(PAIR, as_index=False)[["total", "trials"]].sum()
    return rows, means.assign(rating=(means["total"] / means["trials"]).round(12)).drop(columns="total")


def measure_ratings(
    pairs: Pairs, responses: pd.DataFrame, settings: Settings, *, of_a_lab: bool = False, scaled: bool = False
) -> Score:
    """Return the match with the reference group, and a record of each group if the people are a lab's."""
    assert settings.humans
    assert settings.reference
    groups = settings.humans.groups
    matches = {
        group: _match(pairs(), responses, group, settings, scaled=scaled)
        for group in {settings.reference, *groups.values()}
    }
    score = replace(matches[settings.reference], responses=responses)
    if not of_a_lab:
        return score
    records = {name: with_match(describe(pairs, group, scaled), matches[group]) for name, group in groups.items()}
    people = People(match="human_match", meaning=MEANING, groups=records)
    return replace(score, people=people, breakdowns=people.breakdowns())


@lru_cache(maxsize=64)
def describe(pairs: Pairs, group: Group, scaled: bool) -> GroupRecord:
    """Return a group's size, and the highest headline that the noise in its ratings allows."""
    (rows, means), unmarked = _rated(group, scaled), Measure.undefined("a rating is neither right nor wrong")
    highest = ceiling(rows, ["pair"], "total", controls=_controls(means, pairs())) if group.participants else None
    return GroupRecord(participants=group.participants, trials=group.count, accuracy=unmarked, ceiling=highest)


def _controls(rated: pd.DataFrame, pairs: pd.DataFrame) -> Floats | None:
    values = rated[PAIR].merge(pairs, how="left").drop(columns=PAIR)
    return values.round(12).rank(pct=True).to_numpy() if len(values.columns) else None


def _match(
    pairs: pd.DataFrame, responses: pd.DataFrame, group: Group, settings: Settings, *, scaled: bool = False
) -> Score:
    rows, means = _rated(group, scaled)
    model = means[PAIR].merge(responses, how="left")["dissimilarity"]
    if model.isna().any():
        raise BenchError("The result lacks some of the pairs that these people rated. Run the model again.")
    if len(means) < FEWEST_PAIRS:
        too_few = Measure.undefined(f"{len(means)} pairs have ratings that vary, and it takes {FEWEST_PAIRS}")
        return Score(dict.fromkeys(("human_match", "rating_r"), too_few))
    x, y, pair = model.rank(pct=True).to_numpy(), means["rating"].rank(pct=True).to_numpy(), rows["pair"].to_numpy()
    # A rating's share of its pair's mean, and how far it pulls that mean on the scale of the ranks.
    share = rows["trials"].to_numpy() / means["trials"].to_numpy()[pair]
    pull = (rows["rating"].to_numpy() - means["rating"].to_numpy()[pair]) * y.std() / (means["rating"].std(ddof=0) or 1)
    # All groups' pairs are numbered alike, so that their matches are paired too.
    item = means[PAIR].merge(pairs[PAIR].reset_index(), how="left")["index"].to_numpy()[pair]
    items, measures, replicates = Items(pairs[PAIR].to_numpy()), {}, {}
    for name, controls in (("human_match", _controls(means, pairs)), ("rating_r", None)):
        r, influence, slope = correlation_influence(x, y, controls)
        of_ratings = share * (influence[pair] + slope[pair] * pull)
        moved = items.deviations(of_ratings, item, rows["participant"].to_numpy(), settings.rng("resamples"))
        replicates[name] = resampled_correlation(r, moved)
        measures[name] = replace(stats.bootstrap(r, replicates[name]), n=len(means))
    bins = means["rating"].groupby(np.ceil(x * BINS)).mean().reindex(range(1, BINS + 1))
    return Score(measures, replicates=replicates["human_match"], details={"ratings_by_tenth": storable(bins)})


def ratings_figure(results: Sequence[Result]) -> Figure:
    figure, (curves, scores) = plots.new_figure(1, 2, (8.5, 3.8), narrow=(2, 1, 4.4), width_ratios=(1.5, 1))
    for result, colour, offset in plots.side_by_side(results, 0.6):
        ratings = np.array(result.details.get("ratings_by_tenth", [None] * BINS), dtype=np.float64)
        tenths = np.flatnonzero(np.isfinite(ratings))  # Pairs that tie for a model leave some tenths empty.
        curves.plot(tenths + 1, ratings[tenths], "o-", color=colour, markersize=3, label=plots.plain(result.model))
        plots.dots(
            scores, np.arange(2) + offset, [result.measures[name] for name in ("rating_r", "human_match")], colour
        )
    curves.set(xlabel="the model's dissimilarity, in tenths of the pairs", xticks=range(1, BINS + 1))
    curves.set_ylabel("people's dissimilarity, 0 to 1")
    scores.axhline(0, color=plots.REFERENCE, linestyle=":")
    scores.set(xticks=[0, 1], xticklabels=["plain", "beyond the controls"], xlim=(-0.5, 1.5), ylabel="rank correlation")
    plots.legend(figure)
    return figure
