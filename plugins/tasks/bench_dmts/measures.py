"""From a subject's own choices to the task's measures. Every interval takes the shapes as the sample."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

import bench
from bench.api import people, stats
from bench.api.arrays import Floats
from bench.api.responses import share_credit
from bench_dmts import human
from bench_dmts.design import CHANCE, DELAY, MAIN, PEOPLE
from bench_dmts.trials import numbered

_SAME_MARGIN = "the subject's margins do not differ between shapes, as when its bare choices are never wrong"


@dataclass(frozen=True)
class Match:
    """With one group of people."""

    margin_r: bench.Measure
    human_match: bench.Measure
    shapes: pd.DataFrame
    """Each target's mean rank, choice time and grey level."""
    replicates: Floats | tuple[()] = ()


def measure(responses: bench.Responses, settings: bench.Settings) -> bench.Score:
    first = responses[(responses.table["delay"] == DELAY).to_numpy()]
    main = first[(first.table["kind"] == MAIN).to_numpy()]
    found = match(main, settings.human, settings)
    measures = {
        "human_match": found.human_match,
        "margin_r": found.margin_r,
        "confusion_match": confusion_match(first),
    }
    counted = of_counts(responses)
    return bench.Score(
        measures | dict(counted.measures),
        replicates=found.replicates,
        units=len(found.shapes),
        breakdowns={**counted.breakdowns, **_by_group(main, settings)},
        details={name: [float(f"{value:.6g}") for value in column] for name, column in found.shapes.items()},
    )


def of_counts(responses: bench.Responses) -> bench.Score:
    """What pooled responses can give too."""
    counts = responses[(responses.table["kind"] == MAIN).to_numpy()].counts(["delay", "target"])
    by_delay = {str(delay): accuracy(rows) for delay, rows in counts.groupby("delay")}
    breakdowns = {"accuracy_by_delay": by_delay} if len(by_delay) > 1 else {}
    return bench.Score({"accuracy": by_delay[str(DELAY)]}, breakdowns=breakdowns)


def of_pooled(responses: bench.Responses, margin_ranks: list[float], settings: bench.Settings) -> bench.Score:
    """Return what pooled responses give, together with the mean rank that a result keeps for each target."""
    is_main = (responses.table["kind"] == MAIN) & (responses.table["delay"] == DELAY)
    targets = responses[is_main.to_numpy()].counts(["target"]).set_index("target").sort_index()
    matched, counted = match_targets(targets.assign(margin_rank=margin_ranks), None, settings), of_counts(responses)
    return replace(
        counted,
        measures={"human_match": matched.human_match, "margin_r": matched.margin_r, **counted.measures},
        replicates=matched.replicates,
        units=len(matched.shapes),
        details={name: matched.shapes[name].tolist() for name in ("choice_ms", "grey")},
    )


def accuracy(counts: pd.DataFrame) -> bench.Measure:
    """The mean over trials, with targets as the sample: a lab's table may show some more often than others."""
    mean = counts["correct"].sum() / counts["trials"].sum()
    return stats.mean_interval(mean + (counts["correct"] - mean * counts["trials"]) / counts["trials"].mean())


def match(responses: bench.Responses, trials: pd.DataFrame | None, settings: bench.Settings) -> Match:
    """People are slower when the evidence is closer, so a narrow margin should go with a long choice time."""
    table = responses.table[["target", "trials", "correct"]]
    # Rounding keeps the last bits of a sum from breaking a tie.
    ranks = pd.Series(-responses.margins().round(12)).rank(pct=True)
    own = (
        table.assign(margin_rank=ranks)
        .groupby("target")
        .agg({"margin_rank": "mean", "trials": "sum", "correct": "sum"})
    )
    return match_targets(own, trials, settings)


