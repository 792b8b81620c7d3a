"""Gathering results, and writing or checking the board's folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.api.errors import BenchError
from bench.api.progress import say
from bench.api.task import Task
from bench.report.board.exports import main_table_latex, measures_csv
from bench.report.board.figures import draw_pictures
from bench.report.board.page import page
from bench.report.board.ranking import Board, build_board
from bench.report.board.readme import readme
from bench.store.folders import write_folder
from bench.store.results import gather_results


def gather(folders: Sequence[Path], suite: Sequence[str]) -> Board:
    """A board of the published results and the user's. Where both have the same pairing, the user's counts."""
    (results, left_out), own = gather_results(folders), folders[-1]
    if not results:
        raise BenchError(f"There are no results in {own}. Make some with `bench run`.")
    if not own.is_dir():
        say(f"There is no folder {own}, so the board shows the published results only.")
    return build_board(results, left_out, suite)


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
