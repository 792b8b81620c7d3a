"""Trials are data, which say what is shown and which answer is right."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.api.arrays import Flags, Indices
from bench.api.errors import BenchError

if TYPE_CHECKING:
    import pandas as pd

ODD_ONE_OUT = "odd_one_out"
MATCH_TO_SAMPLE = "match_to_sample"
WHICH_HAS_MORE = "which_has_more"
PARADIGMS = (ODD_ONE_OUT, MATCH_TO_SAMPLE, WHICH_HAS_MORE)


@dataclass(frozen=True)
class Trials:
    """Each array has a row for each trial. Images are rows of the task's pool, and positions count from 0."""

    paradigm: str
    instruction: str
    """The instruction says what to do, in plain words that do not give the answer away."""
    options: Indices
    """These are the images to choose among (trials x positions)."""
    answers: Indices
    """This is the position of the right image on each trial."""
    conditions: pd.DataFrame
    """The conditions say what kind of trial each is. Anything that makes a DataFrame will do."""
    samples: Indices | None = None
    """In match to sample, this is the image to remember."""
    delays: Indices | None = None
    """So many blank steps follow the sample. A subject with no memory gets only the trials at the shortest delay."""
    extra: Flags | None = None
    """These trials serve a side question, and no short form holds them."""
    ids: Indices = None  # type: ignore[assignment]
    """An id is a trial's place among all that the task deals. A subset of the trials keeps its ids."""

    def __post_init__(self) -> None:
        import pandas as pd

        given: dict[str, Any] = {"options": self.options, "answers": self.answers}
        given |= {"ids": np.arange(len(self.answers)) if self.ids is None else self.ids}
        given |= {name: getattr(self, name) for name in ("samples", "delays") if getattr(self, name) is not None}
        for name, values in given.items():
            object.__setattr__(self, name, np.asarray(values, dtype=np.intp))
        object.__setattr__(self, "conditions", pd.DataFrame(self.conditions).reset_index(drop=True))
        if self.paradigm not in PARADIGMS:
            raise BenchError(f"The paradigm of trials is one of {', '.join(PARADIGMS)}, not '{self.paradigm}'.")
        if self.options.ndim != 2 or self.options.shape[1] < 2 or not len(self.options):
            raise BenchError("Trials need a row of two or more options each.")
        if uneven := [name for name in (*given, "conditions") if len(getattr(self, name)) != len(self.options)]:
            raise BenchError(f"There are {len(self.options)} trials, but not as many {uneven[0]}.")
        if self.answers.min() < 0 or self.answers.max() >= self.positions:
            raise BenchError(f"A trial's answer is a position from 0 to {self.positions - 1}.")
        if (self.samples is None) == (self.paradigm == MATCH_TO_SAMPLE):
            raise BenchError(f"Trials have samples in {MATCH_TO_SAMPLE}, and in no other paradigm.")

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def positions(self) -> int:
        return int(self.options.shape[1])

    def __getitem__(self, rows: Indices | Flags | slice) -> Trials:
        values = {column.name: getattr(self, column.name) for column in fields(self)}
        arrays: dict[str, Any] = {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, conditions=self.conditions.iloc[rows], **arrays)

    @staticmethod
    def joined(parts: Sequence[Trials]) -> Trials:
        """Return several sets of one task's trials, one after another."""
        import pandas as pd

        names = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
        arrays: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return replace(parts[0], conditions=pd.concat([part.conditions for part in parts]), **arrays)

    def digest(self) -> str:
        """Return a hash of what is shown."""
        total = hashlib.sha256(self.paradigm.encode())
        for values in (self.options, self.answers, self.samples, self.delays):
            total.update(b"" if values is None else np.ascontiguousarray(values, dtype="<i4").data)
        return total.hexdigest()

    def without_longer_delays(self) -> Trials:
        return self if self.delays is None else self[self.delays == self.delays.min()]

    def longest_short_form(self) -> Trials:
        return (self if self.extra is None else self[~self.extra]).without_longer_delays()

    def short_form(self, budget: int, over: Sequence[str], rng: np.random.Generator) -> Trials:
        """Return at most `budget` trials, balanced over positions and the conditions in `over`, the first foremost.

        They are all at the shortest delay, and none is `extra`. No random draw depends on the budget, so a larger one
        holds all the trials of a smaller one.
        """
        whole = self.longest_short_form()
        if budget >= len(whole):
            return whole
        shuffled = rng.permutation(len(whole))
        levels = [whole.conditions[name].factorize()[0] for name in over]
        cells = _cells(shuffled, levels)
        waiting = [[rows[whole.answers[rows] == at] for at in range(whole.positions)] for rows in cells]
        in_cell, in_all = np.zeros((len(cells), whole.positions), dtype=int), np.zeros(whole.positions, dtype=int)
        chosen = []
        for cell in _turns(cells, levels, budget):
            left = [at for at in rng.permutation(whole.positions) if in_cell[cell, at] < len(waiting[cell][at])]
            at = min(left, key=lambda at: (in_cell[cell, at], in_all[at]))
            chosen.append(waiting[cell][at][in_cell[cell, at]])
            in_cell[cell, at] += 1
            in_all[at] += 1
        return whole[np.sort(chosen)]


def _cells(rows: Indices, levels: Sequence[Indices]) -> list[Indices]:
    """Return the rows of each combination of levels, in their order. Combinations come as they are first met."""
    import pandas as pd

    if not levels:
        return [rows]
    places = pd.factorize(levels[0][rows])[0]
    # NumPy sorts small integers in one pass.
    in_order = rows[np.argsort(places.astype(np.min_scalar_type(places.max())), kind="stable")]
    return [cell for part in np.split(in_order, np.bincount(places).cumsum()[:-1]) for cell in _cells(part, levels[1:])]


def _turns(cells: Sequence[Indices], levels: Sequence[Indices], budget: int) -> list[int]:
    """Return whose turn each trial is: the first condition's levels take turns, and within each the next one's."""
    keys = (tuple(codes[rows[0]] for codes in levels) for rows in cells)
    queues = {key: [place] * min(len(cells[place]), budget) for place, key in enumerate(keys)}
    for depth in reversed(range(len(levels))):
        siblings = defaultdict(list)
        for key, queue in queues.items():
            siblings[key[:depth]].append(queue)
        queues = {
            key: list(islice((cell for turn in zip_longest(*group) for cell in turn if cell is not None), budget))
            for key, group in siblings.items()
        }
    return queues[()]
