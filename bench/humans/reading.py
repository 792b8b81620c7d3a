"""A lab's table becomes `HumanData` here, by rules that hold for every task."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.declarations import Declarations
from bench.api.errors import BenchError, nearest
from bench.api.people import EVERYONE, HumanData
from bench.api.tables import Table, read_any
from bench.api.tables.cells import is_flag, label_key, listing
from bench.api.tables.folders import SUFFIXES, TableFiles, read_files
from bench.api.tables.kind import KEPT, TRIALS, TableKind
from bench.humans.attempts import is_collected
from bench.humans.unread import refuse_hidden_groups

ADULTS = "adults"
LONGEST_MS = 20_000
"""A longer time is a pause. One trip to the door would outweigh all other times in a mean."""


def read_humans(path: Path, kinds: Sequence[TableKind], declared: Declarations) -> tuple[HumanData, list[str]]:
    """Return the people in a table of any of those kinds, and sentences about what was left out."""
    kind, table = read_tables(path, kinds, declared)
    return humans_in(table, kind, declared)


def is_a_labs_own(path: Path) -> bool:
    """Return whether `--human` names a lab's table or a folder of those, and not the browser experiment's files."""
    if not path.is_dir():
        return not is_collected(path)
    below = (file for file in path.rglob("*") if file.suffix.lower() in {*SUFFIXES, ".zip", ".jrzip"})
    files = TableFiles.of(path, path, below).paths.values()
    return bool(files) and not any(map(is_collected, files))


def read_tables(path: Path, kinds: Sequence[TableKind], declared: Declarations) -> tuple[TableKind, Table]:
    """Return the table in a file, or the one that all the files in a folder make, and its kind."""
    layouts = [kind.layout for kind in kinds]
    if not path.is_dir():
        place, table = read_any(path, layouts, declared)
        return kinds[place], table
    place, table = read_files(files := TableFiles.below(path), layouts, declared)
    if kinds[place].answers:
        files.require_ids(table, declared)
    return kinds[place], table


def humans_in(table: Table, kind: TableKind, declared: Declarations) -> tuple[HumanData, list[str]]:
    """Return the people in a table that has been read, as `read_humans` does."""
    path, notes = table.path, list(table.notes)
    if kind.shown:
        table = showing(table, kind.shown, notes)
    if kind.answers:
        table = _answered(table, kind, notes)
    if unused := [*table.unread, *declared.ignore]:
        notes.append(f"Columns not used: {listing(unused)}.")
    rows = kind.read(table)
    if kind.answers:
        if len(rows) < len(table):
            notes.append(f"{len(table) - len(rows):,} row(s) {kind.left_out}, and are left out.")
        table = table[np.isin(np.arange(len(table)), rows.index)]
        return from_trials(
            with_people(rows.reset_index(drop=True), table, notes), str(path), declared.reference, notes
        ), notes
    reference = choose_reference(rows, declared.reference)
    if kind.name == TRIALS:
        return HumanData(rows, reference, str(path)), notes
    return HumanData(pd.DataFrame(), reference, str(path), tables={kind.name: rows}), notes


def choose_reference(rows: pd.DataFrame, asked: str | None) -> str | None:
    """Return the group that was asked for; else `adults`; else everyone, if there are neither groups nor ages."""
    groups = {label_key(name): name for name in rows["group"].unique()} if "group" in rows else {}
    if asked is not None and label_key(asked) not in groups:
        known = f" Its groups are {listing(groups.values())}." if groups else ""
        raise BenchError(f"--reference {asked} is no group of the table.{nearest(asked, groups.values())}{known}")
    if list(groups) == [EVERYONE] and ("age" not in rows or rows["age"].isna().all()):
        return str(groups[EVERYONE])
    return groups.get(label_key(asked or ADULTS))


def from_trials(
    rows: pd.DataFrame, source: str, reference: str | None, notes: list[str], *, stimuli: str | None = None
) -> HumanData:
    """Return rows of trials as `HumanData`: without pauses, and without the lab's ids or its order of rows."""
    if times := [name for name in ("rt_ms", "sample_ms") if name in rows]:
        pauses = rows[times] > LONGEST_MS
        rows = rows.assign(**rows[times].mask(pauses))
        if count := pauses.to_numpy().sum():
            notes.append(f"{count:,} time(s) above {LONGEST_MS // 1000} s are left out as pauses.")
    elif stimuli is None:
        kinds = [name for name in rows if name not in ("trials", "correct")]
        rows = rows[rows["trials"] > 0].groupby(kinds, dropna=False, observed=True, as_index=False).sum(min_count=1)
    counted = rows[rows["trials"] > 0]
    return HumanData(_anonymous(rows), choose_reference(counted, reference), source, stimuli=stimuli)


