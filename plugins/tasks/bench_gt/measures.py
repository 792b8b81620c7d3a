"""From a subject's choices to the task's measures."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from bench import Measure, Score, Settings, Stimuli, Subject
from bench.api import stats
from bench_gt import intervals, people
from bench_gt.concepts import CHANCE, CLASSES, CONCEPTS, PANELS, TRAINING
from bench_gt.trials import Floats, Trials, deal

_NO_LEVEL = "the table's adults are not above chance"


@dataclass(frozen=True)
class Outcome:
    """How a subject did on one concept."""

    concept: str
    class_name: str
    trials: Trials
    choices: Floats
    estimate: intervals.Estimate


def score(subject: Subject, stimuli: Stimuli, settings: Settings) -> Score:
    outcomes = _run(subject, stimuli.table, settings)
    scored = [each for each in outcomes if each.class_name != TRAINING]
    classes = dict.fromkeys(each.class_name for each in scored)
    by_class = {name: intervals.mean([each.estimate for each in scored if each.class_name == name]) for name in classes}
    by_concept = {each.concept: intervals.mean([each.estimate]) for each in scored}
    accuracy = intervals.mean([each.estimate for each in scored])

    resampled = all(each.estimate.has_interval for each in scored)
    if resampled:
        each_concept = np.array([x.estimate.replicates(settings.rng("resamples", x.concept)) for x in scored])
        replicates, above = each_concept.mean(axis=0), _above_chance(list(by_concept.values()), each_concept)
    else:
        counts = stats.resample_counts(settings.rng("resamples"), len(scored))
        replicates = counts @ [each.estimate.accuracy for each in scored] / len(scored)
        above = Measure.undefined("a concept with so few panels has no interval to set against chance")

    figures = people.by_class(people.published() if settings.human is None else settings.human)
    adults, notes = _adults(figures, settings)
    if len(scored) != len(CONCEPTS):
        notes.append(f"the concepts scored ({len(scored)}) are not the {len(CONCEPTS)} of the original test")
    who, profile = people.profile(figures)
    has_level = adults > CHANCE
    return Score(
        measures={
            "adult_level": _level(accuracy, adults, notes) if has_level else Measure.undefined(_NO_LEVEL),
            "accuracy": accuracy,
            "concepts_above_chance": above,
            "class_r": _class_r(by_class, who, profile, settings),
        },
        responses=_responses(outcomes, stimuli.table),
        replicates=people.level(replicates, adults) if has_level and (resampled or len(scored) > 1) else (),
        units=None if resampled else len(scored),
        breakdowns={"accuracy_by_class": by_class, "accuracy_by_concept": by_concept},
        details={
            "class_of": {each.concept: each.class_name for each in scored},
            "training": {each.concept: each.estimate.accuracy for each in outcomes if each.class_name == TRAINING},
            "adults": adults,
            "people": {"who": who, "by_class": profile, "overall": _overall(figures)},
        },
        trials=partial(_single_trials, outcomes, stimuli.table),
    )


def _run(subject: Subject, table: pd.DataFrame, settings: Settings) -> list[Outcome]:
    outcomes = []
    is_odd, classes = (table["role"] == "odd").to_numpy(), table["class"].to_numpy()
    for concept, rows in table.groupby("concept", sort=False).indices.items():
        trials = deal(rows[~is_odd[rows]], rows[is_odd[rows]], settings.rng("trials", concept))
        choices = trials.choices(subject)
        estimate = intervals.estimate(trials, trials.credit(choices))
        outcomes.append(Outcome(concept, classes[rows[0]], trials, choices, estimate))
    return outcomes


def _adults(figures: pd.DataFrame, settings: Settings) -> tuple[float, list[str]]:
    """The accuracy that counts as adult, and what a reader must know about it."""
    if (own := people.adult_accuracy(figures)) is not None:
        return own, [] if settings.human is None else [f"against the table's adults ({own:.3f})"]
    adults, _ = _adults(people.by_class(people.published()), settings)
    return adults, [f"the table has no overall figure for adults, so this is against the published {adults:.3f}"]


def _overall(figures: pd.DataFrame) -> dict[str, float]:
    """Each group's overall accuracy, as the mean over its ages."""
    means = figures.groupby("group")[people.ALL].mean().dropna()
    return {group or "people": float(value) for group, value in means.items()}


def _level(accuracy: Measure, adults: float, notes: list[str]) -> Measure:
    value, low, high = people.level(np.array([accuracy.value, accuracy.low, accuracy.high], dtype=float), adults)
    return Measure(value, low, high, reason="; ".join(filter(None, [accuracy.reason, *notes])) or None)


def _above_chance(by_concept: list[Measure], replicates: Floats) -> Measure:
    """How many concepts' intervals lie above chance. In a resample, each interval moves with its accuracy."""
    values, lows = np.array([[measure.value, measure.low] for measure in by_concept], dtype=float).T
    counts = (replicates - (values - lows)[:, None] > CHANCE + stats.FLAT).sum(axis=0)
    count = stats.bootstrap((lows > CHANCE + stats.FLAT).sum(), counts)
    return Measure(count.value, np.floor(count.low or 0), np.ceil(count.high or 0), n=len(by_concept))


def _class_r(by_class: dict[str, Measure], who: str, profile: dict[str, float], settings: Settings) -> Measure:
    shared = [name for name in CLASSES if name in by_class and name in profile]
    if len(shared) < 3:
        reason = f"it takes 3 classes with both stimuli and a human figure, and there are {len(shared)}"
        return Measure(None, reason=reason, n=len(shared))
    r = stats.correlation(np.array([by_class[x].value for x in shared], dtype=float), [profile[x] for x in shared])
    note = None if settings.human is None else f"with the table's {who}"
    return Measure(r.value, r.low, r.high, reason=r.reason or note, n=r.n, p=r.p)


def _responses(outcomes: list[Outcome], table: pd.DataFrame) -> pd.DataFrame:
    """A row for each odd panel."""
    files = table["file"].to_numpy()
    rows = [
        (each.class_name, each.concept, files[panel], len(credit), credit.sum())
        for each in outcomes
        for panel, credit in zip(each.trials.odd, each.trials.credit(each.choices), strict=True)
    ]
    return pd.DataFrame(rows, columns=["class", "concept", "odd_panel", "trials", "correct"])


def _single_trials(outcomes: list[Outcome], table: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial. Positions count from 1, and a tie has its credit shared and no single choice."""
    files, frames = table["file"].to_numpy(), []
    for each in outcomes:
        shown, choices = each.trials.shown.reshape(-1, PANELS), each.choices.reshape(-1, PANELS)
        columns = {"class": each.class_name, "concept": each.concept}
        frame = pd.DataFrame(columns | {f"panel_{place + 1}": files[shown[:, place]] for place in range(PANELS)})
        frame["answer"] = each.trials.answers.ravel() + 1
        frame["choice"] = pd.Series(choices.argmax(axis=1) + 1, dtype="Int64").where(choices.max(axis=1) == 1)
        frame["credit"] = each.trials.credit(each.choices).ravel()
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)
