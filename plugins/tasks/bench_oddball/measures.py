"""This module gives the oddball's measures, from a subject's errors and from its embeddings."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench.api.arrays import Flags, Floats
from bench.api.people import Group
from bench.api.result import Without, storable
from bench.api.tables.cells import label_key
from bench_oddball import human, symbolic
from bench_oddball.counts import Counts, counts_of
from bench_oddball.design import DISPLAYS, SHAPES
from bench_oddball.matching import match

EASIEST = ("square", "rectangle")
"""These are easy for nets and for people alike, and so can carry most of a correlation between the two."""
WITHOUT_EASIEST = Without(measure="shared_without_easiest_r", words="the square and the rectangle")


def measure(responses: bench.Responses, settings: bench.Settings) -> bench.Score:
    assert settings.humans
    assert settings.reference
    counts, reference = Counts.of(responses.table), settings.reference
    groups = [*settings.humans.groups.values(), *human.published().groups.values()]
    baboons = next(group for group in groups if label_key(group.name) == "baboons")
    headline = match(counts, reference, settings)
    accuracy = stats.mean_interval(1 - _known(counts.by_shape().errors))
    return replace(
        headline,
        measures={**headline.measures, **_over_shapes(counts, reference, baboons), "accuracy": accuracy},
        resampled="" if "deviant" in reference.trials else "the conditions",
        breakdowns=_errors(counts, reference, quick=settings.quick),
        details={
            "shape_errors": {group.name: _named(human.shape_errors(group)) for group in (reference, baboons)},
            "symbolic_distance": dict(zip(SHAPES, symbolic.ease().tolist(), strict=True)),
            "among_groups": _among_groups(counts, settings.humans, reference),
        },
    )


def match_group(responses: bench.Responses, group: Group, settings: bench.Settings) -> bench.Score:
    """Return the match with one group: first on the conditions that all groups met, and then on all of its own."""
    assert settings.humans
    assert settings.reference
    counts = Counts.of(responses.table)
    on_shared = counts.within(_shared_conditions(settings.humans, settings.reference))
    shared = match(on_shared, group, settings, shift=list(settings.humans.groups).index(group.name))
    harder = match(on_shared.within(~np.isin(SHAPES, EASIEST)[:, None, None]), group, settings)
    measures = {"shared_r": shared.measures["condition_r"], WITHOUT_EASIEST.measure: harder.measures["condition_r"]}
    return replace(
        shared,
        measures=measures | dict(match(counts, group, settings).measures),
        meaning="The correlation with each group's error rates, over the conditions that all groups saw",
        without=WITHOUT_EASIEST,
    )


def _known(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _named(by_shape: Floats) -> dict[str, float]:
    return {shape: value for shape, value in zip(SHAPES, by_shape.tolist(), strict=True) if np.isfinite(value)}


def _over_shapes(counts: Counts, reference: Group, baboons: Group) -> dict[str, bench.Measure]:
    """Return published work's measures, whose sample is the shapes. Each is on the conditions that its group met."""
    ours, as_baboons = (counts.within(counts_of(group).met).by_shape().errors for group in (reference, baboons))
    people, theirs, rates = human.shape_errors(reference), human.shape_errors(baboons), counts.by_shape().errors
    two, three, met = np.isfinite(ours + people), np.isfinite(ours + people + as_baboons + theirs), np.isfinite(rates)
    regularities = human.shipped()["regularities"][list(SHAPES)].to_numpy()
    return {
        "human_r": stats.correlation(ours[two], people[two]),
        "baboon_r": stats.correlation(as_baboons[three], theirs[three]),
        "human_partial_r": stats.correlation(ours[three], people[three], controls=theirs[three]),
        "regularity_r": stats.correlation(1 - rates[met], regularities[met]),
    }


def _errors(counts: Counts, reference: Group, *, quick: bool) -> dict[str, dict[str, bench.Measure]]:
    # The errors by shape are shown beside the reference group's, so they are of the same trials.
    totals = counts.within(counts_of(reference).met).by_shape()
    by_shape = {
        shape: stats.proportion(trials - correct, int(trials))
        for shape, trials, correct in zip(SHAPES, totals.trials, totals.correct, strict=True)
        if trials
    }
    if quick:
        reason = "no interval: one over trials would miss that --quick leaves out half the views"
        by_shape = {shape: bench.Measure(rate.value, reason=reason, n=rate.n) for shape, rate in by_shape.items()}
    rates = {name: _known(counts.within(np.equal(DISPLAYS, name)[:, None]).by_shape().errors) for name in DISPLAYS}
    return {
        "error_by_shape": by_shape,
        "error_by_display": {name: stats.mean_interval(values) for name, values in rates.items() if len(values)},
    }


@lru_cache(maxsize=4)
def _shared_conditions(humans: bench.HumanData, reference: Group) -> Flags:
    """Return the conditions that all groups met, as finely as all of them tell those apart."""
    every = [counts_of(group) for group in (reference, *humans.groups.values())]
    coarsest = np.ones(np.min([counts.met.shape for counts in every], axis=0), dtype=bool)
    shared: Flags = np.all([counts.pooled_like(coarsest).met for counts in every], axis=0)
    return shared


def _among_groups(counts: Counts, humans: bench.HumanData, reference: Group) -> dict[str, Any]:
    """Return where the groups and the subject stand on the conditions that all groups met."""
    shared = _shared_conditions(humans, reference)
    return {
        "reference": reference.name,
        "conditions": int(shared.sum()),
        "subject": _standing(counts, reference, shared),
        "groups": {name: _standing(counts_of(group), reference, shared) for name, group in humans.groups.items()},
    }


def _standing(counts: Counts, reference: Group, shared: Flags) -> list[float | None]:
    """Return the accuracy, and r with the reference group."""
    ours, theirs = counts.pooled_like(shared), counts_of(reference).pooled_like(shared)
    if (both := shared & ours.met).sum() < human.FEWEST_SHAPES:
        return [None, None]
    return storable([1 - ours.errors[both].mean(), stats.pearson(ours.errors[both], theirs.errors[both])])


def search_rsa(means: pd.DataFrame, counts: Floats) -> bench.Measure:
    """Return r between the distances of the shapes' mean embeddings and those that people find in visual search."""
    pairs = human.search_dissimilarity()
    a, b = (means.index.get_indexer(pairs[column]) for column in ("shape_a", "shape_b"))
    vectors = means.to_numpy()
    distances = np.linalg.norm(vectors[a] - vectors[b], axis=1)
    # Relative to the features' own size, a distance this small is float32 rounding.
    distances = distances / max(np.linalg.norm(vectors, axis=1).max(), 1e-300)
    distances[distances < 1e-7] = 0
    seen = pairs["dissimilarity"].to_numpy()
    resampled = stats.pearson(distances, seen, counts[:, a] * counts[:, b])
    return replace(stats.bootstrap(stats.pearson(distances, seen), resampled, len(means)), n=len(pairs))


def measure_embeddings(
    score: bench.Score, subject: bench.Subject, stimuli: bench.Stimuli, *, settings: bench.Settings
) -> bench.Score:
    shapes = stimuli.table[stimuli.table["variant"] == "reference"].groupby("shape", sort=False).groups
    vectors = np.array([subject.features[rows].mean(axis=0, dtype=float) for rows in shapes.values()])
    means = pd.DataFrame(vectors, list(shapes))
    r = search_rsa(means, stats.resample_counts(settings.rng("search"), len(means)))
    return replace(score, measures={**score.measures, "search_rsa_r": r})
