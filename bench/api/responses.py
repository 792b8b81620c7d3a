"""Responses are data, in one layout that serves every task and every subject."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.api.arrays import Flags, Floats, Indices
from bench.api.errors import BenchError
from bench.api.trials import Trials

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

TIE = 1e-12
"""Scores this close are equal."""
TIED = "tie"
"""This is the `choice` of a trial on which several options had the best score."""
COUNTS = ["trials", "correct", "unanswered"]
_OPTIONAL_COLUMNS = ("participant", "rt_ms", "text", "follow_up", "problem")
COLUMNS = {"trial", "sample", "delay", "answer", "choice", "chance", "participant", "rt_ms", "text", *COUNTS}


def share_credit(scores: ArrayLike) -> Floats:
    """Return each option's share of the choice. The best score wins, and a tie or no answer is shared equally."""
    best = _best(np.asarray(scores, dtype=np.float64))
    shares: Floats = best / best.sum(axis=-1, keepdims=True)
    return shares


def _best(scores: Floats) -> Flags:
    """Return which options tie for the best score. In a row of NaN, all do."""
    best: Flags = ~(scores < scores.max(axis=-1, keepdims=True) - TIE)
    return best


@dataclass(frozen=True)
class Responses:
    """Responses have a row for each trial or, once they are pooled, for each kind of trial.

    `table` has the trials' conditions and these columns:

    - `trial`: its id; `answer` and `choice`: positions, from 1. All three are empty in a pooled row. A choice may
      also be `tie`, or empty for no answer.
    - `trials`, `correct`, `unanswered`: counts. A tie shares its credit. An unanswered trial adds to `correct` what a
      guess would, which is the column `chance`: 1 over the number of options.
    - `sample` and `delay` where the trials have them, and `participant`, `rt_ms` and `text` where the subject does.
    - A chat model's `follow_up` is its reply when asked for the letter alone, and `problem` says why it gave none.
    """

    table: pd.DataFrame
    options: Indices | None = None
    """These are the images that each trial showed."""
    scores: Floats | None = None
    """These are the subject's scores for those images, unless it gives bare choices."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """These plain JSON values say how the answers were got, such as how many tokens they took.

    `cut_off`, `filtered` and `empty` count the replies that gave no answer for that reason. A result with empty
    replies is never reused, so that they are asked for again.
    """

    @classmethod
    def from_scores(cls, trials: Trials, scores: ArrayLike, **more: ArrayLike) -> Responses:
        """Choose the highest score, or nothing in a row of NaN. `more` takes `participant`, `rt_ms` and `text`."""
        values = np.asarray(scores, dtype=np.float64)
        if values.shape != trials.options.shape:
            raise BenchError(f"The subject must give scores of shape {trials.options.shape}, not {values.shape}.")
        if not (finite := np.isfinite(values)).all() and not (finite | np.isnan(values).all(1, keepdims=True)).all():
            raise BenchError("A trial's scores must all be finite, or all NaN for no answer.")
        return cls(_table(trials, values, more), trials.options, values)

    @classmethod
    def from_choices(cls, trials: Trials, choices: Sequence[int | None] | Indices, **more: ArrayLike) -> Responses:
        """Take each choice as a position from 0, or None for no answer. `more` is as in `from_scores`."""
        chosen = np.asarray(choices, dtype=np.float64)
        if chosen.shape != (len(trials),) or not (np.isnan(chosen) | np.isin(chosen, range(trials.positions))).all():
            raise BenchError(
                f"The subject must give {len(trials)} choices, each from 0 to {trials.positions - 1} or None."
            )
        values = np.where(np.isnan(chosen)[:, None], np.nan, chosen[:, None] == np.arange(trials.positions))
        return cls(_table(trials, values, more), trials.options)

    @classmethod
    def from_counts(cls, counts: pd.DataFrame, chance: float) -> Responses:
        """Return pooled rows, from a table of conditions, `trials` and `correct`."""
        conditions = [name for name in counts if name not in COUNTS]
        table = counts.assign(trial=np.nan, answer=np.nan, choice=np.nan, chance=chance)
        table["unanswered"] = counts.get("unanswered", 0)
        return cls(table[["trial", *conditions, "answer", "choice", *COUNTS, "chance"]])

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Responses:
        """Read back what `to_frame` wrote."""
        options, scores = ([c for c in frame if re.fullmatch(rf"{kind}_\d+", c)] for kind in ("option", "score"))
        return cls(
            frame.drop(columns=options + scores),
            frame[options].to_numpy(np.intp) if options else None,
            frame[scores].to_numpy(np.float64) if scores else None,
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the table as it is stored, with `option_1`, ... (rows of the pool, from 0) and `score_1`, ..."""
        arrays: dict[str, Any] = {"option": self.options, "score": self.scores}
        wide = {
            f"{kind}_{place}": column
            for kind, values in arrays.items()
            if values is not None
            for place, column in enumerate(values.T, start=1)
        }
        return self.table.assign(**wide)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Indices | Flags) -> Responses:
        return Responses(
            self.table.iloc[rows].reset_index(drop=True),
            None if self.options is None else self.options[rows],
            None if self.scores is None else self.scores[rows],
            self.facts,
        )

    @property
    def is_pooled(self) -> bool:
        return self.options is None

    @property
    def chance(self) -> float:
        return float(self.table["chance"].iloc[0])

    @property
    def answers(self) -> Indices:
        """Return the right position of each single trial, from 0."""
        positions: Indices = self.table["answer"].to_numpy(np.intp) - 1
        return positions

    @property
    def choices(self) -> Indices:
        """Return the chosen position of each single trial, from 0, with -1 for a tie or no answer."""
        import pandas as pd

        chosen: Indices = pd.to_numeric(self.table["choice"].astype(object), "coerce").fillna(0).to_numpy(np.intp) - 1
        return chosen

    def counts(self, by: Sequence[str]) -> pd.DataFrame:
        """Return the counts for each combination of conditions, in the order in which they are first met."""
        totals = self.table.groupby(list(by), sort=False, observed=True)[COUNTS].sum().reset_index()
        return totals.astype({name: object for name in by if totals[name].dtype == "category"})

    def pooled(self, by: Sequence[str]) -> Responses:
        return Responses.from_counts(self.counts(by), self.chance)

    def signs_on(self, trials: Trials) -> tuple[str, str]:
        """Return the credit and the choice on each of those trials, one sign a trial, as a result keeps them."""
        answered = self[np.searchsorted(self.table["trial"].to_numpy(), trials.ids)]
        tied = [round(1 / credit) if credit > 1 / 36 else 0 for credit in answered.table["correct"]]
        return _signs(tied), _signs(answered.choices + 1) if trials.positions < 36 else ""

    @classmethod
    def from_short_form(cls, trials: Trials, credit: str, choices: str) -> Responses:
        """Rebuild the responses from their signs. Older results have no choices, and then those stay empty."""
        import pandas as pd

        table = cls.from_choices(trials, [None] * len(trials)).table
        table = table.assign(correct=[1 / int(sign, 36) if sign != "0" else 0.0 for sign in credit], unanswered=0)
        if choices:
            chosen = [str(int(sign, 36)) if sign != "0" else TIED for sign in choices]
            table["choice"] = pd.Categorical(chosen, table["choice"].cat.categories)
        return cls(table, trials.options)

    def margins(self) -> Floats:
        """Return for each single trial the right option's score less the best of the others.

        A bare choice has +1 or -1, and no answer has 0.
        """
        if self.scores is None:
            return np.where(self.table["unanswered"] > 0, 0.0, 2 * self.table["correct"].to_numpy(np.float64) - 1)
        right = np.arange(self.scores.shape[1]) == self.answers[:, None]
        margins: Floats = np.nan_to_num(self.scores[right] - np.where(right, -np.inf, self.scores).max(axis=1))
        return margins


