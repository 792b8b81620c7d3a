"""People's trials and times: the summaries that ship, or a table of single trials."""

from pathlib import Path

import numpy as np
import pandas as pd

import bench
from bench.api import people
from bench.api.tables import Table, read_table
from bench_dmts.drawing import DATA, programs

CHOICES = [f"choice{place}" for place in range(1, 7)]
TIMES = ["encoding_ms", "choice_ms"]
_KEPT = ["participant_kept", "trial_kept"]
FEWEST_TARGETS = 8
LONGEST_MS = 20_000
"""Of times from the browser. One pause for the doorbell would outweigh all others in a mean."""


def shipped_shapes() -> pd.DataFrame:
    return pd.read_csv(DATA / "dmts_shapes.csv", index_col="shape")


def distractor_counts() -> pd.DataFrame:
    """How often each distractor (columns) met each target (rows)."""
    return pd.read_csv(DATA / "dmts_distractor_counts.csv", index_col="target")


def confusions() -> pd.DataFrame:
    """The trials that people got wrong: the target, the distractor that they picked, and the other four."""
    return pd.read_csv(DATA / "dmts_confusions.csv")


def read_trials(path: Path) -> pd.DataFrame:
    """One row a trial. Times are NaN where it was not kept, and `correct` where the table does not say."""
    optional = ["encoding_ms", *_KEPT, "group", "participant", "age", "response", "correct"]
    table = read_table(path, ["target", *CHOICES, "choice_ms"], optional)
    trials = pd.DataFrame({column: table.names(column, programs()) for column in ["target", *CHOICES]})
    options = trials[CHOICES].to_numpy()
    shown = (options == trials[["target"]].to_numpy()).sum(axis=1)
    if (shown != 1).any():
        row = int((shown != 1).argmax())
        raise table.error(row, f"the target must be among the six choices once, not {shown[row]} times.")
    kept = np.all([np.ones(len(table), dtype=bool), *(table.flags(name) for name in _KEPT if name in table)], axis=0)
    for column in TIMES:
        trials[column] = np.where(kept, table.numbers(column, low=0, blank=True), np.nan) if column in table else np.nan
    if (timed := trials.dropna(subset="choice_ms")["target"].nunique()) < FEWEST_TARGETS:
        raise bench.BenchError(
            f"{path} has kept choice times for {timed} targets. {FEWEST_TARGETS} or more are needed."
        )
    who = people.read_who(table, blank=True)[["group", "participant", *["age"] * ("age" in table)]]
    return people.anonymous(pd.concat([trials, _answers(table, trials), who], axis=1))


def as_trials(responses: bench.Responses, pool: pd.DataFrame) -> pd.DataFrame:
    """Participants' responses, in the columns of a lab's table."""
    assert responses.options is not None
    shown = pool["shape"].to_numpy()[responses.options]
    return pd.DataFrame(shown, columns=CHOICES).assign(
        response=shown[np.arange(len(shown)), responses.choices],
        choice_ms=responses.table["rt_ms"].where(lambda times: times <= LONGEST_MS),
        encoding_ms=responses.table["sample_ms"].where(lambda times: times <= LONGEST_MS),
    )


def _answers(table: Table, trials: pd.DataFrame) -> pd.DataFrame:
    """`correct`, and `picked`: the distractor that was taken for the target, or nothing."""

    def holds_shapes(column: str) -> bool:
        return column in table and any(cell.casefold() in programs() for cell in table.text(column))

    # In some labs' files `correct` holds the right shape, and `response` a key or a position.
    is_flag = "correct" in table and not holds_shapes("correct")
    correct = table.flags("correct", blank=True) if is_flag else np.full(len(table), np.nan)
    if not holds_shapes("response"):
        return pd.DataFrame({"correct": correct, "picked": ""})
    picked = pd.Series(table.names("response", programs(), blank=True))
    right, given = picked == trials["target"], picked != ""
    if (unseen := given & ~trials[CHOICES].eq(picked, axis=0).any(axis=1)).any():
        raise table.error(int(unseen.argmax()), "the response is not among the six choices.")
    if (contrary := given & (correct == ~right)).any():
        raise table.error(int(contrary.argmax()), "correct does not agree with the response.")
    return pd.DataFrame({"correct": np.where(given, right, correct), "picked": picked.where(~right, "")})


def shapes_from(trials: pd.DataFrame | None) -> pd.DataFrame:
    """Each shape's grey level, MDL and mean times."""
    shapes = shipped_shapes()
    if trials is not None:
        shapes[TIMES] = trials.groupby("target")[TIMES].mean()
    return shapes
