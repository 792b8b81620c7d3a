"""A subject is set against each group in turn, and each group gets one record."""

from functools import lru_cache

import pandas as pd

from bench.api.measures import Measure
from bench.api.people import Group
from bench.api.responses import Responses
from bench.api.result import GroupRecord, People
from bench.api.task import Settings
from bench.folder.study import Study
from bench.humans import consistency
from bench.humans.records import with_match
from bench.tasks.choice import ChoiceTask

MOST_CONDITIONS = 400
"""With up to this many conditions, a record has the group's accuracy in each."""
_NOT_STORED = "its single trials are not stored; run the model again with --human"
_OTHER_PICTURES = "it saw other pictures than these participants"


def set_against(
    task: ChoiceTask, responses: Responses, settings: Settings, *, single: Responses | None, stimuli: str
) -> People | None:
    """Return a record for each group. `single` has the subject's single trials, on the pool with the hash `stimuli`."""
    if settings.humans is None or not settings.humans.groups:
        return None
    credit, records = None, {}
    if single is not None and settings.humans.stimuli == stimuli:
        credit = single.table["correct"].groupby(_displays(task, single.to_frame())).mean()
    for name, group in settings.humans.groups.items():
        record, answers = _describe(task, group, saw_the_pool=settings.humans.stimuli is not None)
        match = task.match(responses, group, settings)
        kappa = None
        if answers is not None and credit is not None:
            on_their_trials = credit.reindex(answers["display"]).to_numpy()
            kappa = consistency.error_consistency(answers, on_their_trials, settings.rng("consistency", name))
        elif answers is not None:
            kappa = Measure.undefined(_NOT_STORED if settings.humans.stimuli == stimuli else _OTHER_PICTURES)
        records[name] = with_match(record, match).model_copy(update={"error_consistency": kappa})
    first = next(iter(match.measures))
    return People(match=first, meaning=match.meaning or first, groups=records, without=match.without)


def _displays(task: ChoiceTask, rows: pd.DataFrame) -> pd.Series:
    """Return a key that is equal where a subject and a person met the same display.

    A lab wrote a folder's options in an order of its own, so there the trial's number stands for the display.
    """
    return rows["trial"] if isinstance(task, Study) else consistency.display_hashes(rows)


@lru_cache(maxsize=256)
def _describe(task: ChoiceTask, group: Group, *, saw_the_pool: bool) -> tuple[GroupRecord, pd.DataFrame | None]:
    """Describe a group once, since all the subjects of a run meet the same people.

    Where it is known which pictures they saw, also return each participant's credit on each display.
    """
    rows, reported = group.trials, group.reported
    record = GroupRecord(participants=group.participants, trials=group.count, accuracy=Measure(group.accuracy))
    if reported:
        return record.model_copy(update={"ceiling": Measure(reported.ceiling, n=reported.participants)}), None
    if not group.participants:
        return record, None
    marked = rows.dropna(subset="correct")
    facts = {
        "ceiling": task.ceiling(group),
        "accuracy": consistency.accuracy(marked) if len(marked) else record.accuracy,
    }
    if not saw_the_pool or marked.empty:
        return record.model_copy(update=facts), None
    displays = _displays(task, marked).rename("display")
    answers = marked.groupby(["participant", displays])[["correct", "trials"]].sum().reset_index()
    answers["correct"] /= answers["trials"]
    conditions = marked.groupby(list(task.conditions), observed=True) if task.conditions else ()
    by_condition = {
        ", ".join(map(str, levels)): consistency.accuracy(part)
        for levels, part in (conditions if len(conditions) <= MOST_CONDITIONS else ())
    }
    more = {"consistency_within": consistency.among_people(answers), "accuracy_by_condition": by_condition}
    return record.model_copy(update=facts | more), answers
