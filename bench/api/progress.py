"""Progress and messages go to standard error, so that standard output stays data."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from bench.api.errors import explain

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
LOG_EVERY_SECONDS = 30


def printable(text: str) -> str:
    """Return the text with control characters spelt out, so that a name cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(message: str, style: str | None = None) -> None:
    """Tell the user something."""
    console.print(printable(message), style=style)


def warn(message: str) -> None:
    """Tell the user about something that was skipped or worked around."""
    say(f"warning: {message}", "yellow")


def confirm(question: str) -> bool:
    """Wait for a yes if someone sits at the terminal or the notebook. Where nobody can answer, go on."""
    prompt = f"{printable(question)} [y/N] "
    if _is_notebook():
        try:
            return _is_yes(input(prompt))
        except NotImplementedError:  # The kernel says so when a program runs the notebook, as nbconvert does.
            return True
    if not (sys.stdin and sys.stdin.isatty()):
        return True
    console.print(prompt, end="")
    if not sys.stderr.isatty():  # Messages go to a log, where nobody would see the question.
        with suppress(OSError):
            os.write(sys.stdin.fileno(), prompt.encode())
    return _is_yes(sys.stdin.readline())


def _is_notebook() -> bool:
    """Return whether this process is a Jupyter kernel, as it is under Colab, VS Code and Spyder too."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _is_yes(answer: str) -> bool:
    return answer.strip().lower() in ("y", "yes")


def cause(error: BaseException) -> str:
    """Return the cause of an error that the run outlives, and print its traceback if the user asked for those."""
    behind: BaseException | None = error
    while behind := behind and behind.__context__:
        # Ctrl-C can break a library's own clean-up, and arrive as that error.
        if isinstance(behind, KeyboardInterrupt):
            raise KeyboardInterrupt from None
    if os.environ.get("BENCH_DEBUG"):
        say("".join(traceback.format_exception(error)))
    return explain(error)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left; yields the function that advances it."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    live = console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=not live, redirect_stdout=False) as bar:
        job = bar.add_task(printable(label), total=total)
        logged = time.monotonic()

        def advance(amount: float) -> None:
            nonlocal logged
            bar.advance(job, amount)
            # A log file cannot show a bar, so it gets a line now and then.
            if not live and time.monotonic() - logged > LOG_EVERY_SECONDS and (state := bar.tasks[0]).time_remaining:
                logged = time.monotonic()
                say(f"{label}: {state.percentage:.0f}%, about {state.time_remaining:.0f} s left")

        yield advance