def _signs(numbers: Sequence[int] | Indices) -> str:
    return "".join(np.base_repr(number, 36) for number in numbers)


def _table(trials: Trials, scores: Floats, more: dict[str, ArrayLike]) -> pd.DataFrame:
    import pandas as pd

    if unknown := sorted(more.keys() - set(_OPTIONAL_COLUMNS)):
        raise BenchError(f"Responses may carry {', '.join(_OPTIONAL_COLUMNS)}, but not {unknown[0]}.")
    reserved = {*COLUMNS, *more}
    if taken := [c for c in trials.conditions if c in reserved or re.fullmatch(r"(option|score)_\d+", str(c))]:
        raise BenchError(f"A condition cannot be called '{taken[0]}', which is a column of every table of responses.")
    best, unanswered = _best(scores), np.isnan(scores[:, 0])
    tied = best.sum(axis=1)
    codes = np.where(unanswered, -1, np.where(tied == 1, best.argmax(axis=1), trials.positions))
    columns = {
        "trial": trials.ids,
        **{name: trials.conditions[name] for name in trials.conditions},
        "sample": trials.samples,
        "delay": trials.delays,
        "answer": trials.answers + 1,
        "choice": pd.Categorical.from_codes(codes, [*map(str, range(1, trials.positions + 1)), TIED]),
        "trials": 1,
        "correct": best[np.arange(len(trials)), trials.answers] / tied,
        "unanswered": unanswered.astype(np.intp),
        "chance": 1 / trials.positions,
        **{name: np.asarray(values) for name, values in more.items()},
    }
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None}, copy=False)
