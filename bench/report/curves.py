"""This module gives curves over epochs, their changes and power laws, and their match with people's over age."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bench.api import stats
from bench.api.arrays import Floats
from bench.api.errors import UsageError
from bench.api.measures import Measure
from bench.api.plots import series
from bench.api.result import Result
from bench.api.task import AgeCurve
from bench.report.readouts import baseline_values
from bench.store.entries import by_run, headline, match_with
from bench.store.scores import Scored, direction, over_seeds, within_runs

FEWEST_POINTS = 4
"""Two parameters fit three points almost whatever they are."""
_EXPONENTS = np.linspace(-5, 5, 201)
_NO_CHANGE = Measure.undefined("there is only one epoch")


@dataclass(frozen=True)
class Fit:
    """A fit is the power law value = a * epoch ** b, by least squares on the values themselves."""

    n: int
    a: float | None = None
    b: float | None = None
    r2: float | None = None
    log_r: float | None = None
    note: str = ""
    is_drawn: bool = False
    """This says whether the power law can describe the curve at all."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A curve is one measure, or one part of a breakdown, over the epochs."""

    task: str
    measure: str
    part: str
    epochs: Sequence[int]
    points: Sequence[Measure]
    chance: float | None = None
    baselines: Mapping[str, Measure] = field(default_factory=dict)
    """A measure with a trained readout is shown beside these."""
    runs: Sequence[Sequence[Measure]] = ()
    """A recipe has the points of each run here."""
    change: Measure = _NO_CHANGE
    """This is the last point less the first."""
    lower_is_better: bool = False

    @property
    def verdict(self) -> str:
        """Return what the change shows, in the measure's own direction: a negative effect strengthens as it falls."""
        if self.lower_is_better and (moved := direction(self.change)):
            return "strengthens" if moved < 0 else "weakens"
        return verdict(self.change)

    def defined(self, first: int = 0) -> tuple[Floats, Floats]:
        """Return the epochs from `first` on that have a value, and those values."""
        x, y = np.array(self.epochs, dtype=np.float64), series(self.points)[0]
        keep = (x >= first) & np.isfinite(y)
        return x[keep], y[keep]

    @cached_property
    def fit(self) -> Fit:
        return power_law(self)


@dataclass(frozen=True)
class Ages:
    """This says which age each epoch stands for. By default it is 6 + epoch / 2, as in the development paper."""

    span: tuple[float, float] | None = None
    """The first and the last scored epoch stand for these ages."""

    @classmethod
    def parse(cls, text: str) -> "Ages":
        ends = re.fullmatch(r"(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)", text.replace(" ", ""))
        if not ends or float(ends[1]) >= float(ends[2]):
            raise UsageError(f"--ages takes two ages in years, the younger first, as in 3-6, and not '{text}'.")
        return cls((float(ends[1]), float(ends[2])))

    def at(self, curve: Curve) -> Floats:
        epochs = np.array(curve.epochs, dtype=np.float64)
        return np.interp(epochs, epochs[[0, -1]], self.span) if self.span else 6 + epochs / 2

    def rule(self, curve: Curve) -> str:
        if self.span is None:
            return "age is 6 + epoch / 2"
        return f"epochs {curve.epochs[0]} to {curve.epochs[-1]} as ages {self.span[0]:g} to {self.span[1]:g}"


def curves_of(results: Sequence[Result], names: Sequence[str] = (), *, known: Sequence[Result] = ()) -> list[Curve]:
    """Return the curves of one task's headline and of the named measures and breakdowns.

    A measure with a trained readout has one only if there is a baseline among the `known` results.
    """
    ordered = sorted(results, key=lambda result: result.subject.epoch or 0)
    first, epochs = ordered[0], [result.subject.epoch or 0 for result in ordered]
    curves, runs = [], by_run(ordered)
    by_group = [f"{first.people.match}_by_group"] if first.people else []
    for name in dict.fromkeys([first.about.headline, *names, *by_group]):
        info = first.about.measures.get(name.partition("_by_")[0])
        chance = info.chance if info else None
        readout, is_negative = bool(info and info.trained_readout), bool(info and info.lower_is_better)
        parts = [""] if any(name in result.measures for result in ordered) else []
        for part in dict.fromkeys([*parts, *(part for result in ordered for part in result.breakdowns.get(name, {}))]):
            beside = baseline_values(first, name, known, part) if readout else {}
            if readout and not beside and name != first.about.headline:
                continue
            points, *of_runs = ([_value(result, name, part) for result in run] for run in (ordered, *runs))
            change = _paired_change(ordered, name, part) or unpaired_change(of_runs or [points])
            curves.append(Curve(first.task, name, part, epochs, points, chance, beside, of_runs, change, is_negative))
    return curves


