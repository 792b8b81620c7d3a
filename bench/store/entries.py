"""An entry is several results, reduced to one: the runs of a recipe, or the layers of a network."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bench.api import stats
from bench.api.files import digest
from bench.api.measures import CORRELATION, Measure, Range
from bench.api.result import People, Result, storable
from bench.store import scores
from bench.store.scores import Scored

OUTPUT, OVERALL = "output", "overall"


class Entry(Result):
    """An entry is a reduced result, which tables and figures show as they would any other. It is never stored."""

    runs: tuple[Result, ...] = ()
    """A recipe has the result of each run here."""
    best_layer: str | None = None
    """This is the layer that scored highest, or `output`."""
    optimism: float = 0
    """Choosing the best layer is estimated to have added this much, which has been taken off the headline."""


def runs_of(result: Result) -> tuple[Result, ...]:
    return result.runs if isinstance(result, Entry) else ()


def run_of(result: Result) -> tuple[str, str]:
    """Return a run's name, and the label that tells it from other runs of that name. All its epochs share both."""
    return result.subject.series or result.model, result.subject.run or ""


def run_names(result: Result) -> list[tuple[str, str]]:
    """Return the runs on which a recipe's entry rests."""
    return [run_of(run) for run in runs_of(result)]


def stored_behind(results: Iterable[Result]) -> list[Result]:
    """Return the results with each recipe's runs in its place."""
    return [run for result in results for run in runs_of(result) or [result]]


def by_run(results: Sequence[Result]) -> list[Sequence[Result]]:
    """Return each run's own results along a recipe's curve, or nothing if its points rest on unequal runs."""
    # All runs may begin from the same weights, which then stand for each of them.
    count = max(len(runs_of(result)) for result in results)
    runs = [runs_of(result) or [result] * count for result in results]
    return list(zip(*runs, strict=True)) if len(set(map(len, runs))) == 1 else []


def chosen_layer(result: Result | None) -> str | None:
    """Return the layer that was chosen as the best, if the result is such an entry."""
    return result.best_layer if isinstance(result, Entry) else None


def headline(result: Result) -> Scored:
    """Return a result's headline, with replicates that are widened where few things were resampled."""
    shift = result.optimism if isinstance(result, Entry) else 0
    runs = np.array([run.headline.value for run in runs_of(result)], dtype=np.float64) - shift
    replicates = np.array(result.replicates, dtype=np.float64)
    return Scored(result.headline, stats.widened(result.headline.value, replicates, result.units), runs, shift)


def overall(results: Mapping[str, Result], suite: Sequence[str]) -> Scored | None:
    """Return the overall score of one subject's results by task, if they hold all of the suite's.

    A recipe's overall score rests on the runs that took every one of those tasks.
    """
    if not suite or not set(suite) <= results.keys():
        return None
    parts = [results[task] for task in suite]
    if any(run_names(part) != run_names(parts[0]) for part in parts):
        if not (shared := complete_runs(parts)) or any(map(chosen_layer, parts)):
            return None
        parts = [over_runs([run for run in runs_of(part) if run_of(run) in shared], part.model) for part in parts]
    # No headline lies outside a correlation's range, and so neither does their mean.
    return scores.overall([headline(part) for part in parts], CORRELATION)


def complete_runs(results: Sequence[Result]) -> set[tuple[str, str]]:
    """Return the runs on which every one of a recipe's entries rests."""
    return set.intersection(*(set(run_names(result)) for result in results))


def match_with(result: Result, group: str) -> Scored | None:
    """Return a result's match with one group of people, if it has that."""
    if result.people is None or group not in result.people.matches:
        return None
    runs = np.array([run.people.matches[group].value for run in runs_of(result) if run.people], dtype=np.float64)
    return Scored(result.people.matches[group], np.array(result.people.groups[group].replicates, np.float64), runs)


def over_runs(runs: Sequence[Result], model: str, series: str | None = None) -> Entry:
    """Return the mean of one task's results over the runs of a recipe, under the name `model`."""
    first, about = runs[0], runs[0].about
    if len(runs) == 1:
        alone: dict[str, Any] = {
            "model": model,
            "subject": first.subject.model_copy(update={"series": series}),
            "runs": (first,),
        }
        return Entry.model_construct(**(dict(first) | alone))
    mean = scores.over_seeds([headline(run) for run in runs], about.range_of(about.headline))
    accuracies = [run.subject.validation_accuracy for run in runs]
    subject = {
        "weights": digest(sorted(run.subject.weights for run in runs)),
        "series": series,
        "validation_accuracy": None if None in accuracies else _mean_details(accuracies),
        "note": first.subject.note if len({run.subject.note for run in runs}) == 1 else None,
        **dict.fromkeys(("run", "spec")),
    }
    changed: dict[str, Any] = {
        "model": model,
        "subject": first.subject.model_copy(update=subject),
        "setup": first.setup.model_copy(update={"network": None, "decision_weights": None}),
        "measures": _mean_measures([run.measures for run in runs], about.range_of) | {about.headline: mean.measure},
        "breakdowns": {
            name: _mean_parts([run.breakdowns[name] for run in runs], about.range_of(name))
            for name in first.breakdowns
            if all(name in run.breakdowns for run in runs)
        },
        "details": _mean_details([run.details for run in runs]),
        "replicates": storable(mean.replicates),
        "units": None,
        "people": _mean_people(runs),
        "runs": tuple(runs),
    }
    if people := changed["people"]:
        changed["breakdowns"] |= people.breakdowns()
    return Entry.model_construct(**(dict(first) | changed))


