"""`--human` names a lab's table or its participants' files, and this module reads either."""

from dataclasses import replace

import pandas as pd

from bench.api.errors import UsageError, wrong_call
from bench.api.task import Task
from bench.engine.participants import read_participants
from bench.engine.plan import Plan
from bench.folder.study import Study
from bench.humans.attempts import is_collected
from bench.humans.data import HumanData
from bench.humans.reading import from_trials, read_humans
from bench.humans.summary import summary
from bench.kit.cells import label_key
from bench.kit.declarations import Declarations
from bench.kit.progress import say


def read_people(task: Task, plan: Plan, *, quietly: bool = False) -> HumanData | None:
    """Return the people of `--human`, if it was given, and say what was read."""
    if plan.human is None:
        return None
    declared, notes = plan.declared, list[str]()
    is_table = not is_collected(plan.human)
    if (not is_table or task.writes("read_human")) and declared != Declarations(reference=declared.reference):
        raise UsageError(f"--column, --keep and --ignore do not apply to {plan.human}, whose layout is fixed.")
    with wrong_call():
        if not is_table:
            participants = read_participants(task, plan)
            pool = participants.materials.protocol.stimuli
            humans = from_trials(participants.trials(), str(plan.human), declared.reference, notes, stimuli=pool)
        elif task.writes("read_human"):
            humans = HumanData(pd.DataFrame(), None, str(plan.human), tables={"data": task.read_human(plan.human)})
        else:
            if isinstance(task, Study):
                declared = declared.over(task.declared_of(plan.human))
            humans, notes = read_humans(plan.human, task.human_tables(), declared)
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
