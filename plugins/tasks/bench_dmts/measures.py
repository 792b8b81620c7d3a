"""This module measures a subject's own choices. Every interval takes the shapes as the sample."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

import bench
from bench.api import stats
from bench.api.arrays import Floats
from bench.api.people import Group
from bench.api.responses import share_credit
from bench.humans.matching import Resampled, ceiling, scaled_by_level
from bench_dmts import human
from bench_dmts.design import CHANCE, DELAY, MAIN, PEOPLE
from bench_dmts.embeddings import StoredCosines, links
from bench_dmts.human import grey_terms, numbered
from bench_dmts.trials import of_group

_SAME_MARGIN = "the subject's margins do not differ between shapes, as when its bare choices are never wrong"


def measure(responses: bench.Responses, settings: bench.Settings) -> bench.Score:
    responses = responses[of_group(responses.table, settings.reference)]
    return with_accuracy(match(responses, settings.reference, settings), responses)


def recompute(stored: bench.StoredResult, settings: bench.Settings) -> bench.Score:
    """Return what the stored files give. Pooled responses need the mean rank that the result keeps for each target."""
    responses = bench.Responses.from_frame(stored.responses)
    if not responses.is_pooled:
        score = measure(responses, settings)
    elif settings.humans or stored.result.protocol.human:
        raise bench.BenchError("Its single trials are not stored. Run the model again.")
    else:
        main = responses.table[(responses.table["kind"] == MAIN) & (responses.table["delay"] == DELAY)]
        targets = main.groupby("target")[["trials", "correct"]].sum()
        matched = match_targets(targets.assign(margin_rank=stored.result.details["margin_rank"]), None, settings)
        details = {name: matched.details[name] for name in ("choice_ms", "grey")}
        score = with_accuracy(replace(matched, details=details), responses)
    if stored.similarities is None:
        return score
    return replace(score, measures={**score.measures, **links(StoredCosines(stored.similarities, "cosine"), settings)})


def match_group(responses: bench.Responses, group: Group, settings: bench.Settings) -> bench.Score:
    matched = match(responses[of_group(responses.table, group)], group, settings)
    if "group" in responses.table:
        return matched
    # These people took the task's own trials, whose confusions are those of the study.
    return replace(matched, measures={name: matched.measures[name] for name in ("human_match", "margin_r")})


def with_accuracy(score: bench.Score, responses: bench.Responses) -> bench.Score:
    """Return the score with the accuracy added, and the accuracy by delay if there were several."""
    counts = responses[(responses.table["kind"] == MAIN).to_numpy()].counts(["delay", "target"])
    by_delay = {str(delay): accuracy(rows) for delay, rows in counts.groupby("delay")}
    breakdowns = {"accuracy_by_delay": by_delay} if len(by_delay) > 1 else {}
    return replace(score, measures={**score.measures, "accuracy": by_delay[str(DELAY)]}, breakdowns=breakdowns)


def accuracy(counts: pd.DataFrame) -> bench.Measure:
    """Return the mean over trials, with targets as the sample: a lab's table may show some more often than others."""
    mean = counts["correct"].sum() / counts["trials"].sum()
    return stats.mean_interval(mean + (counts["correct"] - mean * counts["trials"]) / counts["trials"].mean())


def match(responses: bench.Responses, group: Group | None, settings: bench.Settings) -> bench.Score:
    """Return the match with a lab's group, or else with the published people.

    People are slower when the evidence is closer, so a narrow margin should go with a long choice time.
    """
    first = responses[(responses.table["delay"] == DELAY).to_numpy()]
    main = first[(first.table["kind"] == MAIN).to_numpy()]
    # Rounding keeps the last bits of a sum from breaking a tie.
    ranked = main.table.assign(margin_rank=pd.Series(-main.margins().round(12)).rank(pct=True))
    targets = ranked.groupby("target").agg({"margin_rank": "mean", "trials": "sum", "correct": "sum"})
    matched = match_targets(targets, group, settings)
    return replace(matched, measures={**matched.measures, "confusion_match": confusion_match(first)})


