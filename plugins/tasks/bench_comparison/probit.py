"""This module fits a probit regression to many resamples at once."""

import numpy as np
import scipy

from bench.api.arrays import Floats

_STEPS, _SETTLED = 40, 1e-7


def fit(cues: Floats, yes: Floats, no: Floats) -> Floats:
    """Return the most likely weights of the columns of `cues` for each row of counts, or NaN if none are finite.

    That is so when the cues predict the choices without error: Newton's steps then never get small.
    """
    yes, no = np.atleast_2d(yes, no)
    weights, pairs = np.zeros((len(yes), cues.shape[1])), (cues[:, :, None] * cues[:, None]).reshape(len(cues), -1)
    moving = np.arange(len(yes))
    for _ in range(_STEPS):
        z = weights[moving] @ cues.T
        up, down = (np.sqrt(2 / np.pi) / scipy.special.erfcx(-side * z / np.sqrt(2)) for side in (1, -1))
        slope = (yes[moving] * up - no[moving] * down) @ cues
        bend = yes[moving] * up * (up + z) + no[moving] * down * (down - z)
        curvature = (bend @ pairs).reshape(-1, cues.shape[1], cues.shape[1])
        flat = np.linalg.cond(curvature) > 1e12
        weights[moving[flat]], moving = np.nan, moving[~flat]
        step = np.linalg.solve(curvature[~flat], slope[~flat, :, None])[..., 0]
        weights[moving] += step
        if not len(moving := moving[np.abs(step).max(axis=1, initial=0) > _SETTLED]):
            break
    weights[moving] = np.nan
    return weights


def log_likelihood(cues: Floats, weights: Floats, *, yes: Floats, no: Floats) -> float:
    return float(yes @ scipy.special.log_ndtr(cues @ weights) + no @ scipy.special.log_ndtr(-cues @ weights))
