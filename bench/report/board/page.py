"""The board as one web page that needs no network and no server."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from bench.api.result import Result
from bench.report.board import wording
from bench.report.board.figures import Pictures
from bench.report.board.ranking import Board, Cell, Column, Place, Ranking
from bench.report.text import number, with_interval


def _all_columns(ranking: Ranking) -> list[Column]:
    return ranking.headlines + [column for task in ranking.tasks for column in ranking.columns_of(task)[1:]]


def _standings(ranking: Ranking) -> list[dict[str, Place]]:
    return [{place.row.name: place for place in ranking.places(column)} for column in ranking.headlines]


def _scale(ranking: Ranking, column: Column) -> tuple[float, float]:
    """The range that a column's bars are drawn on."""
    measures = [ranking.cell(each, column).measure for each in ranking.rows]
    values = [v for m in measures if m for v in (m.value, m.low, m.high) if v is not None]
    return min([0, *values]), max([1, *values])


def _bar(cell: Cell, scale: tuple[float, float]) -> str:
    """CSS variables that place a value, its interval and zero on a bar."""
    if cell.measure is None or cell.value is None:
        return ""
    low, high = (cell.value if end is None else end for end in (cell.measure.low, cell.measure.high))
    points = {"v": cell.value, "l": low, "h": high, "z": 0}
    return ";".join(f"--{name}:{100 * (x - scale[0]) / (scale[1] - scale[0]):.1f}%" for name, x in points.items())


def _how(result: Result) -> dict[str, str]:
    setup = result.setup
    facts = {
        "weights": result.subject.weights[:16],
        **result.subject.details,
        "layer": setup.layer or ("the vector before the classifier" if setup.size else ""),
        "input": f"{setup.size} px; {setup.resize}" if setup.size else "",
        "normalisation": f"mean {list(setup.mean)}, std {list(setup.std)}" if setup.mean and setup.std else "",
        "precision": setup.precision,
        "libraries": ", ".join(f"{name} {version}" for name, version in result.provenance.libraries.items()),
    }
    return {name: fact for name, fact in facts.items() if fact}


def page(board: Board, pictures: Pictures) -> str:
    environment = Environment(
        loader=PackageLoader("bench.report.board"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"number": number, "with_interval": with_interval, "unranked": Place}
    environment.globals |= {"all_columns": _all_columns, "scale": _scale, "bar": _bar, "how": _how, "wording": wording}
    environment.globals["standings_of"] = _standings
    return environment.get_template("index.html").render(board=board, main=board.rankings[0], pictures=pictures)
