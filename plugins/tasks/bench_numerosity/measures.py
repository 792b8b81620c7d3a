"""This module gives every measure. In each array of estimates, row 0 is the pool and the rest are its resamples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import bench
from bench.api import stats
from bench.api.arrays import Floats, Vectors
from bench_numerosity import comparison, effects, human, number_line
from bench_numerosity.design import COUNTS, LARGER, SET_ONE_NAMES, SMALLER
from bench_numerosity.headline import NO_VARIED_SHAPES, PARTS, headline
from bench_numerosity.intervals import SAME_SIMILARITY, Estimate, linearised, mean_over_sets, resample
from bench_numerosity.trials import mean_similarity

NOT_QUICK = "--quick leaves it out, since fewer images shift it by more than its interval"
EFFECTS = ("distance_r", "size_r", "ratio_r2", "neural_r")
OF_THE_LINE = ("line_linear_r2", "line_log_r2", "line_order_r")


@dataclass(frozen=True)
class SetResponses:
    """This is what a subject did in one set, in the pool and in each resample."""

    similarity: Floats
    """The shape is resamples x 9 x 9."""
    image_pairs: Floats
    errors: Floats
    """The shape is resamples x 36."""
    comparisons: Floats
    fewest_images: int
    """No count has fewer images than this."""


def score(subject: bench.Subject, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Score:
    table = stimuli.table.assign(digest=list(stimuli.digests)).reset_index(drop=True)
    weights = resample(table, settings)
    sets, fractions = {}, {}
    for name, images in table[~table["varied_shape"]].groupby("set"):
        sets[name] = _respond(subject, images, weights[:, images.index], rng=settings.rng("folds", name))
        fractions[name] = _weber_fraction(sets[name], subject.features[images.index])
    by_sets = _measure_sets(sets, fractions, settings)
    pooled, about_headline = headline(subject, table, weights, settings=settings)
    return bench.Score(
        measures={**{key: estimate.measure() for key, estimate in pooled.items()}, **by_sets.measures},
        responses=pd.concat([_as_table(name, responses) for name, responses in sets.items()], ignore_index=True),
        replicates=pooled["number_sense"].values[1:],
        breakdowns=by_sets.breakdowns,
        details={"headline": about_headline, **by_sets.details},
    )


def recompute(stored: bench.StoredResult, settings: bench.Settings) -> bench.Score:
    """Return the values that the stored mean similarities give, and the headline that its stored parts give."""
    sets, fractions = {}, {}
    for name, pairs in stored.responses.groupby("set"):
        sets[name] = _from_table(pairs)
        fraction = comparison.fit_weber_fraction(sets[name].errors, sets[name].comparisons)
        # Whether it is defined at all is decided by the resamples, which are not stored.
        as_stored = stored.result.breakdowns["weber_fraction_by_set"][name]
        fractions[name] = Estimate(np.array([np.nan]) if as_stored.value is None else fraction, 0)
    by_sets = _measure_sets(sets, fractions, settings)
    parts = (stored.result.measures[name] for name in PARTS)
    smallest = np.array([part.value for part in parts if part.reason != NO_VARIED_SHAPES], dtype=np.float64).min()
    details = {name: by_sets.details[name] for name in ("similarity", "weber_by_age")}
    return replace(by_sets, measures={"number_sense": bench.Measure(smallest), **by_sets.measures}, details=details)


def _measure_sets(
    sets: Mapping[str, SetResponses], fractions: Mapping[str, Estimate], settings: bench.Settings
) -> bench.Score:
    """Return every measure but the headline and its parts, given each set's responses and Weber fraction."""
    neural = human.neural_similarity(settings)
    effects_in = {name: _effects(responses, neural) for name, responses in sets.items()}
    by_set = {key: {name: effects_in[name][key] for name in sets} for key in EFFECTS}
    line_set = next((name for name in SET_ONE_NAMES if name in sets), next(iter(sets)))
    line, line_fits = _number_line(sets[line_set])
    if settings.quick:
        line_fits = {key: estimate.undefined(NOT_QUICK) for key, estimate in line_fits.items()}
        fractions = {name: estimate.undefined(NOT_QUICK) for name, estimate in fractions.items()}
    by_set["weber_fraction"] = dict(fractions)
    means = {key: mean_over_sets(estimates) for key, estimates in by_set.items()}
    return bench.Score(
        measures={key: estimate.measure() for key, estimate in (means | line_fits).items()},
        breakdowns={f"{key}_by_set": {name: by_set[key][name].measure() for name in sets} for key in by_set},
        details={
            "number_line": {"set": line_set, "positions": _plain(line)},
            "similarity": {name: _plain(sets[name].similarity[0, SMALLER - 1, LARGER - 1]) for name in sets},
            "weber_by_age": human.weber_by_age(settings.human).to_dict("list"),
        },
    )


