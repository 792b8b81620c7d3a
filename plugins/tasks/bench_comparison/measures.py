"""This module fits the weight of each cue in a subject's choices, and matches that on number with people's."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench.api.arrays import Floats
from bench.api.people import Group
from bench.humans.matching import error_rates
from bench_comparison import human, probit
from bench_comparison.design import CUES, ORDERS, WEIGHTS

FEWEST_TRIALS = 20
_TOO_FEW = f"four weights take at least {FEWEST_TRIALS} answers"
_KINDS = ["ratio", "pair", "order"]
NEVER_WRONG = "the subject is never wrong, so its weights have no finite value: it is sharper than people"
_NO_WEIGHTS = "the choices follow from the cues without error, so no weight is finite"
_OTHER_CUES = "the choices follow area, hull or position, and number adds nothing reliable"
_LAPSES = "the subject tells the closest counts apart, so it is sharper than people, and its errors are slips"
_LARGE_STEP = 0.5
"""A step of so many probits means 69% right where the counts are all but equal."""
_ONE_PERCENT = 6.635
"""Chi squared with one degree of freedom exceeds this 1% of the time."""


@dataclass(frozen=True)
class Weights:
    """The values have a column for each cue. Row 0 is the estimate, and the others are resamples. NaN is no weight."""

    values: Floats
    reason: str | None = None
    """This says why the weight on number shows no acuity, if it does not."""

    @property
    def number(self) -> Floats:
        return self.values[:, 0]


def measure(responses: bench.Responses, settings: bench.Settings) -> bench.Score:
    counts, subject = responses.counts(_KINDS), _subject_weights(responses, settings)
    group = settings.reference
    people = _weights_of(group, settings).number if group else _published_weight(settings.task, settings.seed)
    headline, replicates = acuity_match(subject, people)
    weights = {f"{cue}_weight": _weight(subject, place) for place, cue in enumerate(CUES)}
    by_ratio = {f"{ratio:g}": _accuracy(rows) for ratio, rows in counts.groupby("ratio")}
    theirs = 1 - error_rates(group.trials if group else human.published_counts(), ["ratio"]).sort_index()
    return bench.Score(
        {"acuity_match": headline, **weights, "accuracy": _accuracy(counts)},
        replicates=replicates,
        breakdowns={"accuracy_by_ratio": by_ratio},
        details={"people_by_ratio": {f"{ratio:g}": accuracy for ratio, accuracy in theirs.items()}}
        | ({"whose_by_ratio": group.name} if group else {}),
    )


def match_group(responses: bench.Responses, group: Group, settings: bench.Settings) -> bench.Score:
    """Return the match with a group that saw this task's own pairs, and that group's weight on number."""
    theirs = _weights_of(group, settings)
    matched, replicates = acuity_match(_subject_weights(responses, settings), theirs.number)
    return bench.Score({"acuity_match": matched, "number_weight": _weight(theirs, 0)}, replicates=replicates)


def _accuracy(counts: pd.DataFrame) -> bench.Measure:
    """Return the accuracy. Both orders show the same displays, so the pairs are the sample."""
    rate = counts["correct"].sum() / counts["trials"].sum()
    return bench.Measure(rate, *stats.wilson(rate, 1 / counts["pair"].nunique()), n=counts["trials"].sum())


def choices(counts: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
    """Return the log2 ratios (second over first) with a constant, and how often the second and the first won."""
    pairs = human.published().loc[counts["pair"]]
    sign = np.where(counts["order"] == ORDERS[0], 1, -1)
    ratios = [sign * np.log2(pairs[f"{cue}2"] / pairs[f"{cue}1"]).to_numpy() for cue in ("n", "area", "hull")]
    right, trials = (counts[name].to_numpy(np.float64) for name in ("correct", "trials"))
    second = np.where(ratios[0] > 0, right, trials - right)
    return np.column_stack([*ratios, np.ones(len(counts))]), second, trials - second


def _subject_weights(responses: bench.Responses, settings: bench.Settings) -> Weights:
    counts = responses.counts(_KINDS)
    # No answer is no choice. As half an error, it would make a perfect counter look as coarse as people.
    counts["trials"] -= counts["unanswered"]
    counts["correct"] -= counts["unanswered"] / 2
    if counts["trials"].sum() < FEWEST_TRIALS:
        return _no_weights(_TOO_FEW)
    return _fit(tuple(counts[counts["trials"] > 0].itertuples(index=False)), settings.task, settings.seed)


def _weights_of(group: Group, settings: bench.Settings) -> Weights:
    counts = group.trials.groupby(_KINDS, as_index=False)[["trials", "correct"]].sum()
    return _fit(tuple(counts.itertuples(index=False)), settings.task, settings.seed)


def _no_weights(reason: str) -> Weights:
    return Weights(np.full((1 + stats.REPLICATES, len(CUES)), np.nan), reason)


@lru_cache(maxsize=64)
def _fit(rows: tuple[NamedTuple, ...], task: str, seed: int) -> Weights:
    """Return the weights that rows of counts give, cached because the headline and every group's match need them."""
    counts, settings = pd.DataFrame(rows), bench.Settings(task, seed)
    if (counts["correct"] == counts["trials"]).all():
        return _no_weights(NEVER_WRONG)
    cues, second, first = choices(counts)
    if np.isnan(probit.fit(cues, second, first)).any():
        return _no_weights(_OTHER_CUES if np.isnan(probit.fit(cues[:, 1:], second, first)).any() else _NO_WEIGHTS)
    # The ratios are the design, so the pairs are resampled within each.
    drawn = np.ones((1 + stats.REPLICATES, len(counts)))
    for ratio, places in counts.groupby("ratio").indices.items():
        pairs, which = np.unique(counts["pair"].to_numpy()[places], return_inverse=True)
        drawn[1:, places] = stats.resample_counts(settings.rng("resamples", f"{ratio:g}"), len(pairs))[:, which]
    values = probit.fit(cues, drawn * second, drawn * first)[:, : len(CUES)]
    return Weights(values, _why_no_acuity(cues, second=second, first=first))


