"""This module turns participants' files into a task's human data, by deciding who counts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.abilities import NamesItsTrials
from bench.api.errors import UsageError, wrong_call
from bench.api.people import EVERYONE
from bench.api.progress import say
from bench.api.responses import Responses
from bench.api.tables.cells import commonest_spellings
from bench.api.task import Task
from bench.api.trials import Trials
from bench.engine.counting import counted
from bench.engine.materials import Materials
from bench.engine.their_trials import control_trials, their_trials
from bench.humans import selection
from bench.humans.attempts import Attempt, read_attempts
from bench.humans.exclusions import (
    distinct_ids,
    fault_of,
    first_finished,
    merge_copies,
    require_one_timing,
    usable_answers,
)
from bench.tasks.choice import ChoiceTask


@dataclass(frozen=True, kw_only=True)
class Participants:
    materials: Materials
    """These are the materials of the trials that the participants met."""
    responses: Responses
    """These are the responses of those who count, with `group`, `age`, `sample_ms` and the lab's ids."""

    def trials(self) -> pd.DataFrame:
        """Return the trials that count in the measures, in the layout of `HumanData.trials`."""
        frame = self.responses[counted(self.materials.task, self.responses.table)].to_frame()
        frame = frame.astype({"choice": object}).astype({"choice": int})
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))

    def table(self) -> pd.DataFrame:
        """Return a row for each trial, as a lab would make it."""
        task, table = self.materials.choice_task, self.responses.table
        first = table[["participant", "group", "age"]]
        rest = table.drop(columns=[*first, "trials", "unanswered", "chance"]).astype({"correct": int})
        task_columns = (
            task.trial_columns(self.responses, self.materials.stimuli)
            if isinstance(task, NamesItsTrials)
            else table[[]]
        )
        rest = rest.drop(columns=task_columns.columns, errors="ignore")
        return pd.concat([first, rest, task_columns], axis=1).dropna(axis=1, how="all")


def read_participants(
    task: Task, files: Path, stimuli: Path | None, keep: selection.Keep | None = None
) -> Participants:
    """Read the participants' files, and say who is left out and why. `keep` is `--keep`."""
    if not isinstance(task, ChoiceTask):
        raise UsageError(f"The task {task.name} has no browser experiment, so --human must be a table.")
    with wrong_call():
        attempts, left_out = read_attempts(files)
    finished = _candidates(merge_copies(attempts), task.name, keep or {}, left_out)
    kept = []
    if finished:
        materials, dealt = their_trials(task, finished, stimuli)
        controls = control_trials(materials, dealt[finished[0].token])[0]
        for attempt in finished:
            if reason := fault_of(attempt, dealt[attempt.token], controls):
                left_out.append((attempt.who, reason))
            else:
                kept.append(attempt)
    for who, reason in left_out:
        say(f"Left out {who}: {reason.rstrip('.')}.".replace("\n", " "))
    if not kept:
        raise UsageError(f"{files} holds no participant who finished {task.name} and passed its control trials.")
    require_one_timing(kept)
    say(f"{len(kept)} participant(s) count, and {len(left_out)} file(s) or attempt(s) are left out.")
    kept = [usable_answers(attempt, dealt[attempt.token]) for attempt in kept]
    rows = pd.concat(
        [
            attempt.rows.assign(
                participant=name, group=attempt.group, age=np.nan if attempt.age is None else attempt.age
            )
            for attempt, name in zip(kept, distinct_ids(kept), strict=True)
        ],
        ignore_index=True,
    )
    asked = Trials.joined([dealt[attempt.token][attempt.rows["trial"].to_numpy()] for attempt in kept])
    responses = Responses.from_choices(
        asked, rows["choice"].to_numpy() - 1, participant=rows["participant"], rt_ms=rows["rt_ms"]
    )
    table = responses.table.assign(
        group=commonest_spellings(list(rows["group"]), EVERYONE), age=rows["age"], sample_ms=rows["sample_ms"]
    )
    return Participants(materials=materials, responses=replace(responses, table=table))


def _candidates(
    attempts: list[Attempt], task: str, keep: selection.Keep, left_out: list[tuple[str, str]]
) -> list[Attempt]:
    """Return the attempts whose answers are to be judged, and add the others to `left_out`."""
    left_out += [(one.who, f"it is of the task {one.study['task']}") for one in attempts if one.study["task"] != task]
    attempts = [attempt for attempt in attempts if attempt.study["task"] == task]
    selection.check(keep, attempts)
    chosen = []
    for attempt in first_finished(attempts, left_out):
        if reason := selection.reason_to_leave_out(attempt, keep):
            left_out.append((attempt.who, reason))
        else:
            chosen.append(attempt)
    return chosen
