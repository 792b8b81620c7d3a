"""A stored result measured again: to check it, or against a human table, which bears on `neural_r` alone."""

from dataclasses import replace

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench.api.arrays import Floats
from bench_numerosity import comparison, human
from bench_numerosity.design import COUNTS, LARGER, SMALLER
from bench_numerosity.headline import PARTS
from bench_numerosity.intervals import Estimate
from bench_numerosity.measures import BY_SET, SetResponses, effects_of, line_set_of, number_line_of

NO_INTERVAL = "no interval: that takes the embeddings, so run the model again for one"


def rescore(stored: bench.StoredResult, settings: bench.Settings) -> bench.Score:
    score = stored.as_score()
    score = replace(
        score, details={**score.details, "weber_by_age": human.weber_by_age(settings.human).to_dict("list")}
    )
    neural = human.neural_similarity(settings.human)
    if stored.same_human or (stored.result.protocol.human is None and neural is not settings.human):
        return score
    by_set = {str(name): _neural_r(pairs, neural) for name, pairs in stored.responses.groupby("set")}
    missing = [f"in the set {name}, {found.reason}" for name, found in by_set.items() if found.value is None]
    values = np.array([found.value for found in by_set.values()], dtype=np.float64)
    mean = bench.Measure(values.mean(), reason=missing[0] if missing else NO_INTERVAL)
    return replace(
        score, measures={**score.measures, "neural_r": mean}, breakdowns={**score.breakdowns, "neural_r_by_set": by_set}
    )


def recompute(stored: bench.StoredResult) -> bench.Score:
    """Return the values that the mean similarities give, and the headline that its stored parts give."""
    result, neural = stored.result, human.neural_similarity(None)
    sets = {str(name): _as_set_responses(pairs) for name, pairs in stored.responses.groupby("set")}
    by_set = {name: effects_of(responses, neural) for name, responses in sets.items()}
    for name, responses in sets.items():
        # Whether it is defined at all is decided by the resamples, which are not stored.
        is_defined = result.breakdowns["weber_fraction_by_set"][name].value is not None
        fraction = comparison.fit_weber_fraction(responses.errors, responses.comparisons)
        by_set[name]["weber_fraction"] = Estimate(fraction if is_defined else np.array([np.nan]), 0)
    values = {key: {name: estimates[key].values[0] for name, estimates in by_set.items()} for key in BY_SET}
    _, line_fits = number_line_of(sets[line_set_of(sets)])
    parts = np.array([result.measures[name].value for name in PARTS], dtype=np.float64)
    return bench.Score(
        measures={"number_sense": bench.Measure(parts.min())}
        | {key: bench.Measure(np.mean(list(by_name.values()))) for key, by_name in values.items()}
        | {key: bench.Measure(estimate.values[0]) for key, estimate in line_fits.items()},
        breakdowns={
            f"{key}_by_set": {name: bench.Measure(value) for name, value in by_name.items()}
            for key, by_name in values.items()
        },
        details={
            "similarity": {name: one.similarity[0, SMALLER - 1, LARGER - 1].tolist() for name, one in sets.items()},
            "weber_by_age": human.weber_by_age(None).to_dict("list"),
        },
    )


def _as_set_responses(pairs: pd.DataFrame) -> SetResponses:
    """Return one set's stored rows as the responses of the pool itself, with no resamples."""

    def matrix(column: str) -> Floats:
        values, (a, b) = np.zeros((len(COUNTS), len(COUNTS))), (pairs[["n1", "n2"]].to_numpy() - 1).T
        values[a, b] = values[b, a] = pairs[column]
        return values

    errors, comparisons = (matrix(column)[None, SMALLER - 1, LARGER - 1] for column in ("errors", "comparisons"))
    return SetResponses(1 - matrix("cosine_distance")[None], matrix("image_pairs"), errors, comparisons, 0, False)


def _neural_r(pairs: pd.DataFrame, neural: pd.DataFrame) -> bench.Measure:
    both = neural.merge(pairs, on=["n1", "n2"])
    r = float(stats.pearson(-both["cosine_distance"], both["neural_correlation"]))
    return bench.Measure(
        r, reason=NO_INTERVAL if np.isfinite(r) else "the similarity is constant, or a pair is missing"
    )
