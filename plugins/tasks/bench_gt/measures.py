"""This module measures a subject's accuracies, and sets them beside people's."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from bench import BenchError, Measure, Responses, Result, Score, Settings
from bench.api import stats
from bench.api.arrays import Floats
from bench_gt import human, intervals
from bench_gt.concepts import CHANCE, CLASSES, CONCEPTS, TRAINING


def measure(responses: Responses, settings: Settings) -> Score:
    assert responses.options is not None
    table, answers, credit = responses.table, responses.answers, responses.table["correct"].to_numpy()
    rows_of = table.groupby("concept", observed=True).indices
    estimates = {
        concept: intervals.estimate(responses.options[rows], answers[rows], credit[rows])
        for concept, rows in rows_of.items()
    }
    score = _accuracies(responses, lambda concepts: intervals.mean([estimates[concept] for concept in concepts]))
    scored = {concept: estimates[concept] for concept in score.details["class_of"]}
    if all(estimate.has_interval for estimate in scored.values()):
        by_concept = [estimate.replicates(name, settings) for name, estimate in scored.items()]
        return _beside_people(replace(score, replicates=np.mean(by_concept, axis=0)), settings)
    # Some concept has too few panels to resample, so the concepts themselves are the sample.
    counts = stats.resample_counts(settings.rng("resamples"), len(scored))
    replicates = counts @ [estimate.accuracy for estimate in scored.values()] / len(scored)
    return _beside_people(replace(score, replicates=replicates if len(scored) > 1 else (), units=len(scored)), settings)


def of_counts(responses: Responses, result: Result, settings: Settings) -> Score:
    """Return the accuracies that pooled responses give, and all that follows from the stored accuracies.

    The accuracies' intervals need single trials, which are too many to store. No human table bears on them.
    """
    counts = responses.counts(["concept"])
    rates = dict(zip(counts["concept"], counts["correct"] / counts["trials"], strict=True))
    counted = _accuracies(responses, lambda concepts: Measure(np.mean([rates[name] for name in concepts])))
    replicates = result.details.get("accuracy_replicates", ())
    stored = replace(counted, measures=result.measures, breakdowns=result.breakdowns)
    score = _beside_people(replace(stored, replicates=replicates, units=result.units), settings)
    if score.details["adults"] == result.details["adults"]:
        # Counts cannot confirm the resamples, which are only put on the scale of other people here.
        score = replace(score, replicates=(), units=None)
    return replace(score, measures={**score.measures, **counted.measures}, breakdowns=counted.breakdowns)


def _accuracies(responses: Responses, mean: Callable[[list[str]], Measure]) -> Score:
    """Return the accuracy overall, by class and by concept. `mean` gives that of any list of concepts."""
    items = responses.table.drop_duplicates("concept")
    is_scored = items["class"] != TRAINING
    class_of = dict(zip(items["concept"][is_scored], items["class"][is_scored], strict=True))
    if not class_of:
        raise BenchError("These trials hold only training items, which count in no score. Give a larger --budget.")
    by_class = {
        name: mean([concept for concept in class_of if class_of[concept] == name])
        for name in dict.fromkeys(class_of.values())
    }
    training = {item: mean([item]).value for item in items["concept"][~is_scored]}
    return Score(
        {"accuracy": mean(list(class_of))},
        breakdowns={"accuracy_by_class": by_class, "accuracy_by_concept": {name: mean([name]) for name in class_of}},
        details={"class_of": class_of, "training": training},
    )


def _beside_people(score: Score, settings: Settings) -> Score:
    """Add the other measures to a score of accuracies, and put its replicates on the headline's scale."""
    lab, accuracy, replicates = settings.humans, score.measures["accuracy"], np.array(score.replicates, np.float64)
    figures = human.by_class(lab.table) if lab else human.published()
    overall, (who, profile) = human.overall(figures), human.profile(figures)
    adults = overall[lab.reference] if lab and lab.reference else human.overall(human.published())[human.ADULTS]
    headline, levels = Measure.undefined("the reference group is not above chance"), np.array([])
    if adults > CHANCE:
        headline, levels = _adult_level(accuracy, adults, len(score.details["class_of"])), _level(replicates, adults)
    details = {**score.details, "adults": adults, "people": {"who": who, "by_class": profile, "overall": overall}}
    if len(replicates):  # Other people put the headline on another scale, and its own replicates may be capped.
        details["accuracy_replicates"] = replicates.round(7).tolist()
    measures = {
        "adult_level": headline,
        "accuracy": accuracy,
        "concepts_above_chance": _above_chance(score),
        "class_r": _class_r(score.breakdowns["accuracy_by_class"], profile, who=who if lab else None),
    }
    return replace(score, measures=measures, replicates=levels, details=details)


def _level(accuracies: Floats, adults: float) -> Floats:
    return np.minimum((accuracies - CHANCE) / (adults - CHANCE), 1)


def _adult_level(accuracy: Measure, adults: float, concepts: int) -> Measure:
    notes = [accuracy.reason]
    if concepts != len(CONCEPTS):
        notes.append(f"the concepts scored ({concepts}) are not the {len(CONCEPTS)} of the original test")
    value, low, high = _level(np.array([accuracy.value, accuracy.low, accuracy.high], dtype=float), adults)
    return Measure(value, low, high, reason="; ".join(filter(None, notes)) or None)


def _above_chance(score: Score) -> Measure:
    """Count the concepts above chance. The count grows with the number of panels, so it has no interval."""
    if score.units is not None:
        return Measure.undefined("a concept with so few panels has no interval to set against chance")
    lows = np.array([measure.low for measure in score.breakdowns["accuracy_by_concept"].values()], dtype=float)
    return Measure((lows > CHANCE + stats.FLAT).sum(), n=len(lows))


def _class_r(by_class: Mapping[str, Measure], profile: dict[str, float], *, who: str | None) -> Measure:
    shared = [name for name in CLASSES if name in by_class and name in profile]
    if len(shared) < 3:
        reason = f"it takes 3 classes with both stimuli and a human figure, and there are {len(shared)}"
        return Measure(None, reason=reason, n=len(shared))
    r = stats.correlation(np.array([by_class[x].value for x in shared], dtype=float), [profile[x] for x in shared])
    return replace(r, reason=r.reason or (who and f"with the table's {who}"))