def best_of(layers: Sequence[Result]) -> Entry:
    """Return the layer with the highest headline, less the optimism of having chosen it, as an entry of its network."""
    defined = [layer for layer in layers if layer.headline.value is not None] or layers
    best = max(defined, key=lambda layer: layer.headline.value or 0)
    shift, measure = optimism([headline(layer) for layer in defined]), best.headline
    value, low, high = np.array([measure.value, measure.low, measure.high], dtype=np.float64) - (shift or 0)
    # The layer may have had no luck at all, so the interval always reaches its uncorrected score.
    corrected = replace(measure, value=value, low=low, high=np.maximum(high, value + (shift or 0)))
    if shift is None and len(defined) > 1:
        corrected = Measure.undefined("its layers have no resamples, so the luck of choosing one cannot be taken off")
    changed: dict[str, Any] = {
        "measures": best.measures | {best.about.headline: corrected},
        "replicates": storable(np.array(best.replicates, dtype=np.float64) - (shift or 0)),
        "setup": best.setup.model_copy(update={"layer": None}),
        "subject": best.subject.model_copy(update={"depth": None}),
        "best_layer": best.setup.layer or OUTPUT,
        "optimism": shift or 0,
    }
    return Entry.model_construct(**(dict(best) | changed))


def optimism(layers: Sequence[Scored]) -> float | None:
    """Return Efron's estimate: how far the layer that is highest in a resample lies above its own value there."""
    shared = min(len(layer.replicates) for layer in layers)
    if not shared or any(layer.measure.value is None for layer in layers):
        return None
    noise = np.array([layer.replicates[:shared] for layer in layers])
    noise = np.nan_to_num(noise - np.nanmean(noise, axis=1, keepdims=True))
    if (count := len(layers[0].runs)) > 1:
        # A recipe's best layer may also owe its place to these seeds.
        deviations = np.array([layer.runs - layer.runs.mean() for layer in layers])
        noise += deviations @ np.random.default_rng(0).standard_normal((count, shared)) / np.sqrt(count * (count - 1))
    highest = (np.array([[layer.measure.value] for layer in layers]) + noise).argmax(axis=0)
    return max(float(noise[highest, np.arange(shared)].mean()), 0)


def _mean_measures(runs: Sequence[Mapping[str, Measure]], range_of: Callable[[str], Range]) -> dict[str, Measure]:
    shared = [name for name in runs[0] if all(name in run for run in runs)]
    return {name: scores.over_seeds([Scored(run[name]) for run in runs], range_of(name)).measure for name in shared}


def _mean_parts(runs: Sequence[Mapping[str, Measure]], within_range: Range) -> dict[str, Measure]:
    return _mean_measures(runs, lambda _: within_range)


def _mean_people(runs: Sequence[Result]) -> People | None:
    records = [run.people for run in runs if run.people]
    if len(records) < len(runs):
        return None
    groups, match, range_of = {}, records[0].match, runs[0].about.range_of
    for name, record in records[0].groups.items():
        mean = scores.over_seeds([score for run in runs if (score := match_with(run, name))], range_of(match))
        measures = _mean_measures([people.groups[name].measures for people in records], range_of)
        kappas = [Scored(kappa) for people in records if (kappa := people.groups[name].error_consistency)]
        changed = {
            "measures": measures | {match: mean.measure},
            "replicates": storable(mean.replicates),
            "error_consistency": scores.over_seeds(kappas, CORRELATION).measure if len(kappas) == len(runs) else None,
        }
        groups[name] = record.model_copy(update=changed)
    return records[0].model_copy(update={"groups": groups})


def _mean_details(runs: Sequence[Any]) -> Any:
    """Return the mean of what the runs' figures draw, wherever that is numbers in one shape."""
    first = runs[0]
    if all(run == first for run in runs):
        return first
    if all(isinstance(run, dict) for run in runs):
        return {key: _mean_details([run[key] for run in runs]) for key in first if all(key in run for run in runs)}
    if all(isinstance(run, list) and len(run) == len(first) for run in runs):
        return [_mean_details(parts) for parts in zip(*runs, strict=True)]
    return float(np.mean(runs)) if all(isinstance(run, int | float) for run in runs) else None
