"""This module finds a table's header, and matches its names with the columns that are asked for."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from bench.api.declarations import Declarations, fold
from bench.api.errors import BenchError
from bench.api.tables.spreadsheets import Sheet

HEADER_WITHIN = 30
_SYNONYMS = (
    {"age", "age_years", "age_in_years", "age_yrs", "age_y"},
    {"age_months", "age_in_months"},
    {"participant", "participant_id", "participant_private_id", "subject", "subject_id", "subj", "pid", "prolific_pid"},
    {"correct", "is_correct"},
    {"trials", "n_trials"},
)
"""Every task reads these spellings alike."""
_NEVER_A_MISS = {
    "trial",
    "trial_id",
    "trial_no",
    "trialn",
    "trial_type",
    "trial_index",
    "response_ms",
    "response_rt",
    "error",
}
"""These usual columns only look like one of ours."""


@dataclass(frozen=True)
class Header:
    """A header is the row of a sheet that names its columns."""

    sheet: Sheet
    place: int
    line: int
    titles: list[str]
    """The titles are as the file has them."""
    read: list[tuple[str, int]]
    """These are our names with the places of their columns. One column may serve under several."""

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.read]

    @property
    def others(self) -> dict[str, int]:
        """Return the place of each column that is not read, by its title."""
        taken = {place for _, place in self.read}
        return {title: place for place, title in enumerate(self.titles) if title and place not in taken}

    def lacks(self, required: Sequence[str]) -> list[str]:
        return [name for name in required if name not in self.names]

    def unread(self, declared: Declarations) -> dict[str, int]:
        """Return the place of each column, by its title, that is neither read nor named in an option."""
        named = {fold(title) for title in (*declared.ignore, *declared.keep, "")}
        return {title: place for title, place in self.others.items() if fold(title) not in named}

    def advice(self, missing: Sequence[str], declared: Declarations) -> str:
        """Return how to go on when those columns were not found."""
        others = list(self.others)
        alike = (title for title in others if _is_near(fold(title), missing[0]) or missing[0][:4] in fold(title))
        hint = f" If it has another name, add {declared.advice.column(missing[0], next(alike, 'NAME'))}."
        return f"{hint} The other columns are {', '.join(others[:40])}." if others else ""


def find_header(sheet: Sheet, required: Sequence[str], optional: Sequence[str], declared: Declarations) -> Header:
    """Return the first row that has the required columns or, where none has, the row that comes closest."""
    closest = Header(sheet, 0, 1, [], [])
    for place, (line, titles) in enumerate(islice(sheet.rows(), HEADER_WITHIN)):
        header = Header(sheet, place, line, titles, _our_names(titles, [*required, *optional], declared))
        if not header.lacks(required):
            return header
        closest = max(closest, header, key=closeness)
    return closest


def possible_titles(sheets: Sequence[Sheet]) -> set[str]:
    """Return the folded cells of all rows that may be a header."""
    return {fold(cell) for sheet in sheets for _, row in islice(sheet.rows(), HEADER_WITHIN) for cell in row}


def closeness(header: Header) -> tuple[int, int]:
    return len(header.read), sum(map(bool, header.titles))


def _our_names(titles: Sequence[str], wanted: Sequence[str], declared: Declarations) -> list[tuple[str, int]]:
    folded, renamed = [fold(title) for title in titles], declared.columns.items()
    given = [(ours, place) for place, title in enumerate(folded) for ours, theirs in renamed if fold(theirs) == title]
    # A column that has one of our names gives way to the one that the user named for it.
    dropped = {*map(fold, declared.ignore), *(ours for ours, _ in given), *(folded[place] for _, place in given)}
    own = [(title, place) for place, title in enumerate(folded) if title not in dropped]
    for spellings in _SYNONYMS:
        for ours in spellings.intersection(wanted).difference(name for name, _ in given + own):
            own = [(ours if name in spellings and name not in wanted else name, place) for name, place in own]
    return sorted(((name, place) for name, place in given + own if name in wanted), key=lambda column: column[1])


def refuse_near_misses(header: Header, wanted: Sequence[str], declared: Declarations) -> None:
    """Refuse an optional column under a slightly other name, since a default would be used in its place."""
    for title in header.unread(declared):
        for name in header.lacks([name for name in wanted if name not in declared.columns]):
            if fold(title) not in _NEVER_A_MISS and _is_near(fold(title), name):
                raise BenchError(
                    f"{header.sheet.path} has a column '{title}'. Did you mean {name}? "
                    f"Then add {declared.advice.column(name, title)}, and otherwise {declared.advice.ignore(title)}."
                )


def _is_near(given: str, name: str) -> bool:
    if name in ("age", "group") and name in given.split("_"):
        return True
    return given[:1] == name[:1] and difflib.SequenceMatcher(None, given, name).ratio() >= 0.8