def match_targets(targets: pd.DataFrame, trials: pd.DataFrame | None, settings: bench.Settings) -> Match:
    """Return the match from each target's mean `margin_rank`, and its counts of `trials` and `correct`."""
    known = human.shapes_from(trials)[["choice_ms", "grey"]].join(targets, how="inner").dropna()
    overall = targets["correct"].sum() / targets["trials"].sum()
    shapes = known[["margin_rank", "choice_ms", "grey"]]
    if len(known) < human.FEWEST_TARGETS:
        too_few = bench.Measure.undefined(f"only {len(known)} shapes have both a margin and a choice time")
        return Match(too_few, too_few, shapes)
    draws = stats.resample_counts(settings.rng("resamples"), len(known))
    r, resampled = (stats.pearson(known["margin_rank"], known["choice_ms"], w, grey_terms(known)) for w in (1.0, draws))
    margin_r = replace(stats.bootstrap(r, resampled, len(known), undefined=_SAME_MARGIN), n=len(known))
    theirs = PEOPLE if trials is None or trials["correct"].isna().all() else trials["correct"].mean()
    if theirs <= CHANCE:
        return Match(margin_r, bench.Measure.undefined("the group is not above chance"), shapes)
    level = stats.level(overall, CHANCE, theirs)
    # A target without a time is in no resample, but counts toward accuracy.
    shift = overall - known["correct"].sum() / known["trials"].sum()
    accuracies = draws @ known["correct"].to_numpy() / (draws @ known["trials"].to_numpy()) + shift
    replicates = resampled * stats.level(accuracies, CHANCE, theirs) + 0.0
    headline = stats.bootstrap(r * level + 0.0, replicates, len(known), undefined=_SAME_MARGIN)
    return Match(margin_r, replace(headline, n=len(known)), shapes, replicates)


def grey_terms(shapes: pd.DataFrame) -> Floats:
    return np.column_stack([shapes["grey"], shapes["grey"] ** 2])


def confusion_match(responses: bench.Responses) -> bench.Measure:
    """On the trials that people got wrong: how often their pick is the distractor that the subject scores highest."""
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
    """Wilson's interval at the number of trials that a jackknife over targets finds, and at most one a target.

    People's errors crowd on a few pairs of shapes, so Student's t over targets would cover only about 80%.
    """
    rate, count = hits.sum() / trials.sum(), len(trials)
    effective = trials.sum() ** 2 / (trials**2).sum()
    if effective < 2:
        return bench.Measure(rate, reason="no interval: nearly all of these trials have one target", n=trials.sum())
    left_out = (hits.sum() - hits) / (trials.sum() - trials)
    variance = (
        (count - 1) / count * ((left_out - rate) ** 2).sum() * (special.stdtrit(effective - 1, 0.975) / stats.Z95) ** 2
    )
    per_trial = max(variance / max(rate * (1 - rate), stats.FLAT), 1 / count)
    return bench.Measure(rate, *stats.wilson(rate, per_trial), n=trials.sum())


def _by_group(responses: bench.Responses, settings: bench.Settings) -> dict[str, dict[str, bench.Measure]]:
    """Each group of a lab's table, on its own trials."""
    found: dict[str, dict[str, bench.Measure]] = {}
    for name, trials in () if settings.human is None else settings.human.groupby("group"):
        # Participants in the browser met the task's own trials, so there each group is set against all of them.
        own = responses[(responses.table["group"] == name).to_numpy()] if "group" in responses.table else responses
        matched = match(own, trials, settings)
        parts = {
            "human_match": matched.human_match,
            "margin_r": matched.margin_r,
        }
        if "group" in responses.table:
            parts["confusion_match"] = confusion_match(own)
        if trials["participant"].any():
            parts["ceiling"] = _ceiling(trials, settings)
        for kind, part in parts.items():
            found.setdefault(f"{kind}_by_group", {})[name] = part
    return found


def _ceiling(trials: pd.DataFrame, settings: bench.Settings) -> bench.Measure:
    timed = trials.dropna(subset="choice_ms").assign(trials=1)
    if timed.empty:
        return bench.Measure.undefined("the group has no choice times")
    sums, counts = people.by_participant(timed, ["target"], sums="choice_ms", counts="trials")
    grey = grey_terms(human.shipped_shapes().loc[sums.columns])
    return people.ceiling(sums, counts, rng=settings.rng("halves"), controls=grey)
