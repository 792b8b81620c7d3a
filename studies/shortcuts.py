"""Tries to win each task's headline with a formula of two or three pixel statistics, and prints the best.

Each formula is a product of whole powers from -2 to 2, coded by tuning curves as the baseline `lowlevel` codes its
cues. Every formula is screened cheaply, and the best few are scored in full.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd

import bench
from bench.api.arrays import Floats
from bench.api.images import fit_square
from bench.engine.materials import prepare
from bench.engine.plan import ProtocolOptions
from bench.engine.registry import registry
from bench.engine.scoring import score_subject
from bench_baselines.encoders import cues, moments, tuned
from bench_numerosity.headline import headline

STATISTICS = ("area", "perimeter", "hull", "spread", "elongation")
SCREENING_TRIALS, FINALISTS = 8800, 5
Formula = dict[str, int]


def formulas() -> Iterator[Formula]:
    """Yield each formula once. A formula's inverse and its square order the images as it does."""
    for names in (*combinations(STATISTICS, 2), *combinations(STATISTICS, 3)):
        for powers in product((-2, -1, 1, 2), repeat=len(names)):
            if powers[0] > 0 and math.gcd(*powers) == 1:
                yield dict(zip(names, powers, strict=True))


def observer(formula: Formula, table: pd.DataFrame) -> bench.Subject:
    values: Floats = np.prod([table[name] ** power for name, power in formula.items()], axis=0)
    return bench.Subject(tuned(values, np.arange(np.log(values.min()) - 2, np.log(values.max()) + 2, 0.2)))


def screening(task: bench.Task, stimuli: bench.Stimuli) -> Callable[[bench.Subject], float]:
    """Return a quick estimate of the headline: from fewer trials, or without resamples."""
    settings = task.settings()
    if not isinstance(task, bench.ChoiceTask):
        once = np.ones((1, len(stimuli)))
        return lambda subject: headline(subject, stimuli.table, once, settings=settings)[0][task.headline].values[0]
    trials = prepare(task, ProtocolOptions(budget=SCREENING_TRIALS)).trials
    return lambda subject: task.measure(subject.respond(trials, stimuli), settings).measures[task.headline].value or 0


def search(task: bench.Task) -> pd.DataFrame:
    stimuli = (materials := prepare(task)).stimuli
    pictures = (fit_square(image, 224) for image in stimuli.images())
    table = pd.DataFrame([(*cues(picture), *moments(picture)) for picture in pictures], columns=STATISTICS)
    estimate, rows = screening(task, stimuli), []
    for formula in sorted(formulas(), key=lambda formula: -estimate(observer(formula, table)))[:FINALISTS]:
        score = score_subject(materials, observer(formula, table)).measures[task.headline]
        written = " ".join(f"{name}^{power}" for name, power in formula.items())
        rows.append({"task": task.name, "formula": written, "value": score.value, "low": score.low, "high": score.high})
    return pd.DataFrame(rows).sort_values("value", ascending=False)


if __name__ == "__main__":
    print(f"{len(list(formulas()))} formulas")
    for task in map(registry().task, registry().suite().tasks):
        print(search(task).to_string(index=False, float_format="%.3f"), flush=True)