def read_ages(table: Table) -> np.ndarray:
    """Return each row's age in years, or NaN."""
    if "age" in table:
        return table.numbers("age", 0, 120, blank=True)
    return (
        table.numbers("age_months", 0, 1440, blank=True) / 12 if "age_months" in table else np.full(len(table), np.nan)
    )


def with_people(displays: pd.DataFrame, table: Table, notes: list[str]) -> pd.DataFrame:
    """Add to what each row of a table showed who saw it, and how they did."""
    if "participant" in table:
        table.refuse(table.cells["participant"] == "", "participant is empty.")
    ids = table.text("participant") if "participant" in table else ""
    who = pd.DataFrame({"group": table.labels("group", EVERYONE), "participant": ids, "age": read_ages(table)})
    rows = pd.concat([who, displays], axis=1)
    if "correct" not in rows:
        rows["trials"], rows["correct"] = read_counts(table)
    kept = np.all([np.ones(len(table), dtype=bool), *(table.flags(name) for name in KEPT if name in table)], axis=0)
    if not kept.any():
        raise BenchError(f"{table.path} has no row that is kept.")
    if not kept.all():
        notes.append(f"{(~kept).sum():,} rows are marked as not kept, and count in no measure of people.")
    rows = rows.assign(trials=rows.get("trials", 1.0) * kept, correct=rows["correct"] * kept)
    refuse_hidden_groups(table[kept], rows[kept])
    return rows


def showing(table: Table, columns: Sequence[str], notes: list[str]) -> Table:
    """Leave out the rows in which all the columns that say what was shown are empty."""
    if (no_trial := np.all([table.is_blank(name) for name in columns], axis=0)).all():
        raise BenchError(f"{table.path} has no row with pictures.")
    if no_trial.any():
        notes.append(f"{no_trial.sum():,} row(s) show no pictures, and are left out.")
    return table[~no_trial]


def _answered(table: Table, kind: TableKind, notes: list[str]) -> Table:
    """Leave out the rows without an answer, such as instructions and timeouts."""
    given = [name for name in kind.answers if name in table]
    if not given:
        return table
    if "correct" in given:  # A 0 may mean no choice, but under `correct` it is an error.
        table = table.without("correct", [code for code in kind.missing if not is_flag(code)])
    unanswered = np.all([table.is_blank(name) for name in given], axis=0)
    # Software such as PsychoPy marks a timeout as wrong, so the code counts whatever `correct` says.
    for name in set(given) - {"correct"}:
        unanswered |= table.is_one_of(name, kind.missing)
    if unanswered.all():
        raise BenchError(f"{table.path} has no row with an answer in {' or '.join(kind.answers)}.")
    if unanswered.any():
        notes.append(f"{unanswered.sum():,} row(s) have no answer, and are left out.")
        if given == ["correct"] and "trials" not in table and table[~unanswered].flags("correct").all():
            table.refuse(unanswered, "correct is empty here, and never 0. If an empty cell is an error, write 0.")
    return table[~unanswered]


def read_counts(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Return how many answers each row stands for, and how many of them were right."""
    if "trials" not in table:
        return np.ones(len(table)), table.flags("correct").astype(np.float64)
    column = "correct" if "correct" in table else "errors"
    trials, counted = table.numbers("trials", low=1), table.numbers(column, low=0)
    table.refuse(counted > trials, f"{column} is more than trials.")
    if counted.max() <= 1 < trials.max():
        raise table.error(
            int(trials.argmax()),
            f"beside trials, {column} must be a count, but it is never above 1. "
            f"If trials numbers them, add {table.advice.ignore('trials')}.",
        )
    return trials, counted if column == "correct" else trials - counted


def _anonymous(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort the rows, and number the participants from 1 by their data, whatever their ids. 0 is for no id."""
    hashes = pd.util.hash_pandas_object(rows.drop(columns="participant"), index=False)
    person = rows.groupby(["group", "participant"]).ngroup().to_numpy()
    numbers = hashes.groupby(person).sum().rank(method="first").to_numpy(np.intp)[person]
    return rows.assign(participant=numbers * (rows["participant"] != "")).sort_values(list(rows), ignore_index=True)