def _why_no_acuity(cues: Floats, *, second: Floats, first: Floats) -> str | None:
    """Return why a finite weight on number says nothing of the subject's acuity, if it does not."""

    def fitted(columns: Floats) -> tuple[Floats, float]:
        weights = probit.fit(columns, second, first)[0]
        return weights, -2 * probit.log_likelihood(columns, weights, yes=second, no=first)

    whole, deviance = fitted(cues)
    # Beside a huge weight on another cue, that on number is mostly noise, and may come near people's by luck.
    without_number, deviance_without = fitted(cues[:, 1:])
    foreseen = np.where(cues[:, 1:] @ without_number > 0, second, first).sum() / (second + first).sum()
    is_dominated = foreseen >= 0.95 or np.abs(whole[1:3]).max() > WEIGHTS["number"]
    if is_dominated and deviance_without - deviance < _ONE_PERCENT:
        return _OTHER_CUES
    # A probit takes a counter's slips for coarseness, though it is right even where the counts barely differ.
    with_step, deviance_with = fitted(np.column_stack([np.sign(cues[:, 0]), cues]))
    return _LAPSES if with_step[0] > _LARGE_STEP and deviance - deviance_with > _ONE_PERCENT else None


@lru_cache(maxsize=1)
def _published_weight(task: str, seed: int) -> Floats:
    """Return people's weight on number, and how it varies when their choices are drawn again."""
    cues, second, first = choices(human.published_counts())
    seen, rng = (second + first).astype(np.intp), bench.Settings(task, seed).rng("people")
    redrawn = np.vstack([second, rng.binomial(seen, second / seen, (stats.REPLICATES, len(seen)))])
    weights: Floats = probit.fit(cues, redrawn, seen - redrawn)[:, 0]
    return weights * WEIGHTS["number"] / float(weights[0])


def _weight(fitted: Weights, place: int) -> bench.Measure:
    values = fitted.values[:, place]
    if np.isnan(values[1:]).mean() > 0.025 and not np.isnan(values[0]):
        return bench.Measure(values[0], reason="no interval: so few choices are wrong that it has no upper end")
    return stats.bootstrap(values[0], values[1:], undefined=fitted.reason or _NO_WEIGHTS)


def acuity_match(subject: Weights, theirs: Floats) -> tuple[bench.Measure, Floats]:
    """Return the smaller of two weights on number over the larger, and its replicates."""
    if subject.reason == _TOO_FEW:
        return bench.Measure.undefined(_TOO_FEW), np.array([])
    if not theirs[0] > 0:
        return bench.Measure.undefined("the group has no positive, finite weight on number"), np.array([])
    if np.isnan(subject.number[0]):
        return bench.Measure(0, 0, 0, reason=subject.reason), np.zeros(stats.REPLICATES)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(subject.number.clip(0) / theirs.clip(0), nan=np.inf, posinf=np.inf)
        # The match turns at 1, so its interval is that of the ratio, folded there.
        low, high = np.quantile(ratios[1:], [0.025, 0.975], method="nearest")
        matches, ends = (np.minimum(ratio, 1 / ratio) for ratio in (ratios, np.array([low, high])))
    way = "coarser" if high < 1 else "sharper" if low > 1 else None
    top = 1 if way is None else max(*ends, matches[0])
    if subject.reason:
        return bench.Measure(0, 0, top, reason=subject.reason), matches[1:]
    reason = way and f"the subject is {way} than people"
    return bench.Measure(matches[0], min(*ends, matches[0]), top, reason=reason), matches[1:]
