"""From a subject's errors, and from its embeddings, to the oddball's measures."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import bench
from bench.api import people, stats
from bench.api.arrays import Floats
from bench_oddball import human, symbolic
from bench_oddball.design import CONDITIONS, SHAPES
from bench_oddball.human import Group
from bench_oddball.matching import match

Breakdowns = dict[str, dict[str, bench.Measure]]


def measure(responses: bench.Responses, settings: bench.Settings) -> bench.Score:
    counts = responses.counts(list(CONDITIONS))
    rates = people.error_rates(counts, ["shape"])
    accuracy = {"accuracy": stats.mean_interval(1 - rates)}
    groups = human.groups_of(settings.human)
    adults, baboons = human.adults_and_baboons(groups)
    details = {
        "shape_errors": {group.name: group.shape_errors.to_dict() for group in (adults, baboons)},
        "symbolic_distance": dict(zip(SHAPES, symbolic.ease().tolist(), strict=True)),
    }
    headline = match(counts, adults, settings)
    own = {"human_match": headline.human_match, "condition_r": headline.r}
    if note := _whose(adults, groups, settings):
        own = {name: replace(m, reason="; ".join(filter(None, (m.reason, note)))) for name, m in own.items()}
    pattern = own | _over_shapes(counts, adults, baboons)
    by_group, among = _by_group(counts, groups, adults, settings=settings)
    return bench.Score(
        pattern | accuracy,
        replicates=headline.replicates,
        units=headline.units,
        breakdowns=_errors(counts, quick=settings.quick) | by_group,
        details=details | {"among_groups": among},
    )


def _whose(adults: Group, groups: dict[str, Group], settings: bench.Settings) -> str | None:
    if settings.human is None:
        return None
    if groups.get(adults.name) is not adults:
        return "no one group of the table is its adults, so this is against the published adults"
    return f"against the table's {adults.name}" + ("" if "deviant" in adults.factors else ", over shapes only")


def _over_shapes(counts: pd.DataFrame, adults: Group, baboons: Group) -> dict[str, bench.Measure]:
    """Published work's measures, whose sample is the shapes. Each is on the conditions that its group met."""

    def met(group: Group) -> pd.Series:
        return people.error_rates(counts.merge(group.counts[group.factors].drop_duplicates()), ["shape"])

    rates = people.error_rates(counts, ["shape"])
    table = pd.DataFrame({"own": met(adults), "adults": adults.shape_errors}).dropna()
    table = table.assign(as_baboons=met(baboons), baboons=baboons.shape_errors)
    both = table.dropna()
    return {
        "human_r": stats.correlation(table["own"], table["adults"]),
        "baboon_r": stats.correlation(both["as_baboons"], both["baboons"]),
        "human_partial_r": stats.correlation(both["own"], both["adults"], controls=both["baboons"]),
        "regularity_r": stats.correlation(1 - rates, human.shipped().loc[rates.index, "regularities"]),
    }


def _errors(counts: pd.DataFrame, *, quick: bool) -> Breakdowns:
    totals = counts.groupby("shape", sort=False)[["trials", "correct"]].sum()
    by_display = people.error_rates(counts, ["display", "shape"])
    by_shape = {shape: stats.proportion(row.trials - row.correct, row.trials) for shape, row in totals.iterrows()}
    if quick:
        reason = "no interval: one over trials would miss that --quick leaves out half the views"
        by_shape = {shape: bench.Measure(rate.value, reason=reason, n=rate.n) for shape, rate in by_shape.items()}
    return {
        "error_by_shape": by_shape,
        "error_by_display": {each: stats.mean_interval(by_display[each]) for each in counts["display"].unique()},
    }


def _by_group(
    counts: pd.DataFrame, groups: dict[str, Group], adults: Group, *, settings: bench.Settings
) -> tuple[Breakdowns, dict[str, Any]]:
    """The match with each group, and where the groups and the subject stand on the conditions that all groups met."""
    matches = {name: match(counts, group, settings) for name, group in groups.items()}
    factors = [name for name in CONDITIONS if all(name in group.factors for group in (adults, *groups.values()))]
    shared = adults.counts[factors].drop_duplicates()
    for group in groups.values():
        shared = shared.merge(group.counts[factors].drop_duplicates())
    on_shared = counts.merge(shared)
    if settings.human is None:
        facts = human.shipped_facts()
        ceilings = {name: bench.Measure(np.sqrt(row.reliability), n=row.subjects) for name, row in facts.iterrows()}
        limits = {"ceiling_by_group": ceilings}
    else:
        limits = people.group_facts(factors, settings) if people.holds_trials(settings.human) else {}
    breakdowns = {
        "human_match_by_group": {name: found.human_match for name, found in matches.items()},
        "condition_r_by_group": {name: found.r for name, found in matches.items()},
        "shared_r_by_group": {name: match(on_shared, group, settings).r for name, group in groups.items()},
    }
    among = {
        "reference": adults.name,
        "conditions": len(shared),
        "subject": _standing(on_shared, adults, factors),
        "groups": {name: _standing(group.counts.merge(shared), adults, factors) for name, group in groups.items()},
    }
    return breakdowns | limits, among


def _standing(counts: pd.DataFrame, adults: Group, factors: list[str]) -> list[float | None]:
    """Accuracy, and r with the adults."""
    errors, theirs = people.error_rates(counts, factors).align(people.error_rates(adults.counts, factors), join="inner")
    if len(errors) < human.FEWEST_SHAPES:
        return [None, None]
    return [
        round(x, 6) if np.isfinite(x) else None
        for x in (1 - float(errors.mean()), float(stats.pearson(errors, theirs)))
    ]


def search_rsa(means: pd.DataFrame, counts: Floats) -> bench.Measure:
    """r between the distances of the shapes' mean embeddings and how far apart people find them in visual search."""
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


def of_embeddings(subject: bench.Subject, table: pd.DataFrame, settings: bench.Settings) -> dict[str, bench.Measure]:
    shapes = table[table["variant"] == "reference"].groupby("shape", sort=False).groups
    means = pd.DataFrame([subject.features[rows].mean(axis=0, dtype=float) for rows in shapes.values()], list(shapes))
    return {"search_rsa_r": search_rsa(means, stats.resample_counts(settings.rng("search"), len(means)))}
