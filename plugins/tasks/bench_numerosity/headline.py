"""The headline and the three measures of which it is the smallest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import bench
from bench.api.arrays import Floats
from bench_numerosity.cue_control import ALL_PAIRS_UP_TO, LEAST_CEILING, control_cues
from bench_numerosity.cues import CUES
from bench_numerosity.intervals import SAME_SIMILARITY, Estimate

PARTS = ("weber_r", "beyond_cues_r", "varied_shape_r")
NO_VARIED_SHAPES = "these stimuli have no set of varied shapes"
WITHOUT_VARIED_SHAPES = (
    f"{NO_VARIED_SHAPES}, so this is the smaller of weber_r and beyond_cues_r, "
    "which an observer of perimeter² / area can win without number"
)


@dataclass(frozen=True)
class NumberTerm:
    """How well similarity follows the counts' ratio in some sets, as it is and beyond the cues."""

    plain: Estimate
    beyond_cues: Estimate
    details: dict[str, Any]


def headline(
    subject: bench.Subject, table: pd.DataFrame, weights: Floats, *, settings: bench.Settings
) -> tuple[dict[str, Estimate], dict[str, Any]]:
    """Return `number_sense` with its parts, and a record of the sets on which they rest."""
    pooled = _number_term(
        subject,
        table[table["headline"]],
        weights,
        cues=CUES,
        rng=settings.rng("pairs"),
        if_empty="the manifest keeps every set out of the headline",
    )
    varied = _number_term(
        subject,
        table[table["varied_shape"]].assign(compactness=lambda images: images["perimeter"] ** 2 / images["area"]),
        weights,
        cues=(*CUES, "compactness"),
        rng=settings.rng("pairs of varied shapes"),
        if_empty=NO_VARIED_SHAPES,
    )
    parts = dict(zip(PARTS, (pooled.plain, pooled.beyond_cues, varied.beyond_cues), strict=True))
    if table["varied_shape"].any():
        number_sense = _smallest(list(parts.values()))
    else:
        number_sense = _smallest([pooled.plain, pooled.beyond_cues], WITHOUT_VARIED_SHAPES)
    return {"number_sense": number_sense, **parts}, pooled.details | {"varied_shape": varied.details}


def _number_term(
    subject: bench.Subject,
    images: pd.DataFrame,
    weights: Floats,
    *,
    cues: tuple[str, ...],
    rng: np.random.Generator,
    if_empty: str,
) -> NumberTerm:
    if images.empty:
        undefined = Estimate(np.full(len(weights), np.nan), 0, if_empty)
        return NumberTerm(undefined, undefined, {"sets": []})
    rows = images.index.to_numpy()
    control = control_cues(subject.unit[rows], images, weights[:, rows], cues=cues, rng=rng)
    note = f"from a fixed sample of {control.pairs:,} pairs" if len(rows) > ALL_PAIRS_UP_TO else None
    plain = Estimate(control.weber_r, int(images.groupby(["set", "count"]).size().min()), SAME_SIMILARITY, note)
    beyond, ceiling = replace(plain, values=control.beyond_cues_r), float(control.ceiling[0])
    if ceiling < LEAST_CEILING:
        beyond = beyond.undefined(
            "in these images the other cues all but fix the count, so number cannot be told apart"
        )
    details = {
        "sets": sorted(images["set"].unique()),
        "pairs": control.pairs,
        "ceiling": round(ceiling, 13) if np.isfinite(ceiling) else None,
    }
    return NumberTerm(plain, beyond, details)


def _smallest(parts: list[Estimate], note: str | None = None) -> Estimate:
    """Return the smallest part in the pool and in each resample. It is undefined if any part is."""
    for part in parts:
        if np.isnan(part.values[0]):
            return part
    notes = dict.fromkeys(filter(None, [note, *(part.note for part in parts)]))
    return Estimate(
        np.min([part.values for part in parts], axis=0),
        min(part.fewest_images for part in parts),
        note="; ".join(notes) or None,
    )
