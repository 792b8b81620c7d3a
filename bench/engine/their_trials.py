"""A participant's file names the trials that it was given, and this module deals those again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pandas as pd

from bench.api.errors import UsageError
from bench.api.files import digest
from bench.api.stimuli import Stimuli
from bench.api.tables.cells import listing
from bench.api.trials import Trials
from bench.engine.materials import Materials, prepare
from bench.engine.plan import ProtocolOptions
from bench.folder.choices import Choices
from bench.humans.attempts import Attempt
from bench.tasks.choice import ChoiceTask

CONTROLS = 8


def control_trials(materials: Materials, like: Trials) -> tuple[Trials, Stimuli]:
    return materials.easy_trials(like, CONTROLS, "people's controls")


def _hash_of(materials: Materials, dealt: Trials, pool: str, trials: str) -> str:
    """Return a hash of all that participants see, from those of the pool and of the trials."""
    return f"s{digest(pool, trials, control_trials(materials, dealt)[0].answers.tolist())[:15]}"


def study_of(materials: Materials) -> dict[str, str]:
    """Return what each participant's file says of its trials, in values that no spreadsheet takes for numbers."""
    task, protocol = materials.choice_task, materials.protocol
    dealt = materials.dealt
    settings = {"seed": protocol.seed} | ({"quick": 1} if protocol.quick else {})
    settings |= {} if materials.only is None else {"only": 1}
    return {
        "task": task.name,
        "task_version": f"v{protocol.task_version}",
        "stimuli": _hash_of(materials, dealt, protocol.stimuli, dealt.digest()),
        "protocol": urlencode(settings | {f"option.{key}": value for key, value in protocol.options.items()}),
    }


def their_trials(
    task: ChoiceTask, attempts: Sequence[Attempt], stimuli: Path | None
) -> tuple[Materials, dict[str, Trials]]:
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
    theirs = ProtocolOptions(seed=seed, quick="quick" in said, options=options, stimuli=stimuli)
    theirs.check([task])
    materials = prepare(task, theirs)
    dealt = materials.dealt
    known = {_hash_of(materials, dealt, materials.protocol.stimuli, dealt.digest()): dealt}
    if isinstance(task, Choices):
        known[_hash_of(materials, dealt, task.pictures.files_digest, task.written.digest())] = task.written.trials
    if other := [attempt.file for attempt in attempts if attempt.study["stimuli"] not in known]:
        raise UsageError(
            f"{listing(other, 3)}: these answers are to other stimuli or trials. "
            "Keep each experiment's files apart, and give --stimuli if it showed your own."
        )
    if any("only" in dict(parse_qsl(attempt.study["protocol"])) for attempt in attempts):
        taken = pd.concat([attempt.rows["trial"] for attempt in attempts])
        materials = replace(materials, only=np.intersect1d(taken, dealt.ids))
    return materials, {attempt.token: known[attempt.study["stimuli"]] for attempt in attempts}
