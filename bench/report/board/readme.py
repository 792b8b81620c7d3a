"""The board as Markdown, in tables that fit GitHub's width."""

from collections.abc import Iterator, Sequence

from bench.report.board.figures import Pictures, Shown
from bench.report.board.ranking import Board, Cell, Column, Place, Ranking
from bench.report.board.rows import Row
from bench.report.board.wording import APART, INTRODUCTION, LEGEND, OTHER_PROTOCOLS, VARIANTS
from bench.report.text import markdown, markdown_table, number

MEASURES_ACROSS = 4


def _name(row: Row) -> str:
    kind = "baseline" if row.info.baseline else f"one of {len(row.epochs)} checkpoints" if row.epochs else ""
    return _wrappable(row.name) + (f"<br><sub>{kind}</sub>" if kind else "")


def _wrappable(name: str) -> str:
    """A long name has no spaces at which a table could wrap it."""
    return markdown(name).replace(".", ".<br>", 1) if len(name) > 30 else markdown(name)


def _cell(cell: Cell) -> str:
    return cell.brief + (f"<br><sub>{cell.interval.replace(' ', '&nbsp;')}</sub>" if cell.interval else "")


def _table(
    ranking: Ranking, places: Sequence[Place], columns: Sequence[Column], *, labels: Sequence[str], ranks: bool
) -> str:
    rows = [
        [place.rank, _name(place.row), *(_cell(ranking.cell(place.row, c)) for c in columns), place.ties]
        for place in places
    ]
    if ranks or not columns[0].is_headline:
        for name, values in ranking.references(columns).items():
            rows.append(["", f"*{markdown(name)}*", *map(number, values), ""])
    shown = slice(None) if ranks else slice(1, -1)
    return markdown_table(["rank", "model", *map(markdown, labels), "ties with"][shown], [row[shown] for row in rows])


def _notes(rows: Sequence[Row]) -> str:
    return "\n".join(f"- **{markdown(each.name)}**: {markdown(each.info.note)}" for each in rows if each.info.note)


def _pictures(shown: Shown) -> Iterator[str]:
    for caption, path in shown.items():
        yield f"**{markdown(caption)}**\n\n![{markdown(caption)}]({path})"


def _groups(ranking: Ranking, task: str) -> Iterator[str]:
    if found := ranking.by_group(task):
        rows = [[_wrappable(name), *map(_cell, cells)] for name, cells in found.rows]
        yield f"**{markdown(found.title)}**"
        yield markdown_table(["model", *map(markdown, found.groups)], rows)


def _main_tables(ranking: Ranking, level: str) -> Iterator[str]:
    columns = ranking.headlines
    if ranking.contenders:
        yield _table(
            ranking, ranking.places(columns[0]), columns, labels=[column.label for column in columns], ranks=True
        )
    if level == "##":
        yield "\n".join(f"- {line}" for line in LEGEND)
    for group, (title, reason), shown in (
        (ranking.trained, APART, [column for column in columns if column.task]),
        (ranking.variants, VARIANTS, columns),
    ):
        if group:
            yield f"{level} {title}\n\n{reason}"
            yield _table(ranking, [Place(each) for each in group], shown, labels=[c.label for c in shown], ranks=False)
            yield _notes(group if group is ranking.trained else [])
    if gaps := ranking.gaps():
        yield "Missing here:\n\n" + "\n".join(f"- *{markdown(gap)}*" for gap in gaps)


def _task(ranking: Ranking, task: str, pictures: Pictures) -> Iterator[str]:
    about, columns = ranking.tasks[task], ranking.columns_of(task)
    yield f"## {markdown(about.title)} ({markdown(task)})"
    yield markdown(about.summary)
    yield from (f"![{caption}]({path})" for caption, path in pictures.examples.get(task, {}).items())
    places = [*ranking.places(columns[0]), *map(Place, ranking.trained)]
    places = [place for place in places if task in place.row.results]
    first, rest = columns[:MEASURES_ACROSS], columns[MEASURES_ACROSS:]
    if places:
        yield _table(ranking, places, first, labels=[column.measure for column in first], ranks=True)
    if places and rest:
        yield "<details><summary>More measures</summary>"
        for start in range(0, len(rest), MEASURES_ACROSS):
            some = rest[start : start + MEASURES_ACROSS]
            yield _table(ranking, places, some, labels=[column.measure for column in some], ranks=False)
        yield "</details>"
    yield "\n".join(f"- **{markdown(c.measure)}**: {markdown(c.info.meaning.rstrip('.'))}." for c in columns)
    yield from _groups(ranking, task)
    yield markdown(about.caveat)
    yield from _pictures(pictures.tasks.get(task, {}))


def _blocks(board: Board, pictures: Pictures) -> Iterator[str]:
    main = board.rankings[0]
    yield "# MathSense Bench leaderboard"
    yield INTRODUCTION
    yield "[Sort, filter and open each model](index.html) · [all measures as CSV](measures.csv) · [LaTeX](table.tex)"
    if main.conditions:
        yield f"**Not the default protocol: {markdown(main.conditions)}.**"
    yield from _main_tables(main, "##")
    if pictures.curves:
        yield "## Over training"
        for shown in pictures.curves.values():
            yield from _pictures(shown)
    for task in main.tasks:
        yield from _task(main, task, pictures)
    if notes := _notes(main.contenders):
        yield f"## About the models\n\n{notes}"
    if board.rankings[1:]:
        yield f"## Other protocols\n\n{OTHER_PROTOCOLS}"
    for other in board.rankings[1:]:
        yield f"### Results under {markdown(other.conditions)}"
        yield from _main_tables(other, "####")
        for task in other.tasks if other.own_human else ():
            yield from _groups(other, task)
    if board.left_out:
        lines = (f"- **{markdown(name)}**: {markdown(reason)}." for name, reason in board.left_out.items())
        yield "## Left out\n\n" + "\n".join(lines)


def readme(board: Board, pictures: Pictures) -> str:
    return "\n\n".join(filter(None, _blocks(board, pictures))) + "\n"
