"""Trials of one target among five distractors. Shapes are numbered in the order of `programs()`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bench
from bench_dmts import human
from bench_dmts.drawing import programs

DISTRACTORS = 5


@dataclass(frozen=True)
class Trials:
    targets: NDArray[np.intp]
    options: NDArray[np.intp]

    def meetings(self) -> NDArray[np.float64]:
        """How often each distractor (columns) meets each target (rows)."""
        counts = np.zeros((len(programs()),) * 2)
        np.add.at(counts, (self.targets[:, None], self.options), self.options != self.targets[:, None])
        return counts


def from_counts(settings: bench.Settings) -> Trials:
    """Trials in which each distractor meets each target exactly as often as it did for people."""
    rng = settings.rng("trials")
    targets, options = [], []
    for target, counts in enumerate(human.distractor_counts().to_numpy()):
        # Each trial draws by the counts that are left, and must take a distractor that has one for every trial left.
        left = counts.astype(np.float64)
        for trials_left in range(counts.sum() // DISTRACTORS, 0, -1):
            with np.errstate(divide="ignore"):
                waits = np.where(left == trials_left, -1, rng.exponential(size=len(left)) / left)
            chosen = np.argsort(waits)[:DISTRACTORS]
            left[chosen] -= 1
            targets.append(target)
            options.append([target, *np.sort(chosen)])
    return Trials(np.array(targets), rng.permuted(options, axis=1))


def from_table(table: pd.DataFrame) -> Trials:
    """People's exact trials, positions included."""
    numbers = pd.Index(list(programs()))
    options = np.column_stack([numbers.get_indexer(table[column]) for column in human.CHOICES])
    return Trials(numbers.get_indexer(table["target"]), options)


def respond(subject: bench.Subject, table: pd.DataFrame, trials: Trials, delay: int) -> pd.DataFrame:
    """The subject's answer to each trial whose sample is in the pool."""
    names = np.array(list(programs()))
    places = {key: place for place, key in enumerate(zip(table["role"], table["shape"], strict=True))}
    samples, options = (np.array([places.get((role, name), -1) for name in names]) for role in ("sample", "option"))
    present = samples[trials.targets] >= 0
    targets, shown = trials.targets[present], trials.options[present]
    if not present.any():
        raise bench.BenchError("None of the human trials' targets is in the quick subset.")
    shares = subject.match_to_sample(samples[targets], options[shown], delay)
    chosen = np.where(shares.max(axis=1) == 1, names[shown[np.arange(len(shown)), shares.argmax(axis=1)]], "tie")
    columns = {"delay": delay, "target": names[targets], **dict(zip(human.CHOICES, names[shown].T, strict=True))}
    return pd.DataFrame(columns | {"response": chosen, "correct": shares[shown == targets[:, None]]})
