"""This module reads the files that the browser experiment saves, in a folder or as JATOS exports them."""

import codecs
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.arrays import Floats, Indices
from bench.api.declarations import Declarations
from bench.api.errors import BenchError
from bench.api.files import is_clutter
from bench.api.tables import Table, read_any
from bench.api.tables.headers import find_header
from bench.api.tables.spreadsheets import WORKBOOKS, read_sheets
from bench.humans.jatos_runs import METADATA, JatosRun, read_runs
from bench.kit.archives import DAMAGE

STUDY = ("task", "task_version", "stimuli", "protocol")
_FIRST = ("participant", "group", "age", *STUDY, "timing", "attempt")
"""The header begins with these in every release."""
COLUMNS = (
    *(*_FIRST, "started", "pilot", "phase", "trial", "choice", "rt_ms", "sample_ms", "input"),
    *("seen_before", "interrupted", "too_fast", "number", "of"),
)
"""`of` comes last, so that a file which is cut off anywhere shows it."""
MOST_BYTES = 500_000_000
_OPTIONAL = ("group", "age", "sample_ms", "timing", "pilot", "seen_before", "interrupted")
_REQUIRED = [name for name in COLUMNS if name not in (*_OPTIONAL, "started", "input", "too_fast")]
_TELLING = ("attempt", "task_version", "protocol")
_ARCHIVES, _TABLES = {".zip", ".jrzip"}, {".csv", ".tsv", ".txt", *WORKBOOKS}
_ROUNDED = r"\d([.,]\d+)?[eE]\+\d+"
"""This is what a spreadsheet leaves of a long number. Several people's ids may then look alike."""
_RANDOM_ID = r"p[0-9a-f]{10}"
_HEADER = ",".join(_FIRST).encode()


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """An attempt is one person's one go at the experiment."""

    file: str
    token: str
    """The token is random, and sorts by when the attempt began."""
    participant: str
    group: str
    age: float | None
    is_pilot: bool
    study: dict[str, str]
    timing: str
    """This says how long the displays were shown, and how long the delays within a trial were."""
    rows: pd.DataFrame
    """Each `number` has `phase`, `trial`, `choice` (from 1), `rt_ms`, `sample_ms`, `seen_before` and `interrupted`."""
    planned: int

    @property
    def who(self) -> str:
        return f"{self.participant} ({self.file})"

    @property
    def id_with_age(self) -> str:
        """Return the name under which a participant is told from a namesake."""
        name = self.participant or self.token
        return name if self.age is None else f"{name} (age {self.age:g})"


def is_collected(path: Path) -> bool:
    """Return whether `--human` names participants' files, and not a table of the lab's own."""
    if path.is_dir() or path.suffix.lower() in _ARCHIVES:
        return True
    with suppress(OSError, BenchError):
        return _has_header(path) or any(
            not find_header(sheet, _TELLING, [], Declarations()).lacks(_TELLING) for sheet in read_sheets(path)
        )
    return False


def _has_header(path: Path) -> bool:
    with path.open("rb") as file:
        return _HEADER in file.read(1 << 16)


def read_attempts(path: Path) -> tuple[list[Attempt], list[tuple[str, str]]]:
    """Return the attempts, and each file that could not be read, with the cause. One bad file spoils no other."""
    attempts, unread, runs = [], [], dict[str, JatosRun]()
    for name, content in _files(path, "" if path.is_dir() else path.name):
        if isinstance(content, str):
            unread.append((name, content))
            continue
        if Path(name).name == METADATA:
            try:
                runs |= read_runs(name, content)
            except BenchError as error:
                unread.append((name, str(error)))
            continue
        pieces, file = _split(content), Path(f"the file{Path(name).suffix}")
        joined = len(pieces) > 1 and file.suffix.lower() not in WORKBOOKS
        for place, piece in enumerate(pieces if joined else [content], start=1):
            part = f"{name}, part {place}" if joined else name
            try:
                _, table = read_any(file, [(_REQUIRED, _OPTIONAL)], Declarations(), piece.removesuffix(codecs.BOM_UTF8))
                read, faults = _attempts_in(table, part)
            except BenchError as error:
                read, faults = [], [str(error)]
            attempts += read
            unread += [
                (part, f"it is damaged or no participant's file: {f.replace(str(file), 'the file')}") for f in faults
            ]
    return [_as_started(attempt, runs) for attempt in attempts], unread


def _as_started(attempt: Attempt, runs: dict[str, JatosRun]) -> Attempt:
    """Add what JATOS knows of the run. Its archive keeps a run's answers in `study_result_1/comp-result_1/`."""
    if (run := runs.get(attempt.file.rsplit("/", 2)[0])) is None:
        return attempt
    is_unnamed = run.link_id and re.fullmatch(_RANDOM_ID, attempt.participant)
    participant = run.link_id if is_unnamed else attempt.participant
    return replace(attempt, participant=participant, is_pilot=attempt.is_pilot or run.is_pilot)


