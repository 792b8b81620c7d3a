"""Reading stops where an unread column shows that a table mixes groups, or trials and other screens."""

import numpy as np
import pandas as pd
import scipy

from bench.api.arrays import Floats, Indices
from bench.api.errors import BenchError
from bench.api.people import has_ratings
from bench.api.tables import Table

MOST_VALUES, SMALLEST_PART, STANDARD_ERRORS = 8, 0.05, 4
ACCURACY_GAP, LOG_TIME_GAP = 0.15, 0.25
PATTERN_GAP = 0.5
"""Two parts' answers to the same pictures differ much if their squared difference is this share of all variance."""
_NO_CONDITIONS = ("participant", "age", "trials", "correct", "choice", "picked", "rating", "rt_ms", "sample_ms")


def refuse_hidden_groups(table: Table, rows: pd.DataFrame) -> None:
    """Refuse a column of a few values whose large parts differ much in their answers, under the same conditions."""
    if not len(table.unread.columns):
        return
    conditions = [name for name in rows if name not in _NO_CONDITIONS and not name.startswith("option_")]
    cells, weights = (
        rows.groupby(conditions, dropna=False, observed=True).ngroup().to_numpy(),
        rows["trials"].to_numpy(),
    )
    accuracy = (rows["correct"] / rows["trials"]).to_numpy()
    outcomes = {"accuracy": (accuracy, ACCURACY_GAP)}
    if "rt_ms" in rows:
        outcomes["time"] = np.log(rows["rt_ms"].clip(lower=1).to_numpy()), LOG_TIME_GAP
    pattern = _pattern(rows)
    for title in table.unread:
        codes, values = pd.factorize(table.unread[title])
        # A column such as `incorrect` or `feedback` only says again whether the answer was right.
        if len(values) > MOST_VALUES or set(pd.Series(accuracy).groupby(codes).mean()) == {0, 1}:
            continue
        for name, (outcome, gap) in outcomes.items():
            known = np.isfinite(outcome)
            if any(
                _differs(codes[known] == code, outcome[known], cells[known], weights[known], gap)
                for code in range(len(values))
            ):
                raise BenchError(_advice(table, title, name, pd.Series(accuracy).groupby(values[codes]).mean()))
        if pattern is not None and any(_disagrees(codes == code, pattern, cells) for code in range(len(values))):
            raise BenchError(_advice(table, title, "their answers", pd.Series(np.nan, values)))


def _pattern(rows: pd.DataFrame) -> Floats | None:
    """Return each answer as a row of numbers, where none is right or wrong."""
    if has_ratings(rows):
        # How much of the scale a rater uses says nothing of which pairs they find alike.
        raters = rows.groupby(["group", "participant"])["rating"]
        standard = (rows["rating"] - raters.transform("mean")) / raters.transform("std")
        return np.nan_to_num(np.asarray(standard, dtype=np.float64), posinf=0, neginf=0)[:, None]
    if "choice" in rows and rows["correct"].isna().all():
        return np.asarray(pd.get_dummies(rows["choice"]), dtype=np.float64)
    return None


def _disagrees(part: np.ndarray, answers: Floats, cells: Indices) -> bool:
    """Return whether the part answers the same pictures much and clearly otherwise than the rest, by an F test."""
    if not SMALLEST_PART <= part.mean() <= 1 - SMALLEST_PART:
        return False
    frame = pd.DataFrame(answers)
    halves, wholes = (frame.groupby(by).transform("mean").to_numpy() for by in (2 * cells + part, cells))
    inside, total = np.bincount(cells, part), np.bincount(cells)
    shared = int(((inside > 0) & (inside < total)).sum())
    free = len(answers) - len(total) - shared
    if not shared or not free:
        return False
    between, noise = ((halves - wholes) ** 2).sum(), ((answers - halves) ** 2).sum() / free
    gap = (between - shared * noise) / (inside * (total - inside) / total).sum()
    is_clear = between / shared > noise * scipy.special.fdtri(shared, free, scipy.special.ndtr(STANDARD_ERRORS))
    return bool(is_clear and gap > PATTERN_GAP * answers.var(axis=0).sum())


def _differs(part: np.ndarray, outcome: Floats, cells: Indices, weights: Floats, gap: float) -> bool:
    """Return whether the part's outcome lies that far from the other rows' within cells, and clearly so."""
    if not len(part) or not SMALLEST_PART <= np.average(part, weights=weights) <= 1 - SMALLEST_PART:
        return False
    centred = part - np.bincount(cells, part * weights)[cells] / np.bincount(cells, weights)[cells]
    if (information := weights @ centred**2) < 1e-9:
        return False
    difference = abs(weights @ (centred * outcome)) / information
    return bool(difference >= max(gap, STANDARD_ERRORS * outcome.std() / np.sqrt(information)))


def _advice(table: Table, title: str, outcome: str, accuracies: pd.Series) -> str:
    parts = ", ".join(
        f"'{value}' {rate:.0%}" if outcome == "accuracy" else f"'{value}'" for value, rate in accuracies.items()
    )
    best = str(accuracies.fillna(0).idxmax())
    return (
        f"{table.path}: the column '{title}' is not read, but its rows differ much in {outcome} ({parts}), "
        f"and would be pooled. If it names the groups, add {table.advice.column('group', title)}."
        f"{table.advice.on_factor(title)} "
        f"If only some of the rows count, name them, as in {table.advice.keep(title, best)}. "
        f"If pooling them is right, add {table.advice.ignore(title)}."
    )
