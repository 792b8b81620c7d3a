"""Python raises an error where some pairings fail, but a command prints those beside the results."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

import bench

if TYPE_CHECKING:
    from bench.store.results import Outcome


@contextmanager
def outcomes_kept() -> Iterator[list[Outcome]]:
    """Yield a list for the block's results, which gets them and the failures even if some pairings fail."""
    from bench.api.progress import say

    outcomes: list[Outcome] = []
    try:
        with redirect_stdout(sys.stderr):  # Whatever a plugin prints must not land in the JSON.
            yield outcomes
    except bench.PairingsFailed as failed:
        outcomes += failed.outcomes
    except KeyboardInterrupt:
        say("Interrupted. Finished results are saved, and the same command goes on from there.")
        raise
