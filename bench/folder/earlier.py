"""Version 1 of a folder's task told pictures by their names, and showed options as they were written.

This module rebuilds those trials, so that the answers to them still count for what was shown.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bench.api.arrays import Indices
from bench.api.responses import Responses
from bench.api.trials import Trials

AS_WRITTEN = {"positions": "as written"}
"""A result has this among its options if its subject saw the options in the order of the table's columns."""


@dataclass(frozen=True)
class WrittenTrials:
    """These are the trials that version 1 dealt, which had one for each arrangement of files."""

    trials: Trials
    """They are in their old order, but have today's ids and point into today's pool."""
    by_names: Trials
    """These are the same trials with the old numbers of their pictures."""

    @classmethod
    def of(cls, files: Indices, answers: Indices | None, trials: Trials, pictures: Indices) -> "WrittenTrials":
        """Take each row's files, its right position and its trial of today, and each file's row in the pool."""
        displays, first = np.unique(files, axis=0, return_index=True)
        count, today = trials.positions, trials[first]
        right = np.arange(len(first)) % count if answers is None else answers[first]

        def showing(images: Indices) -> Trials:
            samples = None if today.samples is None else images[:, -1]
            return replace(today, options=images[:, :count], answers=right, samples=samples)

        return cls(showing(pictures[displays]), showing(displays))

    def digest(self, ids: Indices | None = None) -> str:
        """Return the hash that all the trials had, or those with these old ids."""
        return (self.by_names if ids is None else self.by_names[ids]).digest()

    def restate(self, responses: pd.DataFrame) -> pd.DataFrame:
        """Return stored responses to these trials with today's ids and pictures, in the positions that they had."""
        asked = self.trials[responses["trial"].to_numpy()]
        pictures = {f"option_{place}": column for place, column in enumerate(asked.options.T, start=1)}
        pictures |= {} if asked.samples is None else {"sample": asked.samples}
        return responses.assign(trial=asked.ids, **pictures).sort_values("trial", kind="stable", ignore_index=True)


def rearranged(responses: pd.DataFrame, dealt: Trials) -> pd.DataFrame:
    """Return an encoder's restated responses in today's positions, which its scores do not depend on."""
    old = Responses.from_frame(responses.drop_duplicates("trial"))
    assert old.options is not None
    assert old.scores is not None
    places = (dealt.options[:, :, None] == old.options[:, None, :]).argmax(axis=2)
    return Responses.from_scores(dealt, np.take_along_axis(old.scores, places, axis=1)).to_frame()
