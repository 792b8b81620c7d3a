"""The two training items count in no score."""

from bench_gt.drawing.panel import Panel, Rng, recipe
from bench_gt.drawing.shapes import closed, parallelogram


@recipe(size=None)
def color(rng: Rng, odd: bool) -> Panel:
    height = rng.uniform(0.6, 1)
    box = parallelogram(height) - (0.5, height / 2)
    figure = Panel(fills=(box,)) if odd else Panel(lines=(closed(box),))
    return figure.scaled(rng.uniform(0.35, 0.65)).turned(90 * int(rng.integers(2)))


@recipe()
def orientation(rng: Rng, odd: bool) -> Panel:
    return Panel(fills=(parallelogram(rng.uniform(0.1, 0.22)),)).turned(rng.uniform(15, 25) if odd else 90)