def _paired_change(ordered: Sequence[Result], name: str, part: str) -> Measure | None:
    """Return the change over training of the headline or of a group's match, which alone have resamples to pair."""
    first, last = ordered[0], ordered[-1]
    if len(ordered) == 1:
        return _NO_CHANGE
    if (name, part) == (first.about.headline, ""):
        return within_runs(headline(last), headline(first))
    if first.people and name == f"{first.people.match}_by_group":
        return within_runs(match_with(last, part), match_with(first, part))
    return None


def unpaired_change(runs: Sequence[Sequence[Measure]]) -> Measure:
    """Return the mean change of a measure that has no stored resamples, from each run's first and last points.

    The two intervals are combined as if the stimuli were independent (the MOVER method), which is cautious
    wherever the same stimuli are easy at both epochs.
    """
    changes = []
    for run in runs:
        (a, a_low, a_high), (b, b_low, b_high) = series([run[0], run[-1]]).T
        below, above = np.hypot(b - b_low, a_high - a), np.hypot(b_high - b, a - a_low)
        changes.append(Measure(b - a, b - a - below, b - a + above))
    if len(changes) == 1:
        return changes[0]
    mean = over_seeds([Scored(change) for change in changes]).measure
    return mean if all(change.low is not None for change in changes) else Measure(mean.value)


def verdict(change: Measure) -> str:
    return {1: "rises", -1: "falls", 0: "no reliable change", None: "unknown"}[direction(change)]


def _value(result: Result, name: str, part: str) -> Measure:
    measure = result.breakdowns.get(name, {}).get(part) if part else result.measures.get(name)
    return measure or Measure.undefined("the result does not have it")


def validation_curve(results: Sequence[Result]) -> Curve | None:
    """Return how well a series does what it was trained for, if it says."""
    known = {result.subject.epoch or 0: result for result in results if result.subject.validation_accuracy is not None}
    if not (epochs := sorted(known)):
        return None
    ordered = [known[epoch] for epoch in epochs]
    points, *runs = ([Measure(r.subject.validation_accuracy) for r in run] for run in (ordered, *by_run(ordered)))
    return Curve("training", "validation_accuracy", "", epochs, points, runs=runs, change=unpaired_change([points]))


def power_law(curve: Curve) -> Fit:
    """Return the power law over epochs from 1, and r with log epoch. Epochs are not independent, so there is no p."""
    from scipy.optimize import minimize_scalar

    x, y = curve.defined(first=1)
    if len(x) < FEWEST_POINTS:
        return Fit(len(x), note=f"too short: a fit needs {FEWEST_POINTS} epochs")
    if y.std() <= 1e-9 * max(1, np.abs(y).max()):
        return Fit(len(x), note="constant from epoch 1")

    def scale(b: float) -> float:
        return float(x**b @ y / (x**b @ x**b))

    def residual(b: float) -> float:
        return float(((y - scale(b) * x**b) ** 2).sum())

    # For a given exponent the best scale is exact, so only the exponent is searched, from the best of a grid.
    start, step = min(_EXPONENTS, key=residual), _EXPONENTS[1] - _EXPONENTS[0]
    b = float(minimize_scalar(residual, bounds=(start - step, start + step), options={"xatol": 1e-10}).x)
    faults = {
        "changes sign, which a power law cannot": y.min() < 0 < y.max(),
        "the exponent is at the search's limit": abs(b) >= _EXPONENTS[-1],
    }
    r2 = 1 - residual(b) / ((y - y.mean()) ** 2).sum()
    note = "; ".join(text for text, applies in faults.items() if applies)
    return Fit(len(x), scale(b), b, float(r2), float(stats.pearson(np.log(x), y)), note, not any(faults.values()))


def match_with_people(curve: Curve, people: AgeCurve, ages: Ages) -> Measure:
    """Return r over people's ages, whose values are never interpolated.

    With a span of ages, the model's curve is read between its epochs. Otherwise an age must fall on a scored one.
    """
    values = series(curve.points)[0]
    years, values = ages.at(curve)[np.isfinite(values)], values[np.isfinite(values)]
    if ages.span and len(values) < FEWEST_POINTS:
        return Measure(None, reason=f"fewer than {FEWEST_POINTS} epochs have a value", n=0)
    theirs = dict(zip(people.ages, people.values, strict=True))
    met = [age for age in theirs if (years[0] <= age <= years[-1] if ages.span else age in years)]
    if len(met) < FEWEST_POINTS:
        where = "lie within --ages" if ages.span else "fall on a scored epoch; --ages sets other ages beside training"
        return Measure(None, reason=f"fewer than {FEWEST_POINTS} ages {where}", n=len(met))
    r = float(stats.pearson(np.interp(met, years, values), np.array([theirs[age] for age in met])))
    return Measure(r, reason=stats.CONSTANT if np.isnan(r) else None, n=len(met))
