"""People's trials and times are the summaries that ship, or a lab's table of single trials."""

from functools import cache

import numpy as np
import pandas as pd

import bench
from bench.api.arrays import Floats, Indices
from bench.api.people import Group
from bench.api.tables import Table
from bench.api.tables.kind import TRIALS
from bench.humans.kinds import read_conditions
from bench_dmts.design import SHAPES
from bench_dmts.drawing import DATA

CHOICES = [f"choice{place}" for place in range(1, 7)]
OPTIONS = [f"option_{place}" for place in range(1, 7)]
TIMES = {"sample_ms": "encoding_ms", "rt_ms": "choice_ms"}
"""This gives the study's name for each of the times in a table of responses."""
FEWEST_TARGETS = 8
_SHORTEST_MS = 50
"""No person's median choice takes less, and no table's median look at the sample."""


@cache
def shipped_shapes() -> pd.DataFrame:
    return pd.read_csv(DATA / "dmts_shapes.csv", index_col="shape")


def distractor_counts() -> pd.DataFrame:
    """Return how often each distractor (columns) met each target (rows)."""
    return pd.read_csv(DATA / "dmts_distractor_counts.csv", index_col="target")


def numbered(names: pd.Series | pd.DataFrame) -> Indices:
    """Return each shape's number, which is also its row in the pool as an option."""
    numbers: Indices = pd.Index(SHAPES).get_indexer(names.to_numpy().ravel()).reshape(names.shape)
    return numbers


def table_kinds() -> list[bench.TableKind]:
    shown, answers = ["target", *CHOICES], ["response", "correct"]
    return [bench.TableKind(TRIALS, [*shown, "choice_ms"], ["encoding_ms", *answers], _trials, answers, shown)]


def _trials(table: Table) -> pd.DataFrame:
    shapes = read_conditions(table, dict.fromkeys(["target", *CHOICES], SHAPES))
    times_shown = shapes[CHOICES].eq(shapes["target"], axis=0).sum(axis=1)
    table.refuse(times_shown != 1, "the target must be among the six choices once.")
    trials = shapes[["target"]].join(pd.DataFrame(numbered(shapes[CHOICES]), columns=OPTIONS))
    for ours, theirs in TIMES.items():
        trials[ours] = _milliseconds(table, theirs) if theirs in table else np.nan
    if (timed := trials.dropna(subset="rt_ms")["target"].nunique()) < FEWEST_TARGETS:
        raise bench.BenchError(f"{table.path} has choice times for {timed} targets. It takes {FEWEST_TARGETS} or more.")
    return trials.join(_answers(table, shapes))


def _milliseconds(table: Table, column: str) -> Floats:
    """Return a column of times, unless they are too short to be in milliseconds."""
    times = table.numbers(column, low=0, blank=True)
    # A person can tap the sample away at once, as one did in the study, but cannot choose so fast.
    is_by_person = "participant" in table and column == "choice_ms"
    people = np.array(table.text("participant")) if is_by_person else np.zeros(len(table))
    medians = pd.Series(times).groupby(people).transform("median").to_numpy()
    too_short = medians < _SHORTEST_MS
    table.refuse(
        too_short,
        f"{column} is in milliseconds, but the median of these times is {medians[too_short.argmax()]:.3g}. "
        "If they are in seconds, multiply them by 1000.",
    )
    return times


def _answers(table: Table, shapes: pd.DataFrame) -> pd.DataFrame:
    """Return `correct`, which is NaN if the table does not say, and `picked`: the distractor that was taken, or ""."""

    def holds_shapes(column: str) -> bool:
        return column in table and any(cell.casefold() in SHAPES for cell in set(table.text(column)))

    # In some labs' files `correct` holds the right shape, and `response` a key or a position.
    is_flag = "correct" in table and not holds_shapes("correct")
    correct = table.flags("correct", blank=True) if is_flag else np.full(len(table), np.nan)
    if not holds_shapes("response"):
        return pd.DataFrame({"correct": correct, "picked": ""})
    picked = pd.Series(table.names("response", SHAPES, blank=True))
    right, given = picked == shapes["target"], picked != ""
    table.refuse(given & ~shapes[CHOICES].eq(picked, axis=0).any(axis=1), "the response is not among the six choices.")
    table.refuse(given & (correct == ~right), "correct does not agree with the response.")
    return pd.DataFrame({"correct": np.where(given, right, correct), "picked": picked.where(~right, "")})


def trial_columns(responses: bench.Responses, stimuli: bench.Stimuli) -> pd.DataFrame:
    """Return participants' responses in the columns of a lab's table."""
    assert responses.options is not None
    shapes = np.array(SHAPES)[responses.options]
    times = {theirs: responses.table[ours] for ours, theirs in TIMES.items()}
    return pd.DataFrame(shapes, columns=CHOICES).assign(
        response=shapes[np.arange(len(shapes)), responses.choices], **times
    )


def shapes_of(group: Group | None) -> pd.DataFrame:
    """Return each shape's grey level, MDL and mean times: a lab's group's, or else the study's."""
    if group is None:
        return shipped_shapes()
    means = group.trials.groupby("target")[list(TIMES)].mean().rename(columns=TIMES)
    return shipped_shapes().assign(**means)


def grey_terms(shapes: pd.DataFrame) -> Floats:
    """Return the controls: each shape's grey level and its square."""
    return np.column_stack([shapes["grey"], shapes["grey"] ** 2])


def published_accuracy(table: pd.DataFrame) -> Floats:
    """Return how often the study's people were right on each row's target."""
    shapes = shipped_shapes().loc[table["target"]]
    return np.asarray(1 - shapes["errors"] / shapes["trials"])
