"""`--keep` chooses among the participants of the browser experiment."""

from collections.abc import Mapping, Sequence

from bench.api.declarations import fold, is_negated
from bench.api.errors import UsageError, nearest
from bench.api.people import EVERYONE
from bench.api.tables.cells import label_key, listing
from bench.humans.attempts import Attempt

Keep = Mapping[str, Sequence[str]]
"""This gives the values to keep by column. Under `participant!`, from `participant!=ann`, are those to leave out."""
_COLUMNS = ("participant", "group", "age", "pilot")


def check(keep: Keep, attempts: Sequence[Attempt]) -> None:
    """Refuse a column or a value that nobody has. A slip in an id would leave that participant in."""
    for column, values in keep.items():
        if (name := fold(column)) not in _COLUMNS:
            raise UsageError(f"In participants' files, --keep takes {listing(_COLUMNS)}, and not '{column}'.")
        known = sorted({cell for attempt in attempts for cell in _cells(attempt, name)})
        for value in values:
            if _key(name, value) not in {_key(name, cell) for cell in known}:
                advice = nearest(value, known) or f" The files have {listing(map(repr, known), 12)}."
                raise UsageError(f"--keep {column}={value}: nobody's {name} is '{value}'.{advice}")


def reason_to_leave_out(attempt: Attempt, keep: Keep) -> str | None:
    for column, values in keep.items():
        name = fold(column)
        named = {_key(name, value) for value in values}
        if any(_key(name, cell) in named for cell in _cells(attempt, name)) == is_negated(column):
            return f"by --keep {column}={listing(values, 3)}"
    if attempt.is_pilot and "pilot" not in map(fold, keep):
        return "a pilot run, from JATOS's Run button or a link whose id was not filled in. --keep pilot=1 reads those"
    return None


def _cells(attempt: Attempt, column: str) -> list[str]:
    return {
        "participant": [attempt.participant or attempt.token, attempt.id_with_age],
        "group": [attempt.group or EVERYONE],
        "age": ["" if attempt.age is None else f"{attempt.age:g}"],
        "pilot": [str(int(attempt.is_pilot))],
    }[column]


def _key(column: str, cell: str) -> str:
    return cell if column == "participant" else label_key(cell)
