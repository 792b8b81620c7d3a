"""The summary says in words what was read of a lab's people."""

from collections.abc import Iterator

import pandas as pd

from bench.api.people import HumanData, has_ratings
from bench.api.task import Task
from bench.tasks.ratings import RatingsTask


def summary(humans: HumanData, task: Task) -> Iterator[str]:
    """Yield a line for each group, and one for the reference."""
    published, is_scaled = task.reference, isinstance(task, RatingsTask) and task.scale_each_rater
    yield f"Read {humans.source}:"
    for name, group in humans.groups.items():
        facts = [f"{group.participants} participant(s)"] if group.participants else []
        facts.append(f"{group.count:,} trials" if group.count else "means")
        facts += [] if group.accuracy is None else [f"{group.accuracy:.1%} right"]
        if "rt_ms" in group.trials and group.trials["rt_ms"].notna().any():
            facts.append(f"a median time of {group.trials['rt_ms'].median():,.0f} ms")
        if has_ratings(group.trials):
            facts.append(f"ratings that span {group.trials['rating'].max() - group.trials['rating'].min():g} points")
        if is_scaled and (flat := (group.trials.groupby("participant")["rating"].nunique() < 2).sum()):
            facts.append(f"{flat} rater(s) left out for giving one rating throughout")
        yield f"  {name}: {', '.join([*facts, *_ages(group.trials)])}"
    for kind, table in humans.tables.items():
        for name, rows in table.groupby("group") if "group" in table else [(kind, table)]:
            yield f"  {name}: {', '.join([f'{len(rows):,} row(s) of {kind}', *_ages(rows)])}"
    if published and humans.reference:
        yield f"The reference group is {humans.reference}."
    elif published:
        way = " To use a group of the table, add --reference GROUP." if humans.names else ""
        yield f"The table has no reference group, so the headline is against the published {published}.{way}"


def _ages(rows: pd.DataFrame) -> list[str]:
    if "age" not in rows or rows["age"].isna().all():
        return []
    span = " to ".join(dict.fromkeys(f"{age:.3g}" for age in (rows["age"].min(), rows["age"].max())))
    return [f"aged {span} years" + (" where given" if rows["age"].isna().any() else "")]
