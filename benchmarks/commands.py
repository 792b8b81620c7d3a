"""Times the commands that read tables and stored results, on a usual input and on a large one.

Each is a whole process. The inputs are simulated, in a scratch folder with its own cache.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from tabulate import tabulate

import bench
from bench_oddball.human import published

PUBLISHED = Path(__file__).parents[1] / "leaderboard" / "results"
RNG = np.random.default_rng(0)


def write_table(name: str, trials: int) -> None:
    conditions = published().groups["adults"].trials[["shape", "display", "deviant"]]
    rows = conditions.iloc[RNG.integers(len(conditions), size=trials)]
    person = np.arange(trials) // 88
    groups = np.where(person % 2, "adults", "children")
    rows.assign(participant=person, group=groups, correct=1 * (RNG.random(trials) < 0.7)).to_csv(name, index=False)


def write_triplets(name: str, pictures: int, trials: int) -> None:
    """Write a triplet study in which one triplet in ten is shown to several people."""
    (folder := Path(name)).mkdir()
    for number in range(pictures):
        Image.fromarray(RNG.integers(256, size=(16, 16, 3), dtype=np.uint8)).save(folder / f"{number}.png")
    options = (
        RNG.integers(pictures, size=(trials, 1)) + RNG.integers(1, pictures // 3, (trials, 3)).cumsum(1)
    ) % pictures
    options[: trials // 10] = options[RNG.integers(trials // 100, size=trials // 10)]
    rows = pd.DataFrame(options, columns=["option_1", "option_2", "option_3"]).astype(str) + ".png"
    choices = np.where(RNG.random(trials) < 0.5, options.argmax(axis=1), RNG.integers(3, size=trials)) + 1
    rows.assign(participant=RNG.integers(trials // 100, size=trials), choice=choices).to_csv(
        folder / "trials.csv", index=False
    )
    (folder / "task.toml").write_text('paradigm = "odd_one_out"')


def write_recipes(name: str, runs: int) -> None:
    for recipe, run in product("ab", range(runs)):
        weights = RNG.normal(size=(16 * 16 * 3, 24))
        encoder = bench.Encoder(lambda images, weights=weights: images.reshape(len(images), -1) @ weights, 16)  # type: ignore[misc]
        bench.run(encoder, "all", recipe=recipe, run=run, out=name)


def commands() -> Iterator[str]:
    """Yield each command after writing its input. One that is given twice shows what the cache saves."""
    yield from ["list models", "list models", "list models resnet", "list models resnet"]
    yield from ["run -m pixels -t all --out first"] * 2
    for trials in (2_000, 20_000, 1_000_000):
        write_table(f"{trials}.csv", trials)
        yield f"run -m pixels -t oddball --human {trials}.csv --out {trials}"
        yield f"rescore -t oddball --human {trials}.csv --out {trials}"
    for pictures, trials in ((200, 50_000), (2_000, 500_000)):
        write_triplets(f"triplets-{trials}", pictures, trials)
        yield f"run -m pixels -t ./triplets-{trials} --out {trials}"
    write_recipes("recipes", 10)
    yield from ["compare a b --results recipes", "compare resnet50.tv_in1k resnet18.tv_in1k --layer best"]
    yield "plot -m a -m b -t all --results recipes --out figure.pdf"
    yield "trajectory resnet18-imagenette -t all --layer all"
    yield "compare resnet50.tv_in1k resnet18.tv_in1k"
    yield from ["rescore -t oddball --reference preschoolers", "trials -t oddball -m all"]
    yield "rescore -t oddball --reference preschoolers --published-layers"
    yield "trials -t ./triplets-500000 -m pixels --results 500000"
    yield from ["leaderboard"] * 2
    yield f"verify {shlex.quote(str(PUBLISHED))}"


def timed(command: str) -> tuple[str, str, str, str]:
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, "-m", "bench", *shlex.split(command)], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    seconds = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    row = command[:70], f"{seconds[0]:.1f}", f"{seconds[1]:.1f}", f"{usage.ru_maxrss / 1000:.0f}"
    print(*row, file=sys.stderr)
    return row


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["BENCH_CACHE"] = str(Path(scratch) / "cache")
        print(tabulate(list(map(timed, commands())), ("bench", "seconds", "CPU seconds", "MB")))
