"""This module gathers results, and writes or checks the board's folder."""

import gzip
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.api.errors import BenchError
from bench.api.hooks import Suite
from bench.api.progress import say
from bench.api.task import Task
from bench.report.board.citing import bibtex
from bench.report.board.contents import Board
from bench.report.board.exports import MORE_MEASURES, main_table_latex, measures_files
from bench.report.board.figures import Pictures
from bench.report.board.page import page_files
from bench.report.board.readme import readme
from bench.store import model_facts
from bench.store.folders import write_folder
from bench.store.results import gather_results


def gather(folders: Sequence[Path], suite: Suite, tasks: Mapping[str, Task]) -> Board:
    """Return a board of the published results and the user's. Where both have the same pairing, the user's counts."""
    gathered, users = gather_results(folders), folders[-1]
    if not gathered.results:
        raise BenchError(f"There are no results in {users}. Make some with `bench run`.")
    if not users.is_dir():
        say(f"There is no folder {users}, so the board shows the published results only.")
    return Board(gathered.results, suite, left_out=gathered.left_out, tasks=tasks, facts=model_facts.read(folders))


def board_files(board: Board) -> dict[str, str | bytes]:
    pictures = Pictures(board)
    return {
        "README.md": readme(board),
        "references.bib": bibtex(board.sources()),
        **measures_files(board),
        "table.tex": main_table_latex(board.main) if board.main else "% Chat models are not ranked.\n",
        ".nojekyll": "",  # GitHub Pages then serves the folder as it is.
        **dict(page_files(board, pictures)),
        **pictures.files,
    }


def write_board(board: Board, folder: Path) -> None:
    write_folder(folder, "leaderboard", board_files(board))


def check_board(board: Board, folder: Path) -> list[str]:
    """Return why the folder does not show these results. A figure need only exist, since its bytes vary by platform."""
    faults = [f"{name} is damaged." for name in board.left_out]
    versions = sorted({(result.task, result.protocol.task_version) for result in board.results})
    faults += [
        f"Some results are of {task} version {version}, but version {board.tasks[task].version} is installed."
        for task, version in versions
        if task in board.tasks and version != str(board.tasks[task].version)
    ]
    for name, content in board_files(board).items():
        if not (folder / name).is_file():
            faults.append(f"{folder / name} is missing.")
        elif not _holds(folder / name, content):
            faults.append(f"{folder / name} does not match the results.")
    return faults


def _holds(path: Path, content: str | bytes) -> bool:
    if isinstance(content, str):
        return path.read_text(encoding="utf-8") == content
    try:
        # Each build of zlib may compress the same text in its own way.
        return path.name != MORE_MEASURES or gzip.decompress(path.read_bytes()) == gzip.decompress(content)
    except (OSError, EOFError, zlib.error):
        return False
