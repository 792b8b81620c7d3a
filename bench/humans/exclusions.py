"""These rules say which participants of the browser experiment count, which of their answers do, and why.

The page applies `same_participant` and `spoiling_marks` too, in its `rules.js`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from bench.api.errors import UsageError
from bench.api.progress import say
from bench.api.tables.cells import label_key, listing
from bench.api.trials import WHICH_HAS_MORE, Trials
from bench.humans.attempts import Attempt

PASS_LEVEL = 0.6
"""A participant needs this chance-corrected accuracy on the catch trials."""
TOO_FAST_MS = 200
"""An answer that comes sooner than this was under way before the options could be seen."""
_MARKS = {
    "seen_before": "trials had been seen before",
    "interrupted": "trials were interrupted, as by a hidden tab",
    "too_fast": f"answers came in under {TOO_FAST_MS} ms",
}


def same_participant(one: Attempt, other: Attempt) -> bool:
    """Return whether two attempts are one person's, who has one id in one group, and no two ages."""
    ages_differ = len({one.age, other.age} - {None}) > 1
    return _id_and_group(one) == _id_and_group(other) and not ages_differ


def _id_and_group(attempt: Attempt) -> tuple[str, str]:
    return attempt.participant or attempt.token, label_key(attempt.group)


def spoiling_marks(paradigm: str) -> list[str]:
    """Return the marks that keep an answer from counting."""
    # Where the pictures are gone before the buttons appear, a real answer can be ready at once.
    return [mark for mark in _MARKS if (mark, paradigm) != ("too_fast", WHICH_HAS_MORE)]


