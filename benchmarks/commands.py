"""Times the commands on a usual input and on a large one. speed.py times a network's run.

Each is timed as a whole process and then, if Python has its function, as a call in this one.
The inputs are simulated, and the terminal and Python have a cache each.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from tabulate import tabulate

import bench
from bench.engine.materials import prepare
from bench.engine.registry import registry
from bench.engine.their_trials import control_trials
from bench.experiment.export import read_study
from bench.humans.attempts import STUDY
from bench_oddball.human import published

PUBLISHED = Path(__file__).parents[1] / "leaderboard" / "results"
RNG = np.random.default_rng(0)
Call = Callable[[], object]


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


def write_participants(name: str, people: int) -> None:
    """Write the files of people who answer at random, but for the catch trials, as the exported page saves them."""
    study = read_study(Path("study"))
    materials = prepare(registry().task(study["task"]))
    catch, main = control_trials(materials, materials.instructed.trials)[0], pd.DataFrame(study["trials"]["main"])
    (folder := Path(name)).mkdir()
    for person in range(people):
        own = main["id"].iloc[study["shares"][person % len(study["shares"])]]
        blocks = [
            {"phase": "control", "trial": catch.ids, "choice": catch.answers + 1},
            {"phase": "main", "trial": own, "choice": RNG.integers(catch.positions, size=len(own)) + 1},
        ]
        rows = pd.concat(map(pd.DataFrame, blocks), ignore_index=True).assign(**{key: study[key] for key in STUDY})
        rows = rows.assign(
            participant=f"s{person}", attempt=f"t{person}", rt_ms=900, number=rows.index + 1, of=len(rows)
        )
        rows.reindex(columns=study["columns"]).to_csv(folder / f"{person}.csv", index=False)


def write_photos(name: str, each: int) -> None:
    for (split, count), label in product({"train": each, "val": each // 4}.items(), range(4)):
        (folder := Path(name, split, str(label))).mkdir(parents=True)
        for number in range(count):
            patches = Image.fromarray(RNG.integers(64 * (label + 1), size=(12, 16, 3), dtype=np.uint8))
            patches.resize((320, 240)).save(folder / f"{number}.jpg")


def commands() -> Iterator[tuple[str, Call | None]]:
    """Yield each command and its call, after writing its input. One that is given twice shows what the cache saves."""
    run, rescore, compare, trials = bench.run, bench.rescore, bench.compare, bench.trials
    yield from [("list models", None)] * 2 + [("list models resnet", None)] * 2
    yield from [("run -m pixels -t all --out first", partial(run, "pixels", "all", out="first"))] * 2
    yield from [("check pixels", None), ("stimuli oddball --out pictures", None), ("cache info", None)]
    yield from [(f"experiment oddball --budget {budget} --out study", None) for budget in (4_400, 440)]
    for people in (100, 1_000):
        write_participants(folder := f"../people-{people}", people)
        yield f"participants oddball {folder}", partial(bench.participants, "oddball", folder)
    for each in (100, 1_000):
        write_photos(folder := f"../photos-{each}", each)
        yield f"train resnet18 --data {folder} --size 64 --epochs 1 --batch 64 --out run-{each}", None
    for count in (2_000, 20_000, 1_000_000):
        write_table(table := f"../{count}.csv", count)
        options, out = f"-t oddball --human {table} --out {count}", str(count)
        yield f"run -m pixels {options}", partial(run, "pixels", "oddball", human=table, out=out)
        yield f"rescore {options}", partial(rescore, "oddball", human=table, out=out)
    for pictures, count in ((200, 50_000), (2_000, 500_000)):
        write_triplets(folder := f"../triplets-{count}", pictures, count)
        yield f"run -m pixels -t {folder} --out {count}", partial(run, "pixels", folder, out=str(count))
    yield f"trials -t {folder} -m pixels --results {count}", partial(trials, folder, "pixels", results=str(count))
    write_recipes(recipes := "../recipes", 10)
    yield f"compare a b --results {recipes}", partial(compare, "a", "b", results=recipes)
    drawing = partial(bench.plot, ["a", "b"], results=recipes, out="figure.pdf")
    yield f"plot -m a -m b -t all --results {recipes} --out figure.pdf", drawing
    pair = "resnet50.tv_in1k", "resnet18.tv_in1k"
    yield f"compare {' '.join(pair)}", partial(compare, *pair)
    yield f"compare {' '.join(pair)} --layer best", partial(compare, *pair, layer="best")
    yield "trajectory resnet18-imagenette -t all --layer all", None
    children = partial(rescore, "oddball", reference="preschoolers", out="results")
    yield "rescore -t oddball --reference preschoolers", children
    yield "trials -t oddball -m all", partial(trials, "oddball")
    yield "rescore -t oddball --reference preschoolers --published-layers", partial(children, published_layers=True)
    yield from [("leaderboard", None)] * 2
    yield f"verify {shlex.quote(str(PUBLISHED))}", None


def called(call: Call | None) -> str:
    """Return the seconds that a call takes in this process, which has imported the libraries already."""
    if call is None:
        return ""
    with redirect_stdout(sys.stderr):
        started = time.perf_counter()
        call()
        return f"{time.perf_counter() - started:.1f}"


def timed(command: str) -> tuple[str, ...]:
    env = os.environ | {"BENCH_CACHE": str(Path("cache").absolute())}
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        arguments = [sys.executable, "-m", "bench", *shlex.split(command)]
        process = subprocess.Popen(arguments, stdout=log, stderr=log, env=env)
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
        for way in ("python", "terminal"):
            Path(scratch, way).mkdir()
        os.environ["BENCH_CACHE"] = str(Path(scratch, "inputs-cache"))
        with chdir(Path(scratch, "terminal")):
            in_terminal = [(timed(command), call) for command, call in commands()]
        # The calls come last, since a process's peak memory starts at that of its parent.
        os.environ["BENCH_CACHE"] = str(Path(scratch, "python", "cache"))
        with chdir(Path(scratch, "python")):
            rows = [(*row, called(call)) for row, call in in_terminal]
        print(tabulate(rows, ("bench", "seconds", "CPU seconds", "MB", "seconds in Python")))
