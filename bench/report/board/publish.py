"""Gathering results, and writing or checking the board's folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.api.errors import BenchError
from bench.api.progress import say, warn
from bench.api.result import Result
from bench.api.task import Task
from bench.report.board.exports import main_table_latex, measures_csv
from bench.report.board.figures import draw_pictures
from bench.report.board.page import page
from bench.report.board.ranking import Board, build_board
from bench.report.board.readme import readme
from bench.store.folders import write_folder
from bench.store.results import scan_results


def gather(own: Path, published: Path | None, suite: Sequence[str]) -> Board:
    """A board of the user's results and the published ones. Where both have the same pairing, the user's counts."""
    results: dict[str, Result] = {}
    left_out: dict[str, str] = {}
    for folder in (published, own):
        if folder and folder.is_dir():
            found, damaged = scan_results(folder)
            results |= {result.key: result for result in found}
            left_out |= damaged
    for name, reason in left_out.items():
        warn(f"{name} is left out: {reason}.")
    if not results:
        raise BenchError(f"There are no results in {own}. Make some with `bench run`.")
    if not own.is_dir():
        say(f"There is no folder {own}, so the board shows the published results only.")
    return build_board(list(results.values()), dict(sorted(left_out.items())), suite)


def board_files(board: Board, tasks: Mapping[str, Task]) -> dict[str, str | bytes]:
    pictures = draw_pictures(board.rankings[0], tasks)
    return {
        "README.md": readme(board, pictures),
        "index.html": page(board, pictures),
        "measures.csv": measures_csv(board),
        "table.tex": main_table_latex(board.rankings[0]),
        ".nojekyll": "",  # GitHub Pages then serves the folder as it is.
        **pictures.files,
    }


def write_board(board: Board, tasks: Mapping[str, Task], folder: Path) -> None:
    write_folder(folder, "leaderboard", board_files(board, tasks))


def check_board(board: Board, tasks: Mapping[str, Task], folder: Path) -> list[str]:
    """Why the folder does not show these results under the installed tasks. A figure's bytes vary by platform."""
    faults = [f"{name} is damaged." for name in board.left_out]
    versions = sorted({(result.task, result.protocol.task_version) for result in board.results})
    faults += [
        f"Some results are of {task} version {version}, but version {tasks[task].version} is installed."
        for task, version in versions
        if task in tasks and version != str(tasks[task].version)
    ]
    for name, content in board_files(board, tasks).items():
        if not (folder / name).is_file():
            faults.append(f"{folder / name} is missing.")
        elif isinstance(content, str) and (folder / name).read_text(encoding="utf-8") != content:
            faults.append(f"{folder / name} does not match the results.")
    return faults
