"""Beside a result lie its responses, its single trials on request, and similarities."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bench.api.errors import BenchError
from bench.api.files import text_digest
from bench.api.result import Attachment, Result
from bench.api.task import Score, StoredResult
from bench.store import packing

if TYPE_CHECKING:
    import pandas as pd

RESPONSES, TRIALS, SIMILARITIES = "responses.csv", "trials.csv", "similarities.npy"


def path_of(result_file: Path, kind: str) -> Path:
    return result_file.with_suffix(f".{kind}")


def attach(result: Result, score: Score, *, trials: bool) -> tuple[Result, dict[str, bytes]]:
    """Return the result with its files' checksums, and those files."""
    from bench.api.tables import to_csv

    tables = {RESPONSES: score.responses}
    if trials:
        tables[TRIALS] = score.trials() if score.trials else score.responses
    files, listed = {}, {}
    for kind, table in tables.items():
        if table is not None:
            files[kind] = to_csv(table, digits=None).encode()
            text = tuple(map(str, table.select_dtypes(exclude=["number", "bool"])))
            listed[kind] = Attachment(checksum=text_digest(files[kind]), text_columns=text)
    if score.similarities is not None:
        np.save(buffer := BytesIO(), score.similarities)
        files[SIMILARITIES] = buffer.getvalue()
        listed[SIMILARITIES] = Attachment(checksum=text_digest(files[SIMILARITIES]))
    return result.model_copy(update={"attachments": listed}), files


def intact(result_file: Path, result: Result) -> bool:
    try:
        for kind in result.attachments:
            content(result_file, result, kind)
    except BenchError:
        return False
    return True


def read(result_file: Path, result: Result) -> StoredResult:
    """Return a result with its responses, and its similarities if it has any."""
    responses, similarities = table(result_file, result, RESPONSES), None
    if SIMILARITIES in result.attachments:
        similarities = np.load(BytesIO(content(result_file, result, SIMILARITIES)))
    return StoredResult(result=result, responses=responses, similarities=similarities)


def table(result_file: Path, result: Result, kind: str) -> "pd.DataFrame":
    """Return a result's responses, or its single trials."""
    from bench.api.tables import from_csv

    listed = result.attachments.get(kind)
    return from_csv(content(result_file, result, kind), listed.text_columns if listed else ())


def content(result_file: Path, result: Result, kind: str) -> bytes:
    """Return one of the files beside a result, unless it has changed since it was written."""
    path = path_of(result_file, kind)
    try:
        stored = packing.read_bytes(path)
    except OSError as error:
        raise BenchError(f"{path} cannot be read: {error.strerror}.") from error
    # Format 1 has no checksums of these.
    if kind in result.attachments and text_digest(stored) != result.attachments[kind].checksum:
        raise BenchError(f"{path} has changed since it was written.")
    return stored
