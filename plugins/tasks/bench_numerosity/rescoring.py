"""A stored result against another human table, which bears only on `neural_r` and on the figures."""

from dataclasses import replace

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench_numerosity import human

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


def _neural_r(pairs: pd.DataFrame, neural: pd.DataFrame) -> bench.Measure:
    both = neural.merge(pairs, on=["n1", "n2"])
    r = float(stats.pearson(-both["cosine_distance"], both["neural_correlation"]))
    return bench.Measure(
        r, reason=NO_INTERVAL if np.isfinite(r) else "the similarity is constant, or a pair is missing"
    )
