"""This module turns polygons into pixels, and finds the convex hull of pixels."""

import numpy as np
import shapely

from bench.api.arrays import Flags, Floats


def coverage(rings: list[Floats], side: int) -> Floats:
    """Return the exact share of each pixel that lies inside a polygon. A hole must wind against its outline.

    Pillow's polygons snap to the grid, which would make a stroke's weight depend on its direction.
    """
    ends = np.vstack([np.roll(ring, -1, axis=0) for ring in rings])
    middles, drops = _pieces(np.vstack(rings), ends)
    inside = (middles[:, 1] >= 0) & (middles[:, 1] < side)
    x, row, drops = np.clip(middles[inside, 0], 0, side), middles[inside, 1].astype(np.intp), drops[inside]
    cell, beyond = row * (side + 2) + x.astype(np.intp), x % 1
    # Each piece of an edge inks, or clears, all of its row that lies to its right.
    steps = np.bincount(np.append(cell, cell + 1), np.append(drops * (1 - beyond), drops * beyond), side * (side + 2))
    covered: Floats = np.minimum(np.abs(steps.reshape(side, -1).cumsum(axis=1)[:, :side]), 1)
    return covered


def _pieces(starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
    """Cut edges at every pixel border, and return the middle of each piece and how far down it goes."""
    spans, every = ends - starts, np.arange(len(starts))
    # A cut is an edge's index plus the way along it, so that one sort orders them all.
    cuts = [np.arange(len(starts) + 1.0)]
    for start, end, span in zip(starts.T, ends.T, spans.T, strict=True):
        counts = np.abs(np.floor(end) - np.floor(start)).astype(np.intp)
        edge = np.repeat(every, counts)
        borders = np.floor(np.minimum(start, end))[edge] + 1 + np.arange(len(edge)) - (counts.cumsum() - counts)[edge]
        cuts.append(edge + (borders - start[edge]) / span[edge])
    bounds = np.sort(np.concatenate(cuts))
    halfway = (bounds[:-1] + bounds[1:]) / 2
    edge = np.minimum(halfway.astype(np.intp), len(starts) - 1)
    return starts[edge] + spans[edge] * (halfway - edge)[:, None], spans[edge, 1] * np.diff(bounds)


def hull_area(solid: Flags) -> float:
    """Return the area of the convex hull of the true pixels, each a whole square."""
    rows = np.flatnonzero(solid.any(axis=1))
    left, right = solid[rows].argmax(axis=1), solid.shape[1] - solid[rows, ::-1].argmax(axis=1)
    corners = np.concatenate([np.column_stack([x, y]) for x in (left, right) for y in (rows, rows + 1)])
    return float(shapely.linestrings(corners).convex_hull.area)  # A line is far quicker to build than its points.