def merge_copies(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Return each attempt once, the earliest first. One may be in several files, or in pieces in JATOS's export."""
    copies = defaultdict(list)
    for attempt in sorted(attempts, key=lambda copy: (-len(copy.rows), len(copy.file))):
        copies[attempt.token].append(attempt)
    if extra := len(attempts) - len(copies):
        say(f"Merged {extra} further copy or copies of the same sessions, so that each answer counts once.")
    return [_merged(alike) for _, alike in sorted(copies.items())]


def _merged(copies: Sequence[Attempt]) -> Attempt:
    for one, other in combinations(copies, 2):
        if difference := _difference(one, other):
            raise UsageError(
                f"{one.file} and {other.file} hold the same session of {one.participant}, but differ in {difference}. "
                "Correct both, or remove one."
            )
    rows = pd.concat([copies[0].rows, *(copy.rows for copy in copies[1:] if len(copy.rows))])
    return replace(
        copies[0],
        rows=rows[~rows.index.duplicated()].sort_index(),
        participant=next((copy.participant for copy in copies if copy.participant), ""),
        age=next((copy.age for copy in copies if copy.age is not None), None),
        is_pilot=any(copy.is_pilot for copy in copies),
    )


def _difference(one: Attempt, other: Attempt) -> str | None:
    """Return what was edited in only one of two copies. Ids may differ, since a spreadsheet turns 007 into 7."""
    if label_key(one.group) != label_key(other.group):
        return "the group"
    if len({one.age, other.age} - {None}) > 1:
        return "the age"
    ours, theirs = one.rows["choice"].align(other.rows["choice"], join="inner")
    return "the answers" if (ours != theirs).any() else None


def first_finished(attempts: Sequence[Attempt], left_out: list[tuple[str, str]]) -> list[Attempt]:
    """Return each person's first finished attempt, since a later one has had practice. A pilot run is nobody's."""
    finished: list[Attempt] = []
    namesakes: dict[tuple[tuple[str, str], bool], list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        others = namesakes[_id_and_group(attempt), attempt.is_pilot]
        earlier = [other for other in others if same_participant(attempt, other)]
        if len(attempt.rows) < attempt.planned:
            reason = f"unfinished or cut off, with {len(attempt.rows)} of {attempt.planned} trials"
            left_out.append((attempt.who, reason))
        elif first := next((other for other in earlier if len(other.rows) >= other.planned), None):
            left_out.append((attempt.who, f"a duplicate: the same participant had finished before, in {first.file}"))
            continue
        else:
            finished.append(_after(attempt, earlier))
        others.append(attempt)
    return finished


def distinct_ids(attempts: Sequence[Attempt]) -> list[str]:
    """Return each participant's id, with the age where a namesake is in their group, and say who those are."""
    counts = Counter(map(_id_and_group, attempts))
    if namesakes := [attempt.id_with_age for attempt in attempts if counts[_id_and_group(attempt)] > 1]:
        say(f"These share an id, and count as different participants because their ages differ: {listing(namesakes)}.")
    return [one.id_with_age if counts[_id_and_group(one)] > 1 else one.participant or one.token for one in attempts]


def _after(attempt: Attempt, given_up: Sequence[Attempt]) -> Attempt:
    """Mark the trials that the person had answered in an earlier attempt, as in another browser, as seen before."""
    earlier = [before.rows for before in given_up if before.study == attempt.study]
    answered = [trial for rows in earlier for trial in rows["trial"][rows["phase"] == "main"]]
    rows = attempt.rows
    return replace(attempt, rows=rows.assign(seen_before=rows["seen_before"] | rows["trial"].isin(answered)))


def require_one_timing(attempts: Sequence[Attempt]) -> None:
    """Refuse a group whose displays were timed in two ways. Groups may differ, as children may get longer."""
    first: dict[str, Attempt] = {}
    for attempt in (attempt for attempt in attempts if attempt.timing):
        if (other := first.setdefault(label_key(attempt.group), attempt)).timing != attempt.timing:
            raise UsageError(
                f"{other.file} was run with {other.timing}, and {attempt.file} with {attempt.timing}. "
                "Keep such files apart, or give them different names in their group column."
            )


def fault_of(attempt: Attempt, dealt: Trials, controls: Trials) -> str | None:
    """Return why a finished attempt does not count, or None if it does."""
    rows = attempt.rows
    easy = rows[rows["phase"] == "control"]
    known = np.where(rows["phase"] == "control", len(controls), len(dealt))
    if (rows["trial"] >= known).any() or rows["choice"].max() > dealt.positions or not 0 < len(easy) < len(rows):
        return "it is damaged: it names trials or choices that the experiment does not have"
    # A catch trial is judged however fast the answer, but not if its display may have been missed.
    easy = easy[~easy["interrupted"]]
    if easy.empty:
        return "every control trial was interrupted"
    right = int((controls.answers[easy["trial"]] == easy["choice"] - 1).sum())
    chance = 1 / dealt.positions
    if right / len(easy) < chance + PASS_LEVEL * (1 - chance):
        return f"failed the control trials, with {right} of {len(easy)} right"
    if not _counts(_main(attempt), dealt).any():
        return f"every answer came in under {TOO_FAST_MS} ms, or was to a trial that was interrupted or seen before"
    return None


def usable_answers(attempt: Attempt, dealt: Trials) -> Attempt:
    """Return the attempt with only the answers that count, and say how many have each mark."""
    rows = unnamed = _main(attempt)
    for mark, meaning in _MARKS.items():
        if count := unnamed[mark].sum():
            fate = "left out" if mark in spoiling_marks(dealt.paradigm) else "kept"
            say(f"{attempt.who}: {count} of {len(rows)} {meaning}, and are {fate}.")
        unnamed = unnamed[~unnamed[mark]]
    return replace(attempt, rows=rows[_counts(rows, dealt)])


def _main(attempt: Attempt) -> pd.DataFrame:
    rows = attempt.rows[attempt.rows["phase"] == "main"]
    return rows.assign(too_fast=(rows[["rt_ms", "sample_ms"]] < TOO_FAST_MS).any(axis=1))


def _counts(rows: pd.DataFrame, dealt: Trials) -> pd.Series:
    return ~rows[spoiling_marks(dealt.paradigm)].any(axis=1)
