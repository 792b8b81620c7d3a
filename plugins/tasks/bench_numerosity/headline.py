"""The headline is the smallest of three measures of how well similarity follows the counts' ratio."""

from dataclasses import replace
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
_CONFOUNDED = "in these images the other cues all but fix the count, so number cannot be told apart"


def headline(
    subject: bench.Subject, table: pd.DataFrame, weights: Floats, *, settings: bench.Settings
) -> tuple[dict[str, Estimate], dict[str, Any]]:
    """Return `number_sense` with its parts, and a record of the sets on which they rest."""
    pooled, varied = table[table["headline"]], table[table["varied_shape"]]
    varied = varied.assign(compactness=varied["perimeter"] ** 2 / varied["area"])
    weber_r, beyond_cues_r, details = _number_term(subject, pooled, weights, cues=CUES, rng=settings.rng("pairs"))
    _, varied_shape_r, details["varied_shape"] = _number_term(
        subject, varied, weights, cues=(*CUES, "compactness"), rng=settings.rng("pairs of varied shapes")
    )
    if pooled.empty:
        weber_r = beyond_cues_r = weber_r.undefined("the manifest keeps every set out of the headline")
    if varied.empty:
        varied_shape_r = varied_shape_r.undefined(NO_VARIED_SHAPES)
        number_sense = _smallest([weber_r, beyond_cues_r], WITHOUT_VARIED_SHAPES)
    else:
        number_sense = _smallest([weber_r, beyond_cues_r, varied_shape_r])
    parts = dict(zip(PARTS, (weber_r, beyond_cues_r, varied_shape_r), strict=True))
    return {"number_sense": number_sense, **parts}, details


def _number_term(
    subject: bench.Subject, images: pd.DataFrame, weights: Floats, *, cues: tuple[str, ...], rng: np.random.Generator
) -> tuple[Estimate, Estimate, dict[str, Any]]:
    """Return how well similarity follows the counts' ratio, as it is and beyond the cues, and on what that rests."""
    if images.empty:
        undefined = Estimate(np.full(len(weights), np.nan), 0)
        return undefined, undefined, {"sets": []}
    rows = images.index.to_numpy()
    control = control_cues(subject.unit[rows], images, weights[:, rows], cues=cues, rng=rng)
    note = f"from a fixed sample of {control.pairs:,} pairs" if len(rows) > ALL_PAIRS_UP_TO else None
    plain = Estimate(control.weber_r, int(images.groupby(["set", "count"]).size().min()), SAME_SIMILARITY, note)
    beyond, ceiling = replace(plain, values=control.beyond_cues_r), float(control.ceiling[0])
    if ceiling < LEAST_CEILING:
        beyond = beyond.undefined(_CONFOUNDED)
    details = {
        "sets": sorted(images["set"].unique()),
        "pairs": control.pairs,
        "ceiling": round(ceiling, 13) if np.isfinite(ceiling) else None,
    }
    return plain, beyond, details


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
