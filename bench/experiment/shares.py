"""This module divides a task's trials among participants."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from bench.api.arrays import Indices
from bench.api.trials import Trials


def divide(trials: Trials, about: int, over: Sequence[str], *, rng: np.random.Generator) -> list[Indices]:
    """Return shares of about that many rows, which together hold each trial once.

    Each is balanced over the conditions in `over`, the first foremost, and over the answer's position.
    """
    count, shuffled = max(1, round(len(trials) / about)), rng.permutation(len(trials))
    levels = [trials.conditions[name].factorize()[0][shuffled] for name in reversed(over)]
    in_order = shuffled[np.lexsort(levels)] if levels else shuffled
    first = trials.conditions[over[0]].factorize()[0] if over else np.zeros(len(trials), dtype=np.intp)
    by_level, by_position = np.zeros((first.max() + 1, count)), np.zeros((trials.positions, count))
    shares: list[list[int]] = [[] for _ in range(count)]
    # Like cards: in each round, every share gets one of the next, alike trials.
    for start in range(0, len(in_order), count):
        dealt = in_order[start : start + count]
        cost = len(trials) * by_level[first[dealt]] + by_position[trials.answers[dealt]]
        for place, share in zip(*linear_sum_assignment(cost), strict=True):
            shares[share].append(dealt[place])
            by_level[first[dealt[place]], share] += 1
            by_position[trials.answers[dealt[place]], share] += 1
    return [np.sort(share) for share in shares]
