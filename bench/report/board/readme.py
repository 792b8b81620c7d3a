"""This module writes the board in short, as Markdown for a visitor on GitHub. The web page has the rest."""

from collections.abc import Iterable, Iterator, Sequence

from bench.report.board import citing, wording
from bench.report.board.contents import Board
from bench.report.board.ranking import Ranking
from bench.report.board.table import MOST_LISTED, Column
from bench.report.text import markdown, markdown_table
from bench.store.rows import Row

_LINKS = (
    "[The web page](index.html) sorts, filters and compares, and has the groups of people, the layers, the styles and "
    "the figures. There are also [its numbers as CSV](measures.csv), [the other measures of each run, epoch, layer "
    "and style](more-measures.csv.gz), and [the table as LaTeX](table.tex)."
)


def _stacked(text: str, *below: str) -> str:
    return text + "".join(f"<br><sub>{line}</sub>" for line in below if line)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _table(ranking: Ranking, rows: Sequence[Row], columns: Sequence[Column], *, is_ranked: bool = False) -> str:
    """Return a table of the first rows, with a note on how many more there are."""
    header = ["Model", *(_stacked(markdown(c.title), markdown(wording.subtitle(c, ranking))) for c in columns)]
    baselines = [row for row in rows[MOST_LISTED:] if row.info.baseline and is_ranked][:5]
    lines, listed = [], [*rows[:MOST_LISTED], *baselines]
    for row in listed:
        name = markdown(row.title)
        if len(row.title) > 30 and " " not in row.title:
            name = name.replace(".", ".<br>", 1)  # Otherwise a table has nowhere to wrap it.
        line = [_stacked(name, markdown(row.description)), *(_cell(ranking, row, column) for column in columns)]
        place = ranking.place(row, columns[0])
        lines.append([place.rank, *line, wording.ties(place)] if is_ranked else line)
    if is_ranked:
        header = ["Rank", *header, wording.TIES]
        lines += [["", f"*{markdown(name)}*", *values, ""] for name, values in ranking.footer.items()]
    more = f"\n\n{len(rows) - len(listed):,} more are on the web page and in the CSV." if rows[len(listed) :] else ""
    return markdown_table(header, lines) + more


def _cell(ranking: Ranking, row: Row, column: Column) -> str:
    cell, result = ranking.cell(row, column), row.results.get(column.task or "")
    checks = wording.checks(result) if result and ranking.is_asked else []
    return _stacked(cell.brief, cell.interval.replace(" ", "&nbsp;"), cell.note, *checks)


def _main(board: Board, main: Ranking) -> Iterator[str]:
    if main.conditions:
        yield f"**Not the default protocol: {markdown(main.conditions)}.**"
    if lead := wording.lead(main):
        yield f"**{markdown(lead)}**"
    if main.contenders:
        yield _table(main, main.order(), main.columns, is_ranked=True)
    gists = {about.title: board.tasks[task].gist for task, about in main.tasks.items() if task in board.tasks}
    terms = {f"{title}:": gist for title, gist in gists.items() if gist} | wording.legend(board, main)
    yield _bullets(f"**{markdown(term)}** {markdown(text)}" for term, text in terms.items())


def _apart(main: Ranking) -> Iterator[str]:
    for title, reason, rows, columns in wording.apart(main):
        yield f"## {title}\n\n{reason}\n\n{_table(main, rows, columns)}"
        noted = [row for row in rows[:MOST_LISTED] if row.info.trained_on and row.info.note]
        yield _bullets(f"**{markdown(row.title)}**: {markdown(row.info.note)}" for row in noted)
    if main.gaps:
        yield "## Missing here\n\n" + _bullets(f"*{markdown(gap)}*" for gap in main.gaps)


def _blocks(board: Board) -> Iterator[str]:
    yield f"# MathSense Bench leaderboard\n\n{wording.introduction(board)}\n\n{_LINKS}"
    yield from _main(board, board.main) if board.main else ()
    if board.asked:
        yield "## " + "\n\n".join(wording.ASKED)
    for ranking in board.asked:
        yield f"Under {markdown(ranking.conditions)}:" if ranking.conditions else ""
        yield _table(ranking, ranking.rows, ranking.columns)
    yield from _apart(board.main) if board.main else ()
    if others := board.rankings[1:]:
        yield f"## Other protocols\n\n{wording.OTHER_PROTOCOLS} The web page has their tables."
        yield _bullets(f"Results under {markdown(other.conditions)}" for other in others)
    if board.left_out:
        yield "## Left out"
        yield _bullets(f"**{markdown(name)}**: {markdown(reason)}." for name, reason in board.left_out.items())
    yield f"## How to cite\n\n{markdown(citing.software())}"
    yield "Cite the studies behind each test that you report, too. [references.bib](references.bib) has all as BibTeX."
    yield _bullets(
        f"**{markdown(title)}**" + "".join(f"\n  - {markdown(source)}." for source in sources)
        for title, sources in board.sources().items()
    )
    yield "## Add your model"
    for step, (text, code) in enumerate(wording.joining(), 1):
        yield f"{step}. {markdown(text)}\n\n" + "\n".join(f"   {line}" for line in ("```", *code.splitlines(), "```"))


def readme(board: Board) -> str:
    return "\n\n".join(filter(None, _blocks(board))) + "\n"
