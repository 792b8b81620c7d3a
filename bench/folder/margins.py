"""Where the sample is the very picture of the answer, an encoder never errs, but its margins follow people's errors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bench.api import stats
from bench.api.measures import Measure, MeasureInfo
from bench.api.responses import Responses
from bench.api.task import Score, Settings
from bench.folder.design import Design
from bench.humans.matching import FEWEST_CONDITIONS, NO_PATTERN
from bench.humans.resampling import correlation_influence, normal_scores

INFO = MeasureInfo(
    "whether the model's closest calls are those on which people err: the rank correlation, over the trials, of its "
    "margin with people's accuracy",
    0,
    1,
)
_SAME_MARGIN = "the subject's margins do not differ, as when its bare choices are never wrong"
_GUESSES = "the subject is not reliably above chance, so its margins say nothing"
_RANKS = 1.06
"""A rank correlation's z varies this much more than Pearson's (Fieller, Hartley & Pearson 1957)."""


def margin_r(design: Design, responses: Responses, rows: pd.DataFrame, settings: Settings) -> Score:
    """Return the rank correlation over the items. `rows` are a group's answers on the trials that the subject met."""
    point, items = pd.factorize(design.item_of(rows), sort=True)
    by_item = responses.table[["correct"]].assign(margin=responses.margins()).groupby(design.item_of(responses.table))
    subject, trials, n = by_item.mean().loc[items], rows["trials"].to_numpy(), len(items)
    share, right = trials / np.bincount(point, trials)[point], rows["correct"].to_numpy() / trials
    people = np.bincount(point, share * right).astype(np.float64)
    # Rounding keeps the last bits of a sum from breaking a tie.
    x, y = (pd.Series(values).round(12).rank(pct=True).to_numpy() for values in (subject["margin"], people))
    r, influence, slope = correlation_influence(x, y)
    obstacles = {
        f"{n} trials are too few": n < FEWEST_CONDITIONS,
        NO_PATTERN: y.std() <= stats.FLAT,
        _GUESSES: stats.wilson(subject["correct"].mean(), 1 / n)[0] <= design.chance,
        _SAME_MARGIN: np.isnan(r),
    }
    if reason := next((reason for reason, applies in obstacles.items() if applies), None):
        return Score({"margin_r": Measure(None, reason=reason, n=n)})
    pull = (right - people[point]) * y.std() / people.std()
    moved = design.moved(share * (influence[point] + slope[point] * pull), rows, settings)
    # A margin is of two pictures. Among few, each is in so many items that the mean hides some of its influence,
    # and their spread is itself uncertain. Without this, twelve pictures in all pairs gave 90% coverage.
    pictures = len(np.unique(design.items.pictures[items]))
    moved *= (pictures - 1) / max(pictures - 2, 1) * stats.widening(pictures)
    # Few items may well fall into one order by luck, and then show no spread of their own.
    nearly_one = 1 - 6 / (n**3 - n)
    centre = float(np.clip(r, -nearly_one, nearly_one))
    spread = max(moved.std() / (1 - centre**2), np.sqrt(_RANKS / (n - 3)))
    replicates = np.tanh(np.arctanh(centre) + spread * normal_scores(moved))
    return Score({"margin_r": replace(stats.bootstrap(r, replicates), n=n)}, replicates=replicates)