def _split(content: bytes) -> list[bytes]:
    """Split a JATOS export, which joins its participants' files into one. Any of them may be cut off."""
    above, *files = re.split(b"(?=" + _HEADER + b")", content)
    # Every answer's row has the protocol's seed. Anything else above the first header is a title.
    return [above, *files] if b"seed=" in above else files


def _files(path: Path, name: str) -> Iterator[tuple[str, bytes | str]]:
    """Give each table's name and content, or the reason why it has none."""
    try:
        if path.is_dir():
            for child in sorted(path.iterdir()):
                if not is_clutter(Path(child.name)) and not child.name.startswith("~$"):
                    yield from _files(child, f"{name}/{child.name}".lstrip("/"))
        elif path.suffix.lower() in _ARCHIVES:
            with zipfile.ZipFile(path) as archive:
                tables = [m for m in archive.infolist() if _is_read(Path(m.filename))]
                _require_size(sum(member.file_size for member in tables), path)
                yield from (
                    (f"{name}/{m.filename}", archive.read(m)) for m in tables if not is_clutter(Path(m.filename))
                )
        elif _is_read(path) or (name == path.name and not path.suffix) or _has_header(path):
            _require_size(path.stat().st_size, path)
            yield name, path.read_bytes()
        elif path.suffix.lower() == ".numbers":
            yield name, "Numbers' own format cannot be read. Export it as CSV"
    except DAMAGE as error:
        yield name, f"it cannot be read: {getattr(error, 'strerror', None) or error}"


def _is_read(path: Path) -> bool:
    return path.suffix.lower() in _TABLES or path.name == METADATA


def _require_size(size: int, path: Path) -> None:
    if size > MOST_BYTES:
        raise BenchError(f"{path} holds more than {MOST_BYTES // 10**6} MB of tables.")


def _attempts_in(table: Table, file: str) -> tuple[list[Attempt], list[str]]:
    """Give the attempts in one table, since a spreadsheet may hold many."""
    attempts, faults = [], []
    # A row that is cut off lacks its last cell, or part of it.
    whole = table.cells[table.cells["of"] != ""]
    for token, cells in whole.groupby("attempt", sort=False):
        cut_off = len(cells) > 1 and cells["of"].iloc[-1] != cells["of"].iloc[0]
        try:
            attempts.append(
                _attempt(Table(table.path, cells.iloc[:-1] if cut_off else cells, table.delimiter), file, token)
            )
        except BenchError as error:
            faults.append(str(error))
    return attempts, faults if len(whole) else ["it ends before its first answer."]


def _attempt(table: Table, file: str, token: str) -> Attempt:
    for name in (*STUDY, "participant", "group", "age"):
        if name in table and len(set(table.text(name)) - {""}) > 1:
            raise table.error(0, f"{name} changes within one attempt.")
    who, group, timing = (max(table.text(name)) if name in table else "" for name in ("participant", "group", "timing"))
    pauses = ("feedback_ms", "between_trials_ms")
    # The row of someone's consent holds no answer. It puts them on file before they give one.
    rows = _answers(Table(table.path, table.cells[table.cells["phase"] != "consent"], table.delimiter))
    last = max(rows.index, default=0)
    age = pd.Series(_optional(table, "age", 120)).max()
    return Attempt(
        file=file,
        token=token,
        participant="" if re.fullmatch(_ROUNDED, who) else who,
        group=group,
        age=None if np.isnan(age) else float(age),
        is_pilot=bool((_optional(table, "pilot", 1) == 1).any()),
        timing=" ".join(sorted(setting for setting in timing.split() if not setting.startswith(pauses))),
        study={name: max(table.text(name)) for name in STUDY},
        rows=rows,
        planned=int(max(_whole_numbers(table, "of", low=1).max(), last + (len(table) == 1))),
    )


def _answers(table: Table) -> pd.DataFrame:
    """Return each answer once, in the order given. JATOS holds one twice if it had to be sent again."""
    rows = pd.DataFrame(
        {
            "phase": table.names("phase", ("main", "control")),
            **{name: _whole_numbers(table, name, low) for name, low in (("number", 1), ("trial", 0), ("choice", 1))},
            "rt_ms": table.numbers("rt_ms", low=0),
            "sample_ms": _optional(table, "sample_ms", np.inf),
            **{name: _optional(table, name, 1) == 1 for name in ("seen_before", "interrupted")},
        }
    )
    return rows.drop_duplicates("number").set_index("number").sort_index()


def _optional(table: Table, column: str, high: float) -> Floats:
    return table.numbers(column, 0, high, blank=True) if column in table else np.full(len(table), np.nan)


def _whole_numbers(table: Table, column: str, low: int) -> Indices:
    values = table.numbers(column, low=low)
    table.refuse(values % 1 != 0, f"{column} is no whole number.")
    return values.astype(np.intp)
