"""The board for spreadsheets and for papers."""

from bench.api.tables import to_csv
from bench.report.board.ranking import Board, Cell, Ranking
from bench.report.text import latex, number
from bench.store.results import Results


def measures_csv(board: Board) -> str:
    """Every measure and breakdown of every result, with the conditions that it was run under."""
    frame = Results(board.results).to_dataframe(breakdowns=True)
    return to_csv(frame.astype({"n": "Int64", "epoch": "Int64", "size": "Int64", "budget": "Int64"}), digits=6)


def _maths(text: str) -> str:
    return "$-$".join(map(latex, text.split("-"))).replace("\N{DAGGER}", r"$^\dagger$")


def _cell(cell: Cell) -> str:
    return _maths(cell.brief) + (rf" {{\scriptsize {_maths(cell.interval)}}}" if cell.interval else "")


def main_table_latex(ranking: Ranking) -> str:
    columns = ranking.headlines
    blocks = [[["rank", "model", *(latex(column.label) for column in columns)]]]
    ranked = [(place.rank, place.row) for place in ranking.places(columns[0])]
    for group in (ranked, [("", each) for each in ranking.trained]):
        rows = [[latex(rank), latex(e.name), *(_cell(ranking.cell(e, c)) for c in columns)] for rank, e in group]
        blocks += [rows] if rows else []
    references = ranking.references(columns).items()
    rows = [
        ["", rf"\emph{{{latex(name)}}}", *(_maths(number(value)) for value in values)] for name, values in references
    ]
    blocks += [rows] if rows else []
    body = "\\midrule\n".join("".join(" & ".join(row) + " \\\\\n" for row in block) for block in blocks)
    return (
        "% Needs \\usepackage{booktabs}. Brackets hold 95% intervals.\n"
        "% A dagger marks a score no higher than the best baseline. Unranked nets were trained on a task's stimuli.\n"
        + (f"% Protocol: {latex(ranking.conditions)}.\n" if ranking.conditions else "")
        + f"\\begin{{tabular}}{{r{'l' * (len(columns) + 1)}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"
    )
