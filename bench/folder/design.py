"""A design holds a folder's trials, whatever the order in which its table names their options."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bench.api.arrays import Floats, Indices
from bench.api.task import Settings
from bench.api.trials import Trials
from bench.humans import matching
from bench.humans.resampling import Items


@dataclass(frozen=True, eq=False)
class Design:
    """An item is a set of pictures with its answer, and a trial is an item under one level of each condition.

    People's choices are positions in these trials. A subject meets them as `dealt` arranges them.
    """

    trials: Trials
    has_answers: bool

    @cached_property
    def _sets(self) -> tuple[Indices, Indices, Indices]:
        trials = self.trials
        right = [self._right] if self.has_answers else []
        pictures = np.column_stack(
            [np.sort(trials.options), *right, *([] if trials.samples is None else [trials.samples])]
        )
        return np.unique(pictures, axis=0, return_index=True, return_inverse=True)

    @property
    def _right(self) -> Indices:
        pictures: Indices = self.trials.options[np.arange(len(self.trials)), self.trials.answers]
        return pictures

    @cached_property
    def items(self) -> Items:
        return Items(self._sets[0])

    def item_of(self, rows: pd.DataFrame) -> Indices:
        item: Indices = self._sets[2][rows["trial"].to_numpy()]
        return item

    def dealt(self, rng: np.random.Generator) -> Trials:
        """Return the trials with each item's options in a random order, and each position right equally often.

        The order depends on the items alone. So a lab can add people or name other conditions, and its participants'
        files and paid replies still fit.
        """
        _, first, item = self._sets
        items, positions = self.trials[first], self.trials.positions
        # Items that come under equally many conditions take turns, so that the trials are balanced too.
        turns = np.lexsort([rng.permutation(len(items)), np.bincount(item)])
        answers = np.empty(len(items), dtype=np.intp)
        answers[turns] = np.resize(rng.permutation(positions), len(items))
        places = rng.permuted(np.tile(np.arange(positions), (len(items), 1)), axis=1)
        shift = (places == items.answers[:, None]).argmax(axis=1) - answers
        places = np.take_along_axis(places, (np.arange(positions) + shift[:, None]) % positions, axis=1)
        options = np.take_along_axis(items.options, places, axis=1)
        return replace(self.trials, options=options[item], answers=answers[item])

    def position_of(self, pictures: Indices, trial: Indices) -> Indices:
        """Return where each picture stands in its trial, from 0."""
        positions: Indices = (self.trials.options[trial] == pictures[:, None]).argmax(axis=1)
        return positions

    def moved(self, influence: Floats, rows: pd.DataFrame, settings: Settings) -> Floats:
        """Return how far a measure moves in each resample, from the influence of each of people's answers on it."""
        person = rows["participant"].to_numpy()
        return self.items.deviations(influence, self.item_of(rows), person, settings.rng("resamples"))

    @property
    def chance(self) -> float:
        return 1 / self.trials.positions

    @cached_property
    def shows_its_answers(self) -> bool:
        """Return whether every sample is the very picture of the right option, so that no encoder is ever wrong."""
        return self.has_answers and self.trials.samples is not None and bool((self.trials.samples == self._right).all())

    @cached_property
    def pattern(self) -> list[str]:
        """Return the conditions over which errors are compared, or none if they are so few that the items serve."""
        conditions = self.trials.conditions
        return list(conditions) if len(conditions.drop_duplicates()) >= matching.FEWEST_CONDITIONS else []

    @property
    def headline_is_over_conditions(self) -> bool:
        return self.has_answers and bool(self.pattern) and not self.shows_its_answers
