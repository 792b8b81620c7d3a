"""A stored result against another human table, which bears only on `neural_r` and on the figures."""

from dataclasses import replace

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench_numerosity import effects, human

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


def of_mean_similarities(responses: pd.DataFrame) -> dict[str, bench.Measure]:
    """The effects, as means over the sets. The headline rests on single pairs of images, which are not stored."""
    by_set = []
    for _, pairs in responses[responses["n1"] < responses["n2"]].groupby("set"):
        similarity = 1 - pairs.sort_values(["n1", "n2"])["cosine_distance"].to_numpy()
        neural = _neural_r(pairs, human.neural_similarity(None)).value
        by_set.append([effects.distance_r(similarity), effects.size_r(similarity), neural])
    return dict(
        zip(
            ("distance_r", "size_r", "neural_r"),
            map(bench.Measure, np.array(by_set, dtype=np.float64).mean(axis=0)),
            strict=True,
        )
    )


def _neural_r(pairs: pd.DataFrame, neural: pd.DataFrame) -> bench.Measure:
    both = neural.merge(pairs, on=["n1", "n2"])
    r = float(stats.pearson(-both["cosine_distance"], both["neural_correlation"]))
    return bench.Measure(
        r, reason=NO_INTERVAL if np.isfinite(r) else "the similarity is constant, or a pair is missing"
    )