def match_targets(targets: pd.DataFrame, group: Group | None, settings: bench.Settings) -> bench.Score:
    """Return the match from each target's mean `margin_rank`, and its counts of `trials` and `correct`."""
    known = human.shapes_of(group)[["choice_ms", "grey"]].join(targets, how="inner").dropna()
    n, people = len(known), PEOPLE if group is None or group.accuracy is None else group.accuracy
    details = {name: [float(f"{value:.6g}") for value in known[name]] for name in ("margin_rank", "choice_ms", "grey")}
    if n < human.FEWEST_TARGETS:
        too_few = bench.Measure.undefined(f"only {n} shapes have both a margin and a choice time")
        return bench.Score({"human_match": too_few, "margin_r": too_few}, details=details)
    draws = stats.resample_counts(settings.rng("resamples"), n)
    r, resampled = (stats.pearson(known["margin_rank"], known["choice_ms"], w, grey_terms(known)) for w in (1.0, draws))
    margin_r = replace(stats.bootstrap(r, resampled, n, undefined=_SAME_MARGIN), n=n)
    overall = targets["correct"].sum() / targets["trials"].sum()
    # A target without a time is in no resample, but counts toward accuracy.
    shift = overall - known["correct"].sum() / known["trials"].sum()
    accuracies = draws @ known["correct"].to_numpy() / (draws @ known["trials"].to_numpy()) + shift
    pattern, right = Resampled(float(r), resampled), Resampled(overall, accuracies)
    headline, replicates = scaled_by_level(pattern, right, people=people, chance=CHANCE, units=n, flat=_SAME_MARGIN)
    measures = {"human_match": replace(headline, n=n), "margin_r": margin_r}
    return bench.Score(measures, replicates=replicates, units=n, details=details)


def confusion_match(responses: bench.Responses) -> bench.Measure:
    """Return how often people's wrong pick is the distractor that the subject scores highest."""
    picked = responses.table["picked"]
    wrong = responses[(picked.notna() & (picked != "")).to_numpy()]
    if not len(wrong):
        return bench.Measure.undefined("none of these trials is one on which people picked a known distractor")
    if wrong.scores is None or wrong.options is None:
        return bench.Measure.undefined("a bare choice does not say which distractor came closest")
    is_target = np.arange(wrong.options.shape[1]) == wrong.answers[:, None]
    shares = share_credit(np.where(is_target, -np.inf, np.nan_to_num(wrong.scores)))
    hits = (shares * (wrong.options == numbered(wrong.table["picked"])[:, None])).sum(axis=1)
    counts = wrong.table.assign(correct=hits).groupby("target")[["trials", "correct"]].sum()
    return _over_uneven_targets(counts["correct"].to_numpy(), counts["trials"].to_numpy())


def _over_uneven_targets(hits: Floats, trials: Floats) -> bench.Measure:
    """Return Wilson's interval at the number of trials that a jackknife over targets finds, and at most one a target.

    People's errors crowd on a few pairs of shapes, so Student's t over targets would cover only about 80%.
    """
    rate, count = hits.sum() / trials.sum(), len(trials)
    effective = trials.sum() ** 2 / (trials**2).sum()
    if effective < 2:
        return bench.Measure(rate, reason="no interval: nearly all of these trials have one target", n=trials.sum())
    left_out = (hits.sum() - hits) / (trials.sum() - trials)
    jackknife = (count - 1) / count * ((left_out - rate) ** 2).sum()
    variance = jackknife * (scipy.special.stdtrit(effective - 1, 0.975) / stats.Z95) ** 2
    per_trial = max(variance / max(rate * (1 - rate), stats.FLAT), 1 / count)
    return bench.Measure(rate, *stats.wilson(rate, per_trial), n=trials.sum())


def ceiling_of(group: Group) -> bench.Measure:
    """Return the ceiling of a group's mean times, beyond the shapes' grey level."""
    targets = sorted(group.trials.dropna(subset="rt_ms")["target"].unique())
    return ceiling(group.trials, ["target"], "rt_ms", controls=grey_terms(human.shipped_shapes().loc[targets]))
