"""From geometry to pixels. Each pixel's grey is the exact share of it that ink covers.

Pillow's polygons snap to the grid, which would make a stroke's weight depend on its direction.
"""

import numpy as np
import shapely
from PIL import Image

from bench_gt.drawing.panel import Panel, Points

SIZE = 224


def render(panel: Panel) -> Image.Image:
    edges = []
    for part in shapely.get_parts(panel.ink()):
        for place, ring in enumerate(shapely.get_rings(part)):
            corners = (shapely.get_coordinates(ring) * (1, -1) + 0.5) * SIZE
            # A hole must wind against its outline.
            corners = corners if ring.is_ccw == (place == 0) else corners[::-1]
            edges.append(np.hstack([corners[:-1], corners[1:]]))
    middles, drops = _pieces(*np.hsplit(np.vstack(edges), 2))
    column, row = middles.astype(np.intp).T
    cell, beyond = row * SIZE + column, middles[:, 0] - column
    # Each piece of an edge inks, or clears, all of its row that lies to its right.
    steps = np.bincount(np.append(cell, cell + 1), np.append(drops * (1 - beyond), drops * beyond), SIZE * SIZE)
    cover = steps.reshape(SIZE, SIZE).cumsum(axis=1)
    return Image.fromarray((255.5 - 255 * cover).astype(np.uint8))


def _pieces(starts: Points, ends: Points) -> tuple[Points, Points]:
    """Edges cut at every pixel border: the middle of each piece, and how far down it goes."""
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
