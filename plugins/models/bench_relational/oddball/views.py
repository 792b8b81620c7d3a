"""Training and validation have their images and trials at other scales and rotations than the task's."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from bench.api.arrays import Floats, Indices, Pixels
from bench.api.images import fit_square
from bench_oddball.design import ROTATIONS, SCALES, VARIANTS
from bench_oddball.drawing import draw
from bench_oddball.shapes import Vertices, variants

PANELS = 6
SCALE_STEP, ROTATION_STEP = SCALES[1] - SCALES[0], ROTATIONS[1] - ROTATIONS[0]
VALIDATION = np.array(list(product(SCALES, ROTATIONS))) + np.array([SCALE_STEP, ROTATION_STEP]) / 4
"""This is the task's grid of scales and rotations, moved by a quarter of a step, so that its trials are as hard."""
MARGIN = 1 / 12
"""Training stays so many steps of the grid from each scale and each rotation of the task and of validation."""


def training_views(rng: np.random.Generator, count: int) -> Floats:
    """Return random scales and rotations (count x 2), out to half a step beyond the task's."""
    steps = np.zeros((count, 2))
    while (taken := (np.abs(steps[..., None] - np.r_[:6, 0.25:6]) < MARGIN).any(axis=-1)).any():
        steps[taken] = rng.uniform(-0.5, 5.5, taken.sum())
    views: Floats = np.array([SCALES[0], ROTATIONS[0]]) + steps * [SCALE_STEP, ROTATION_STEP]
    return views


def render(shapes: Sequence[Vertices], views: Floats, size: int) -> Pixels:
    """Return grey images (shapes x variants x views x size x size), drawn and reduced just as the task's are."""
    views = np.broadcast_to(views, (len(shapes), len(VARIANTS), *views.shape[-2:]))
    images = np.empty((*views.shape[:3], size, size), dtype=np.uint8)
    every = [variants(shape) for shape in shapes]
    for shape, variant, view in np.ndindex(views.shape[:3]):
        drawn = draw(every[shape][variant], *views[shape, variant, view])
        images[shape, variant, view] = fit_square(drawn, size)[..., 0]
    return images


def deal(rng: np.random.Generator, shapes: int, views: int, *, panel_views: Indices) -> tuple[Indices, Indices]:
    """Return trials as indices into flattened images, and the odd position. `panel_views` is trials x 6.

    As in the task, the odd one is a deviant among references in half of them, and the other way round in the rest.
    """
    count = len(panel_views)
    shape, deviant = rng.integers(shapes, size=(count, 1)), rng.integers(1, len(VARIANTS), size=(count, 1))
    odd, swapped = rng.integers(PANELS, size=count), rng.random((count, 1)) < 0.5
    is_deviant = (np.arange(PANELS) == odd[:, None]) != swapped
    return (shape * len(VARIANTS) + is_deviant * deviant) * views + panel_views, odd


def shuffled(rng: np.random.Generator, count: int, views: int = PANELS) -> Indices:
    """Return six different numbers below `views` for each trial."""
    return rng.permuted(np.tile(np.arange(views), (count, 1)), axis=1)[:, :PANELS]