def _respond(
    subject: bench.Subject, images: pd.DataFrame, weights: Floats, *, rng: np.random.Generator
) -> SetResponses:
    similarity, pairs = mean_similarity(subject.unit[images.index], images, weights)
    # A resample of few images can lose every pair of two counts; those keep their mean in the pool.
    similarity = np.where(np.isnan(similarity), similarity[0], similarity)
    errors, comparisons = comparison.compare(subject.features[images.index], images, weights, rng=rng)
    return SetResponses(similarity, pairs[0], errors, comparisons, int(images["count"].value_counts().min()))


def _unpaired(in_set: SetResponses) -> str | None:
    missing = np.flatnonzero(in_set.image_pairs[SMALLER - 1, LARGER - 1] == 0)
    return f"no images of {SMALLER[missing[0]]} and {LARGER[missing[0]]} may be paired" if len(missing) else None


def _effects(in_set: SetResponses, neural: pd.DataFrame) -> dict[str, Estimate]:
    pairs = in_set.similarity[:, SMALLER - 1, LARGER - 1]
    recorded = in_set.similarity[:, neural["n1"].to_numpy() - 1, neural["n2"].to_numpy() - 1]
    estimates = {
        "distance_r": linearised(effects.distance_r, pairs),
        "size_r": linearised(effects.size_r, pairs),
        "ratio_r2": effects.ratio_r2(linearised(effects.ratio_r, pairs)),
        "neural_r": linearised(lambda means: stats.pearson(means, neural["neural_correlation"]), recorded),
    }
    reason = _unpaired(in_set) or SAME_SIMILARITY
    return {key: Estimate(values, in_set.fewest_images, reason) for key, values in estimates.items()}


def _weber_fraction(in_set: SetResponses, features: Vectors) -> Estimate:
    estimate = Estimate(comparison.fit_weber_fraction(in_set.errors, in_set.comparisons), in_set.fewest_images)
    if not in_set.comparisons[0].any():
        return estimate.undefined("there are too few images of each count to learn a number axis and hold pairs out")
    if comparison.is_constant(features):
        return estimate.undefined("the features are constant")
    if not comparison.beats_chance(in_set.errors, in_set.comparisons) or estimate.values[0] >= comparison.COARSEST:
        return estimate.undefined("held-out comparisons are not clearly better than chance")
    if not in_set.errors[0].any():
        return replace(estimate, note="no comparison was wrong: finer than these images can measure")
    return estimate


def _number_line(in_set: SetResponses) -> tuple[Floats, dict[str, Estimate]]:
    if reason := _unpaired(in_set):
        nothing = Estimate(np.full(len(in_set.similarity), np.nan), in_set.fewest_images, reason)
        return np.full(len(COUNTS), np.nan), dict.fromkeys(OF_THE_LINE, nothing)
    similarity, note = in_set.similarity.copy(), None
    if not in_set.image_pairs.diagonal().all():
        similarity[:, COUNTS - 1, COUNTS - 1] = 1
        note = "without pairs of the same count, the scatter within counts stays in the line and straightens it"
    line = number_line.positions(similarity)
    reason = "the similarity is constant: no count is nearer than another"
    fits = number_line.fits(line)
    return line[0], {key: Estimate(values, in_set.fewest_images, reason, note) for key, values in fits.items()}


def _as_table(name: str, in_set: SetResponses) -> pd.DataFrame:
    """Return the table that is stored: a row for each pair of counts, with the same count twice too."""
    errors, comparisons = np.zeros((2, len(COUNTS), len(COUNTS)))
    errors[SMALLER - 1, LARGER - 1], comparisons[SMALLER - 1, LARGER - 1] = in_set.errors[0], in_set.comparisons[0]
    a, b = np.triu_indices(len(COUNTS))
    return pd.DataFrame(
        {
            "set": name,
            "n1": a + 1,
            "n2": b + 1,
            "image_pairs": np.rint(in_set.image_pairs[a, b] / np.where(a == b, 2, 1)).astype(int),
            # Ten digits of a cosine of 0.99999 would keep only five that matter.
            "cosine_distance": 1 - in_set.similarity[0, a, b],
            "comparisons": np.rint(comparisons[a, b]).astype(int),
            "errors": errors[a, b],
        }
    )


def _from_table(pairs: pd.DataFrame) -> SetResponses:
    """Return one set's stored rows as the responses of the pool itself, with no resamples."""

    def matrix(column: str) -> Floats:
        values, (a, b) = np.zeros((len(COUNTS), len(COUNTS))), (pairs[["n1", "n2"]].to_numpy() - 1).T
        values[a, b] = values[b, a] = pairs[column]
        return values

    errors, comparisons = (matrix(column)[None, SMALLER - 1, LARGER - 1] for column in ("errors", "comparisons"))
    return SetResponses(1 - matrix("cosine_distance")[None], matrix("image_pairs"), errors, comparisons, 0)


def _plain(values: Floats) -> list[float | None]:
    return [round(value, 13) if np.isfinite(value) else None for value in values.tolist()]
