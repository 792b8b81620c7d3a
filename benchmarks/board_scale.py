"""Builds boards of 100 and 1,000 models from an empty cache. The models are noisy copies of a published one."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

import bench
from bench.store.results import save_result

HERE = Path(__file__).parent
_SORT = """async () => {
  const began = performance.now();
  await go({sort: 'oddball'});
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
}"""


def write_copies(folder: Path, count: int) -> None:
    rng, originals = (
        np.random.default_rng(0),
        bench.load_results(next(HERE.parent.glob("leaderboard/results/resnet18-a1-*"))),
    )
    for place in range(count):
        for found in originals:
            shift, headline = rng.normal(0, 0.05), found.headline
            replicates = (
                np.array(found.replicates, dtype=np.float64) + shift + rng.normal(0, 0.02, len(found.replicates))
            )
            moved = replace(headline, **{end: getattr(headline, end) + shift for end in ("value", "low", "high")})
            changes = {
                "measures": found.measures | {found.about.headline: moved},
                "replicates": replicates.round(6).tolist(),
            }
            save_result(folder, found.model_copy(update={"model": f"copy-{place}", **changes}), {})


def sorting_ms(page: Path) -> str:
    from playwright.sync_api import sync_playwright

    if (program := shutil.which("chromium")) is None:
        return "needs Chromium"
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program).new_page()
        tab.goto(page.as_uri())
        return f"{tab.evaluate(_SORT):.0f} ms"


def build(count: int) -> tuple[list[str], int]:
    with tempfile.TemporaryDirectory() as scratch:
        write_copies(Path(scratch, "results"), count)
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, HERE / "timed_bench.py", "leaderboard", "--no-published"],
            cwd=scratch,
            env=os.environ | {"BENCH_CACHE": str(Path(scratch, "cache"))},
            capture_output=True,
            check=True,
        )
        seconds, board = time.perf_counter() - began, Path(scratch, "leaderboard")
        size = sum(path.stat().st_size for path in board.rglob("*") if path.is_file())
        memory = json.loads(done.stdout)["megabytes"]
        return [
            f"{count:,}",
            f"{seconds:.0f} s",
            f"{memory:.0f} MB",
            f"{size / 1e6:.1f} MB",
            sorting_ms(board / "index.html"),
        ], size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, nargs=2, default=(100, 1000))
    few, many = parser.parse_args().models
    (first, small), (second, large) = build(few), build(many)
    print(tabulate([first, second], ("models", "time", "peak memory", "folder", "sorting"), tablefmt="github"))
    print(f"The folder grows by {(large - small) / (many - few) / 1e3:.0f} kB a model.")
