"""Size and position are drawn alike for good and odd figures."""

from collections.abc import Iterator

import numpy as np
import shapely

from bench_gt.drawing import chirality, euclidean, figures, metric, symmetry, topology, training, transformations
from bench_gt.drawing.panel import Panel, Points, Recipe, Rng

RECIPES: dict[str, Recipe] = {
    concept: recipe
    for module in (training, topology, euclidean, figures, symmetry, chirality, metric, transformations)
    for concept, recipe in vars(module).items()
    if isinstance(recipe, Recipe)
}
_EDGE = 0.465
_CANDIDATES = 6


def panels(concept: str, odd: bool, rng: Rng) -> Iterator[Panel]:
    """Yield endless independent panels of one concept."""
    recipe = RECIPES[concept]
    while True:
        if recipe.size is None:
            figure = recipe.figure(rng, odd)
        else:
            figure = recipe.figure(rng, False)
            reach = np.hypot(*(figure.points - _centre(figure)).T).max()
            figure = figure.scaled(np.exp(rng.uniform(*np.log(recipe.size))) / (2 * reach))
            if odd:
                figure = _matched([recipe.figure(rng, True) for _ in range(_CANDIDATES)], figure)
        centroid = shapely.get_coordinates(figure.ink().centroid)[0]
        panel = figure.moved(rng.uniform(-recipe.wander, recipe.wander, 2) - centroid)
        if np.abs(panel.points).max() < _EDGE:
            yield panel


def _centre(figure: Panel) -> Points:
    """Return roughly where the ink's centroid will be, before the figure has its size."""
    marks = [*map(shapely.polygons, figure.fills)] or [*map(shapely.linestrings, figure.lines)]
    middle = shapely.geometrycollections(marks or shapely.points(figure.points)).centroid
    return np.array([middle.x, middle.y])


def _matched(candidates: list[Panel], twin: Panel) -> Panel:
    """Return the odd figure most like a good twin that is never shown, scaled to the twin's ink and bounding box.

    One scale cannot match both, so it takes the figure that comes closest, and splits the difference.
    """
    ink, box, tallness = (_bulk(twin) - [_bulk(candidate) for candidate in candidates]).T
    best = int((np.abs(ink - box) / 2 + np.abs(tallness)).argmin())
    boxed = candidates[best].scaled(np.exp(box[best]))
    # Strokes keep their width, so their ink grows with the scale and not with its square.
    inked = (twin.ink().area / boxed.ink().area) ** (0.5 if twin.fills else 1)
    return boxed.scaled(np.sqrt(inked))


def _bulk(figure: Panel) -> Points:
    """Return the logarithms of a length that grows with the ink and of the box's diagonal, and its slope."""
    width, height = np.ptp(figure.points, axis=0)
    diagonal = np.hypot(width, height)
    area = sum(shapely.polygons(x).area for x in figure.fills) - sum(shapely.polygons(x).area for x in figure.holes)
    length = sum(shapely.linestrings(line).length for line in figure.lines)
    return np.array([np.log(np.sqrt(area) or length or diagonal), np.log(diagonal), np.arctan2(height, width)])
