"""This module writes the board as a web page that needs no network and no server."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bench.api.measures import Measure
from bench.report.board import citing, views, wording
from bench.report.board.charts import charts
from bench.report.board.contents import Board
from bench.report.board.csv_columns import COLUMNS, ON_THE_BOARD
from bench.report.board.figures import Pictures
from bench.report.board.ranking import Ranking
from bench.report.board.size import objective_of
from bench.report.board.table import MOST_LISTED
from bench.report.text import DASH, interval, number, spelt, value_text, with_interval
from bench.store.names import slug
from bench.store.rows import Row

_FAMILIES = {
    "vision transformers": r"(?<![a-z])(vit|deit|beit|swin|dinov\d|siglip)",
    "convolutional CNNs convnets": r"resnet|resnext|convnext|efficientnet|mobilenet|densenet|alexnet|vgg|cornet",
}
"""A reader looks for a kind of network by these words, and these names show it."""


def _keywords(row: Row, ranking: Ranking) -> str:
    """Return the text that the filter searches. The library `transformers` says nothing of a network's kind."""
    name = re.sub(r"^transformers:", "", row.name)
    text = " ".join(
        [name, row.title.removeprefix("transformers:"), row.description, row.facts.architecture if row.facts else ""]
    )
    kinds = [words for words, names in _FAMILIES.items() if re.search(names, f"{name} {row.title}".lower())]
    return " ".join([text, *kinds, "chat" if ranking.is_asked else ""])


def _objectives(board: Board) -> list[str]:
    return sorted({objective_of(row) for ranking in board.every_ranking for row in ranking.rows} - {""})


def _share(value: float, scale: Sequence[float] = (0, 1)) -> str:
    """Return a value's place on a bar."""
    return f"{min(max(100 * (value - scale[0]) / (scale[1] - scale[0]), 0), 100):.0f}%"


def _bar(measure: Measure, scale: Sequence[float] = (0, 1)) -> str:
    """Return the CSS variables that place a value and its interval on a bar."""
    ends = {"v": measure.value, "l": measure.low, "h": measure.high}
    return ";".join(f"--{name}:{_share((measure.value or 0) if x is None else x, scale)}" for name, x in ends.items())


def _measure(board: Board, ranking: Ranking, task: str, name: str) -> dict[str, Any]:
    """Return the column that the page adds while it is sorted by a measure which is no headline."""
    info, terms = ranking.tasks[task].measures[name], board.terms(task)
    cells = [row.results[task].measures.get(name) if task in row.results else None for row in ranking.order()]
    values = sorted((cell.value for cell in cells if cell and cell.value is not None), reverse=not info.lower_is_better)
    ranks: dict[float | None, int] = {}
    for place, value in enumerate(values, 1):
        ranks.setdefault(value, place)
    references = ranking.references([info])
    meanings = [info.meaning, *(f"{group}: {terms[group]}" for group in references if group in terms)]
    return {
        "title": ranking.tasks[task].title,
        "name": name,
        "meaning": " ".join(f"{meaning.rstrip('.')}." for meaning in meanings),
        "rising": info.lower_is_better,
        "unranked": info.trained_readout,
        "hasGroups": task in ranking.likenesses,
        "cells": [[ranks.get(c.value if c else None, DASH), value_text(c, info.is_count), interval(c)] for c in cells],
        "references": [[group, texts[0]] for group, texts in references.items()],
    }


def _view_path(row: Row, ranking: Ranking) -> str:
    return f"models/{slug(ranking.link(row))}.js"


def _data(board: Board) -> dict[str, Any]:
    models = [
        {
            "link": ranking.link(row),
            "name": row.name,
            "title": row.title + (f" ({ranking.conditions})" if ranking.conditions else ""),
            "path": _view_path(row, ranking),
            "table": table,
            "keywords": _keywords(row, ranking),
            "objective": objective_of(row),
            "runs": [ranking.link(run) for run in row.runs],
        }
        for table, ranking in enumerate(board.every_ranking)
        for row in ranking.rows
    ]
    measures = [
        [f"{task}.{name}", _measure(board, main, task, name)]
        for main in board.rankings[:1]
        for task in main.tasks
        for name in list(main.measures_of(task))[1:]
    ]
    return {"models": models, "measures": measures, "mostPaired": views.MOST_PAIRED}


def page_files(board: Board, pictures: Pictures) -> Iterator[tuple[str, str]]:
    """Yield the page, and each model's view as a script, which a page can load even when it is opened as a file."""
    environment = Environment(
        loader=PackageLoader("bench.report.board"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"number": number, "spelt": spelt, "with_interval": with_interval}
    environment.filters |= {"share": _share, "bar": _bar, "interval": interval, "value_text": value_text}
    environment.globals |= {"board": board, "pictures": pictures, "charts": charts, "zip": zip}
    environment.globals |= {"csv_columns": COLUMNS | ON_THE_BOARD, "objectives": _objectives(board)}
    environment.globals |= {"wording": wording, "citing": citing, "views": views, "MOST_LISTED": MOST_LISTED}
    yield "index.html", environment.get_template("index.html").render(main=board.main, data=_data(board))
    for ranking in board.every_ranking:
        for row, differences in views.differences(ranking).items():
            html = environment.get_template("view.html").render(row=row, ranking=ranking)
            view = {"link": ranking.link(row), "html": html, "differences": list(differences.items())}
            yield _view_path(row, ranking), f"received({json.dumps(view, separators=(',', ':'))});\n"
