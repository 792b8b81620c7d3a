"""`--human` names a lab's table or its participants' files, and this module reads either."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from bench.api.errors import UsageError, wrong_call
from bench.api.task import Task
from bench.engine.participants import read_participants
from bench.folder.study import Study
from bench.humans.attempts import is_collected
from bench.humans.data import HumanData
from bench.humans.options import PeopleOptions
from bench.humans.reading import from_trials, read_humans
from bench.humans.selection import is_negated
from bench.humans.summary import summary
from bench.kit.cells import label_key
from bench.kit.declarations import Declarations
from bench.kit.progress import say


def read_people(
    task: Task, people: PeopleOptions, stimuli: Path | None = None, *, quietly: bool = False
) -> HumanData | None:
    """Return the people of `--human`, if it was given, and say what was read. `stimuli` is `--stimuli`."""
    if people.human is None:
        return None
    declared, notes = people.declared, list[str]()
    is_table = not is_collected(people.human)
    _check_declarations(task, people.human, declared, is_table=is_table)
    with wrong_call():
        if not is_table:
            participants = read_participants(task, people.human, stimuli, declared.keep)
            pool = participants.materials.protocol.stimuli
            humans = from_trials(participants.trials(), str(people.human), declared.reference, notes, stimuli=pool)
        elif task.writes("read_human"):
            humans = HumanData(pd.DataFrame(), None, str(people.human), tables={"data": task.read_human(people.human)})
        else:
            if isinstance(task, Study):
                declared = declared.over(task.declared_of(people.human))
            humans, notes = read_humans(people.human, task.human_tables(), declared)
    groups = {label_key(name): name for name in humans.groups}
    if not declared.reference and (usual := groups.get(label_key(task.usual_reference or ""))):
        humans = replace(humans, reference=usual)
    if humans.reference and (
        obstacle := task.reference_obstacle(humans.table[humans.table["group"] == humans.reference])
    ):
        notes.append(f"The group {humans.reference} cannot be the reference: {obstacle}.")
        if declared.reference:
            raise UsageError(notes[-1])
        humans = replace(humans, reference=None)
    with wrong_call():
        changed = task.against(humans)
    if not quietly:
        taken = humans if changed is task else changed.humans() or humans
        say("\n".join([*summary(taken, changed), *notes]))
    return humans


def _check_declarations(task: Task, path: Path, declared: Declarations, *, is_table: bool) -> None:
    if not is_table:
        if declared.columns or declared.ignore:
            raise UsageError(f"--column and --ignore do not apply to {path}, whose layout is fixed.")
    elif task.writes("read_human") and declared != Declarations(reference=declared.reference):
        raise UsageError(f"--column, --keep and --ignore do not apply to {path}, whose layout is fixed.")
    elif any(map(is_negated, declared.keep)):
        raise UsageError("--keep takes != only for participants' files. For a table, name the values to keep.")
