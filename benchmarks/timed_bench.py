"""Runs the `bench` command unchanged, and prints as JSON where its time and memory went."""

import json
import resource
import sys
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from bench.api import archives
from bench.cli.main import main
from bench.encoding import features, probes

spent = {"network": 0.0, "pools": 0.0}
lanes: set[str] = set()
lock = threading.Lock()


def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        started = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            with lock:
                spent[part] += time.perf_counter() - started
                if part == "network":
                    lanes.add(threading.current_thread().name.rpartition("_")[2])

    return call


if __name__ == "__main__":
    vars(features)["vectors"] = timed("network", probes.vectors)
    archives.cached_pool = timed("pools", archives.cached_pool)
    try:
        with redirect_stdout(sys.stderr):
            main()
    except SystemExit as stopped:
        if stopped.code:
            raise
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    # Lanes run side by side, each on its own core.
    report = {"network": spent["network"] / max(1, len(lanes)), "pools": spent["pools"], "megabytes": peak}
    print(json.dumps(report | {"torch": "torch" in sys.modules, "drew": "bench_oddball.drawing" in sys.modules}))
