"""Runs the `bench` command unchanged, and prints as JSON where its time and memory went."""

import json
import resource
import sys
import threading
import time
from collections import defaultdict
from contextlib import redirect_stdout
from typing import Any

from bench.cli.main import main
from bench.encoding import features, probes

spent: dict[str, float] = defaultdict(float)
"""Seconds in the network, by lane."""


def timed(*arguments: Any) -> Any:
    started = time.perf_counter()
    try:
        return probes.any_vectors(*arguments)
    finally:
        spent[threading.current_thread().name.rpartition("_")[2]] += time.perf_counter() - started


if __name__ == "__main__":
    vars(features)["any_vectors"] = timed
    try:
        with redirect_stdout(sys.stderr):
            main()
    except SystemExit as stopped:
        if stopped.code:
            raise
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    # Lanes run side by side, each on its own core.
    report = {"network": sum(spent.values()) / max(1, len(spent)), "megabytes": peak}
    print(json.dumps(report | {"torch": "torch" in sys.modules}))
