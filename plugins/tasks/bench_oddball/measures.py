"""This module gives the oddball's measures, from a subject's errors and from its embeddings."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench.api.arrays import Floats
from bench.api.result import Without, storable
from bench.humans.data import Group
from bench.humans.matching import error_rates
from bench.kit.cells import label_key
from bench_oddball import human, symbolic
from bench_oddball.design import CONDITIONS, SHAPES
from bench_oddball.matching import match

EASIEST = ("square", "rectangle")
"""These are easy for nets and for people alike, and so can carry most of a correlation between the two."""
WITHOUT_EASIEST = Without(measure="shared_without_easiest_r", words="the square and the rectangle")


def measure(responses: bench.Responses, settings: bench.Settings) -> bench.Score:
    assert settings.humans
    assert settings.reference
    counts, reference = responses.counts(list(CONDITIONS)), settings.reference
    groups = [*settings.humans.groups.values(), *human.published().groups.values()]
    baboons = next(group for group in groups if label_key(group.name) == "baboons")
    headline = match(counts, reference, settings)
    accuracy = stats.mean_interval(1 - error_rates(counts, ["shape"]))
    return replace(
        headline,
        measures={**headline.measures, **_over_shapes(counts, reference, baboons), "accuracy": accuracy},
        resampled="" if "deviant" in reference.trials else "the conditions",
        breakdowns=_errors(counts, reference, quick=settings.quick),
        details={
            "shape_errors": {group.name: human.shape_errors(group).to_dict() for group in (reference, baboons)},
            "symbolic_distance": dict(zip(SHAPES, symbolic.ease().tolist(), strict=True)),
            "among_groups": _among_groups(counts, settings.humans, reference),
        },
    )


def match_group(responses: bench.Responses, group: Group, settings: bench.Settings) -> bench.Score:
    """Return the match with one group: first on the conditions that all groups met, and then on all of its own."""
    assert settings.humans
    assert settings.reference
    counts = responses.counts(list(CONDITIONS))
    on_shared = counts.merge(_shared_conditions(settings.humans, settings.reference))
    shared = match(on_shared, group, settings, shift=list(settings.humans.groups).index(group.name))
    harder = match(on_shared[~on_shared["shape"].isin(EASIEST)], group, settings)
    measures = {"shared_r": shared.measures["condition_r"], WITHOUT_EASIEST.measure: harder.measures["condition_r"]}
    return replace(
        shared,
        measures=measures | dict(match(counts, group, settings).measures),
        meaning="The correlation with each group's error rates, over the conditions that all groups saw",
        without=WITHOUT_EASIEST,
    )


def _over_shapes(counts: pd.DataFrame, reference: Group, baboons: Group) -> dict[str, bench.Measure]:
    """Return published work's measures, whose sample is the shapes. Each is on the conditions that its group met."""

    def as_met_by(group: Group) -> pd.Series:
        return error_rates(_as_met_by(counts, group), ["shape"])

    rates = error_rates(counts, ["shape"])
    table = pd.DataFrame({"subject": as_met_by(reference), "people": human.shape_errors(reference)}).dropna()
    both = table.assign(as_baboons=as_met_by(baboons), baboons=human.shape_errors(baboons)).dropna()
    return {
        "human_r": stats.correlation(table["subject"], table["people"]),
        "baboon_r": stats.correlation(both["as_baboons"], both["baboons"]),
        "human_partial_r": stats.correlation(both["subject"], both["people"], controls=both["baboons"]),
        "regularity_r": stats.correlation(1 - rates, human.shipped().loc[rates.index, "regularities"]),
    }


def _as_met_by(counts: pd.DataFrame, group: Group) -> pd.DataFrame:
    """Return the subject's counts in the conditions that a group met."""
    return counts.merge(human.counts_of(group)[human.factors(group)])


def _errors(counts: pd.DataFrame, reference: Group, *, quick: bool) -> dict[str, dict[str, bench.Measure]]:
    # The errors by shape are shown beside the reference group's, so they are of the same trials.
    totals = _as_met_by(counts, reference).groupby("shape", sort=False)[["trials", "correct"]].sum()
    by_display = error_rates(counts, ["display", "shape"])
    by_shape = {shape: stats.proportion(row.trials - row.correct, row.trials) for shape, row in totals.iterrows()}
    if quick:
        reason = "no interval: one over trials would miss that --quick leaves out half the views"
        by_shape = {shape: bench.Measure(rate.value, reason=reason, n=rate.n) for shape, rate in by_shape.items()}
    return {
        "error_by_shape": by_shape,
        "error_by_display": {
            display: stats.mean_interval(by_display[display]) for display in counts["display"].unique()
        },
    }


@lru_cache(maxsize=4)
def _shared_conditions(humans: bench.HumanData, reference: Group) -> pd.DataFrame:
    """Return the conditions that all groups met."""
    groups = [reference, *humans.groups.values()]
    factors = [name for name in CONDITIONS if all(name in group.trials for group in groups)]
    met = pd.concat([group.trials[factors].drop_duplicates() for group in groups]).value_counts(sort=False)
    return met[met == len(groups)].index.to_frame(index=False)


def _among_groups(counts: pd.DataFrame, humans: bench.HumanData, reference: Group) -> dict[str, Any]:
    """Return where the groups and the subject stand on the conditions that all groups met."""
    shared = _shared_conditions(humans, reference)
    return {
        "reference": reference.name,
        "conditions": len(shared),
        "subject": _standing(counts, reference, shared),
        "groups": {name: _standing(human.counts_of(group), reference, shared) for name, group in humans.groups.items()},
    }


def _standing(counts: pd.DataFrame, reference: Group, shared: pd.DataFrame) -> list[float | None]:
    """Return the accuracy, and r with the reference group."""
    rates = error_rates(counts.merge(shared), list(shared))
    errors, theirs = rates.align(error_rates(human.counts_of(reference), list(shared)), join="inner")
    if len(errors) < human.FEWEST_SHAPES:
        return [None, None]
    return storable([1 - errors.mean(), stats.pearson(errors, theirs)])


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
    means = pd.DataFrame([subject.features[rows].mean(axis=0, dtype=float) for rows in shapes.values()], list(shapes))
    r = search_rsa(means, stats.resample_counts(settings.rng("search"), len(means)))
    return replace(score, measures={**score.measures, "search_rsa_r": r})
