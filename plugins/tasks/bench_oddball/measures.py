"""From error counts and embeddings to the oddball's measures. Every interval takes the shapes as the sample."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

import bench
from bench.api import stats
from bench_oddball import human, symbolic
from bench_oddball.task import ADULTS, CHANCE

Floats = NDArray[np.float64]
_DRAWS = 20_000


def level(accuracy: ArrayLike, people: float) -> Floats:
    """0 at chance and 1 from people's accuracy up, so that a model near chance cannot win on a lucky r."""
    share = (np.asarray(accuracy, dtype=np.float64) - CHANCE) / (people - CHANCE)
    return np.clip(share.round(12), 0, 1)


def human_match(errors: Floats, adults: Floats, people: float, rng: np.random.Generator) -> bench.Measure:
    """The headline. Its interval multiplies draws from Fisher's z for r and from Student's t for accuracy."""
    r, n = stats.correlation(errors, adults), len(errors)
    if r.value is None:
        return bench.Measure(0, 0, 0, reason=f"set to 0 because human_r is undefined: {r.reason}", n=n)
    z = np.arctanh(np.clip(r.value, -1 + 1e-15, 1 - 1e-15)) + rng.standard_normal(_DRAWS) / np.sqrt(n - 3)
    accuracy = 1 - errors.mean() + rng.standard_t(n - 1, _DRAWS) * errors.std(ddof=1) / np.sqrt(n)
    value = r.value * level(1 - errors.mean(), people) + 0.0
    return replace(stats.bootstrap(value, np.tanh(z) * level(accuracy, people)), n=n)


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


def error_rates(counts: pd.DataFrame, by: str | list[str]) -> pd.Series:
    totals = counts.groupby(by, sort=False)[["errors", "trials"]].sum()
    return (totals["errors"] / totals["trials"]).round(12)


def measure(counts: pd.DataFrame, means: pd.DataFrame, settings: bench.Settings) -> bench.Score:
    """`counts` holds errors and trials; `means` holds each shape's mean reference embedding."""
    known = human.shipped()
    compared, people = known, ADULTS
    if settings.human is not None:
        own = settings.human.set_index("shape")
        compared = known.loc[own.index].assign(**own)
        people = 1 - own["adult_error"].mean()
    rates = error_rates(counts, "shape")
    errors, adults, baboons = (
        column.to_numpy() for column in (rates[compared.index], compared["adult_error"], compared["baboon_error"])
    )
    draws = stats.resample_counts(settings.rng("resamples"), len(errors))
    replicates = np.nan_to_num(stats.pearson(errors, adults, draws)) * level(1 - draws @ errors / len(errors), people)
    measures = {
        "human_match": human_match(errors, adults, people, settings.rng("interval")),
        "human_r": stats.correlation(errors, adults),
        "baboon_r": stats.correlation(errors, baboons),
        "human_partial_r": stats.correlation(errors, adults, controls=baboons),
        "regularity_r": stats.correlation(1 - rates, known.loc[rates.index, "regularities"]),
        "search_rsa_r": search_rsa(means, stats.resample_counts(settings.rng("search"), len(means))),
        "accuracy": stats.mean_interval(1 - rates),
    }
    totals = counts.groupby("shape", sort=False)[["errors", "trials"]].sum()
    by_display = error_rates(counts, ["display", "shape"])
    breakdowns = {
        "error_by_shape": {shape: stats.proportion(row.errors, row.trials) for shape, row in totals.iterrows()},
        "error_by_display": {
            display: stats.mean_interval(by_display[display]) for display in counts["display"].unique()
        },
    }
    details = {
        "adult_error": compared["adult_error"].to_dict(),
        "baboon_error": compared["baboon_error"].to_dict(),
        "symbolic_distance": dict(zip(known.index, symbolic.ease().tolist(), strict=True)),
    }
    return bench.Score(measures, counts, replicates, len(errors), breakdowns, details)
