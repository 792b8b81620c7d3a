"""A group's record holds a subject's match with it."""

from bench.api import stats
from bench.api.result import GroupRecord, storable
from bench.api.task import Score


def with_match(record: GroupRecord, match: Score) -> GroupRecord:
    """Return a group's record with a subject's match, and with the resamples of that match's first measure."""
    replicates = stats.widened(next(iter(match.measures.values())).value, match.replicates, match.units)
    return record.model_copy(update={"measures": dict(match.measures), "replicates": storable(replicates, digits=4)})
