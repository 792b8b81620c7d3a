"""This module turns participants' files into a task's human data, by deciding who counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlencode

import pandas as pd

from bench.api.choice import ChoiceTask
from bench.api.errors import UsageError, wrong_call
from bench.api.files import digest
from bench.api.responses import Responses
from bench.api.stimuli import Stimuli
from bench.api.task import Task
from bench.api.trials import Trials
from bench.engine.materials import Materials, prepare
from bench.engine.plan import Plan
from bench.folder.choices import Choices
from bench.humans.attempts import Attempt, read_attempts
from bench.humans.data import EVERYONE
from bench.humans.exclusions import fault_of, first_finished, require_one_timing, usable_answers
from bench.kit.cells import commonest_spellings, listing
from bench.kit.progress import say

CONTROLS = 8


def control_trials(materials: Materials, like: Trials) -> tuple[Trials, Stimuli]:
    return materials.easy_trials(like, CONTROLS, "people's controls")


def _hash_of(materials: Materials, dealt: Trials, pool: str, trials: str) -> str:
    """Return a hash of all that participants see, from those of the pool and of the trials."""
    return f"s{digest(pool, trials, control_trials(materials, dealt)[0].answers.tolist())[:15]}"


def study_of(materials: Materials) -> dict[str, str]:
    """Return what each participant's file says of its trials, in values that no spreadsheet takes for numbers."""
    task, protocol = materials.choice_task, materials.protocol
    dealt = task.deal(materials.stimuli, materials.settings)
    settings = {"seed": protocol.seed} | ({"quick": 1} if protocol.quick else {})
    return {
        "task": task.name,
        "task_version": f"v{protocol.task_version}",
        "stimuli": _hash_of(materials, dealt, protocol.stimuli, dealt.digest()),
        "protocol": urlencode(settings | {f"option.{key}": value for key, value in protocol.options.items()}),
    }


@dataclass(frozen=True, kw_only=True)
class Participants:
    materials: Materials
    """These are the materials of the trials that the participants met."""
    responses: Responses
    """These are the responses of those who count, with `group`, `age`, `sample_ms` and the lab's ids."""

    def trials(self) -> pd.DataFrame:
        """Return the trials that count in the measures, in the layout of `HumanData.trials`."""
        frame = self.responses[self.materials.choice_task.scored(self.responses.table)].to_frame()
        frame = frame.astype({"choice": object}).astype({"choice": int})
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))

    def table(self) -> pd.DataFrame:
        """Return a row for each trial, as a lab would make it."""
        task, table = self.materials.choice_task, self.responses.table
        first = table[["participant", "group", "age"]]
        rest = table.drop(columns=[*first, "trials", "unanswered", "chance"]).astype({"correct": int})
        task_columns = task.trial_columns(self.responses, self.materials.stimuli)
        rest = rest.drop(columns=task_columns.columns, errors="ignore")
        return pd.concat([first, rest, task_columns], axis=1).dropna(axis=1, how="all")


def read_participants(task: Task, plan: Plan) -> Participants:
    """Read the participants' files, and say who is left out and why."""
    assert plan.human is not None
    if not isinstance(task, ChoiceTask):
        raise UsageError(f"The task {task.name} has no browser experiment, so --human must be a table.")
    with wrong_call():
        attempts, left_out = read_attempts(plan.human)
    finished = first_finished(attempts, task.name, left_out)
    kept = []
    if finished:
        materials, dealt = _their_trials(task, finished, plan)
        controls = control_trials(materials, dealt[finished[0].token])[0]
        for attempt in finished:
            if reason := fault_of(attempt, dealt[attempt.token], controls):
                left_out.append((attempt.who, reason))
            else:
                kept.append(attempt)
    for who, reason in left_out:
        say(f"Left out {who}: {reason.rstrip('.')}.".replace("\n", " "))
    if not kept:
        raise UsageError(f"{plan.human} holds no participant who finished {task.name} and passed its control trials.")
    require_one_timing(kept)
    say(f"{len(kept)} participant(s) count, and {len(left_out)} file(s) or attempt(s) are left out.")
    kept = [usable_answers(attempt, dealt[attempt.token]) for attempt in kept]
    rows = pd.concat(
        [attempt.rows.assign(participant=attempt.participant or attempt.token) for attempt in kept], ignore_index=True
    )
    asked = Trials.joined([dealt[attempt.token][attempt.rows["trial"].to_numpy()] for attempt in kept])
    responses = Responses.from_choices(
        asked, rows["choice"].to_numpy() - 1, participant=rows["participant"], rt_ms=rows["rt_ms"]
    )
    table = responses.table.assign(
        group=commonest_spellings(list(rows["group"]), EVERYONE), age=rows["age"], sample_ms=rows["sample_ms"]
    )
    return Participants(materials=materials, responses=replace(responses, table=table))


def _their_trials(task: ChoiceTask, attempts: Sequence[Attempt], plan: Plan) -> tuple[Materials, dict[str, Trials]]:
    """Return each attempt's trials by its token, dealt again as most of the files describe them."""
    versions = {str(task.version), *(["1"] if isinstance(task, Choices) else [])}
    for attempt in attempts:
        if (version := attempt.study["task_version"].removeprefix("v")) not in versions:
            raise UsageError(
                f"{attempt.file} is of {task.name} version {version}, but version {task.version} is installed."
            )
    usual = pd.Series([attempt.study["protocol"] for attempt in attempts]).mode()[0]
    said = dict(parse_qsl(usual))
    options = {key.removeprefix("option."): value for key, value in said.items() if key.startswith("option.")}
    seed = int(said["seed"]) if said.get("seed", "").isdecimal() else 0
    theirs = Plan(seed=seed, quick="quick" in said, options=options, stimuli=plan.stimuli)
    theirs.check([task])
    materials = prepare(task, theirs)
    dealt = task.deal(materials.stimuli, materials.settings)
    known = {_hash_of(materials, dealt, materials.protocol.stimuli, dealt.digest()): dealt}
    if isinstance(task, Choices):
        known[_hash_of(materials, dealt, task.pictures.files_digest, task.written.digest())] = task.written.trials
    if other := [attempt.file for attempt in attempts if attempt.study["stimuli"] not in known]:
        raise UsageError(
            f"{listing(other, 3)}: these answers are to other stimuli or trials. "
            "Keep each experiment's files apart, and give --stimuli if it showed your own."
        )
    return materials, {attempt.token: known[attempt.study["stimuli"]] for attempt in attempts}
