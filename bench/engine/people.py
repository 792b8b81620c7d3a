"""`--human` names a lab's table or its participants' files, and this module reads either."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from bench.api.abilities import ChecksReference, ReadsHuman
from bench.api.declarations import Declarations
from bench.api.errors import UsageError, wrong_call
from bench.api.people import HumanData
from bench.api.progress import say
from bench.api.tables.cells import label_key
from bench.api.task import Task
from bench.engine.participants import read_participants
from bench.engine.published_people import chosen_people
from bench.folder.study import Study
from bench.humans.options import PeopleOptions
from bench.humans.reading import from_trials, is_a_labs_own, read_humans
from bench.tasks.summary import summary


def read_people(
    task: Task, people: PeopleOptions, stimuli: Path | None = None, *, quietly: bool = False
) -> HumanData | None:
    """Return the people that the options name, and say what was read. None stands for the task's own."""
    if people.human is None:
        # A folder has applied the options to its own table already.
        return chosen_people(task, people.declared, quietly=quietly) if people and not isinstance(task, Study) else None
    with wrong_call():
        humans, notes = _read(task, people.human, people.declared, stimuli)
        humans = _with_reference(task, humans, people.declared, notes)
        if isinstance(task, Study):
            task = task.against(humans)
    if not quietly:
        taken = task.humans() if isinstance(task, Study) else None
        say("\n".join([*summary(taken or humans, task), *notes]))
    return humans


def _read(task: Task, path: Path, declared: Declarations, stimuli: Path | None) -> tuple[HumanData, list[str]]:
    """Return the people in participants' files or in a table, with sentences about what was left out."""
    if not is_a_labs_own(path):
        if declared.columns or declared.ignore:
            raise UsageError(f"--column and --ignore do not apply to {path}, whose layout is fixed.")
        participants, notes = read_participants(task, path, stimuli, declared.keep), list[str]()
        materials = participants.materials
        humans = from_trials(participants.trials(), str(path), declared.reference, notes, stimuli=materials.pool_hash)
        return replace(humans, took_chosen_trials=materials.only is not None), notes
    if isinstance(task, ReadsHuman):
        if declared != Declarations(reference=declared.reference):
            raise UsageError(f"--column, --keep and --ignore do not apply to {path}, whose layout is fixed.")
        return HumanData(pd.DataFrame(), None, str(path), tables={"data": task.read_human(path)}), []
    if isinstance(task, Study):
        return task.read_later(path, declared)
    return read_humans(path, task.human_tables(), declared)


def _with_reference(task: Task, humans: HumanData, declared: Declarations, notes: list[str]) -> HumanData:
    """Return the people with the reference that a folder names, and with none that the task cannot use."""
    if isinstance(task, Study) and not declared.reference:
        groups = {label_key(name): name for name in humans.groups}
        humans = replace(humans, reference=groups.get(label_key(task.usual_reference or ""), humans.reference))
    if not (humans.reference and isinstance(task, ChecksReference)):
        return humans
    if obstacle := task.reference_obstacle(humans.table[humans.table["group"] == humans.reference]):
        notes.append(f"The group {humans.reference} cannot be the reference: {obstacle}.")
        if declared.reference:
            raise UsageError(notes[-1])
        return replace(humans, reference=None)
    return humans
