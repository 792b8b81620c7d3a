"""Small SVG charts in a model's view show its headlines over training and across its layers."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bench.api.result import Result
from bench.report.board.ranking import Ranking
from bench.store.entries import by_run
from bench.store.rows import Row, grouped

_LAST_LAYER = 0.87
"""The deepest layer stands here, on an axis that ends with the output."""
Points = list[tuple[float, Result]]
"""Points are one task's results, each with its place from 0 to 1 along the axis."""


@dataclass
class Chart:
    """A chart has a panel for each task, with the model's line and an untrained net's, all on one scale."""

    title: str
    axis: str
    rows: dict[str, Row]
    ticks: dict[float, str]
    places: dict[Row, float]
    untrained: Row | None = None

    def __post_init__(self) -> None:
        self.points = {task: points for task, points in _by_task(self.places).items() if len(points) > 1}
        self.beside = _by_task(_depths(self.untrained)) if self.untrained else {}
        scores = [result.headline for points in self.points.values() for _, result in points]
        ends = [0.0, 0.25, *(end or 0 for score in scores for end in (score.low, score.value, score.high))]
        ends += [result.headline.value or 0 for task in self.points for _, result in self.beside.get(task, [])]
        self.low, self.high = math.floor(4 * min(ends)) / 4, math.ceil(4 * max(ends)) / 4

    def x(self, place: float) -> int:
        return round(34 + 146 * place)

    def y(self, value: float) -> float:
        return round(112 - 104 * (value - self.low) / (self.high - self.low), 1)

    def line(self, points: Points, end: str = "value") -> str:
        """Return SVG's points for the scores, or for the `low` or `high` ends of their intervals."""
        values = ((place, getattr(result.headline, end)) for place, result in points)
        return " ".join(f"{self.x(place)},{self.y(value)}" for place, value in values if value is not None)

    def runs(self, points: Points) -> list[Points]:
        places, results = zip(*points, strict=True)
        return [list(zip(places, run, strict=True)) for run in by_run(results)]


def charts(row: Row, ranking: Ranking) -> Iterator[Chart]:
    """Yield the row's chart over training and its chart across the layers, if it has them."""
    if row.epochs:
        last = math.log1p(row.epochs[-1].info.epoch or 1)
        places = {epoch: math.log1p(epoch.info.epoch or 0) / last for epoch in row.epochs}
        ticks: dict[float, str] = {}
        for epoch, place in reversed(places.items()):
            ticks |= {place: str(epoch.info.epoch)} if place < min(ticks, default=2) - 0.14 else {}
        rows = {f"epoch {epoch.info.epoch}": epoch for epoch in row.epochs}
        yield Chart("Over training", "the epoch", rows, ticks, places)
    if row.layers and not row.layer:
        untrained = None if row.info.baseline else next((net for net in ranking.baseline_rows if net.layers), None)
        rows = {", ".join(layer.conditions).removeprefix("layer "): layer for layer in row.layers}
        ticks = {0: "0", _LAST_LAYER / 2: "0.5", 1: "output"}
        yield Chart("Across the layers", "the share of the network that has run", rows, ticks, _depths(row), untrained)


def _depths(row: Row) -> dict[Row, float]:
    inner = {layer: (layer.info.depth or 0) * _LAST_LAYER for layer in row.layers if layer.first.setup.pool == "mean"}
    return inner | {row: 1}


def _by_task(places: Mapping[Row, float]) -> dict[str, Points]:
    points = ((place, result) for row, place in places.items() for result in row.results.values())
    return grouped(points, lambda point: point[1].task)
