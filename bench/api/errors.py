"""These errors have a message that is written for the user."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

PLUGIN_FAULTS = (Exception, SystemExit)
"""A plugin's code may raise these without ending the run."""


class BenchError(Exception):
    """Something went wrong, and the message names the cause."""


class UsageError(BenchError):
    """The call itself is wrong, as when a name is unknown or two options do not go together."""


class OtherTrials(BenchError):
    """A stored result is of other pictures or trials than its task has now."""

    def __init__(self, message: str = "The task now deals other trials than those that were answered.") -> None:
        super().__init__(f"{message} Run the model again.")


class NewerFormat(BenchError):
    """A later release wrote this file, so we can neither read nor replace it."""


class UnknownModel(UsageError):
    """Nothing on this machine goes by that spec."""


@contextmanager
def wrong_call() -> Iterator[None]:
    """Report a fault in a lab's file as one of the call, and not of any one pairing."""
    try:
        yield
    except BenchError as error:
        raise UsageError(str(error)) from error


def nearest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the known names closest to `name`, or an empty string."""
    names = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), names, n=4, cutoff=0.6)
    return f" Did you mean {', '.join(names[match] for match in close)}?" if close else ""


def explain(error: BaseException) -> str:
    """Return the cause of any error, without a traceback."""
    if isinstance(error, BenchError):
        return str(error)
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}."
    return f"{type(error).__name__}: {error}"
