"""A result is stored as `<model>/<task>-<key>.json`, with the responses beside it."""

from __future__ import annotations

import fnmatch
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from bench.api.errors import BenchError, NewerFormat
from bench.api.files import digest, is_clutter, write_atomic
from bench.api.progress import warn
from bench.api.result import FORMAT, Result
from bench.store import index, model_facts, packing
from bench.store.attachments import path_of
from bench.store.migrations import with_accuracy_replicates, with_group_records, with_ranges
from bench.store.names import readable, slug


@dataclass(frozen=True)
class Failure:
    """A failure names a pairing that could not be scored, and says why."""

    model: str
    task: str
    error: str
    layer: str | None = None
    style: str | None = None


Outcome = Result | Failure


def result_path(folder: Path, model: str, task: str, *, key: str) -> Path:
    return folder / slug(model) / f"{readable(task)}-{key[:12]}.json"


def save_result(folder: Path, result: Result, files: Mapping[str, bytes]) -> Path:
    """Write the attachments first, so that a result file never stands without them."""
    path = result_path(folder, result.model, result.task, key=result.key)
    earlier_result(path)  # This refuses a newer release's file.
    for kind, attached in files.items():
        write_atomic(path_of(path, kind), attached)
    write_atomic(path, result_text(result))
    return path


def result_text(result: Result) -> str:
    """Return the content of a result's file."""
    content = result.model_dump(mode="json")
    content["checksum"] = digest(content)
    lines = [f" {json.dumps(key)}: {_layout(value)}" for key, value in content.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _layout(value: object) -> str:
    """Give each entry one line, which is short enough to commit and still readable."""
    if not isinstance(value, dict) or not value:
        return json.dumps(value)
    return "{\n" + ",\n".join(f"  {json.dumps(key)}: {json.dumps(item)}" for key, item in value.items()) + "\n }"


def read_result(path: Path) -> Result:
    """Return the result in a file, or raise an error that says what is wrong with the file."""
    try:
        content = json.loads(packing.read_bytes(path).decode("utf-8-sig"))
    except OSError as error:
        raise BenchError(f"it cannot be read ({error.strerror})") from error
    except (ValueError, RecursionError) as error:
        raise BenchError("it is not valid JSON") from error
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise BenchError("it is not a result file")
    if content["format"] > FORMAT:
        raise NewerFormat("a newer MathSense Bench wrote it")
    if content.pop("checksum", None) != digest(content):
        raise BenchError("it has changed since it was written")
    content = content if content["format"] > 2 else with_group_records(content)
    try:
        result = Result.model_validate(with_accuracy_replicates(with_ranges(content)))
    except ValidationError as error:
        fault = error.errors()[0]
        raise BenchError(f"it is damaged ({'.'.join(map(str, fault['loc']))}: {fault['msg']})") from error
    return result


def earlier_result(path: Path) -> Result | None:
    """Return the result in a file, or None if it is missing or damaged, and so may be replaced."""
    try:
        return read_result(path)
    except NewerFormat as error:
        raise BenchError(f"A newer MathSense Bench wrote {path}. Upgrade, or give another --out.") from error
    except BenchError:
        return None


def result_files(
    folder: Path, task: str | None = None, *, within: Sequence[Path] | None = None, packed: bool = True
) -> tuple[dict[Path, Result], dict[str, str]]:
    """Return every result file below a folder, and what is wrong with each file or archive that is left out.

    To save time among the published ones, only those are opened that are named after `task`, lie `within` some of
    its folders, and, unless `packed`, lie outside the archives.
    """
    pattern, results, damaged = f"{readable(task)}-*.json" if task else "*.json", {}, {}

    def read(path: Path) -> None:
        try:
            if path.name == packing.ARCHIVE:
                for name in sorted(fnmatch.filter(packing.unpack(path), pattern)):
                    read(path / name)
            else:
                results[path] = read_result(path)
        except BenchError as error:
            damaged[path.relative_to(folder).as_posix()] = str(error)

    patterns = [pattern, packing.ARCHIVE] if packed else [pattern]
    paths = [path for part in ([folder] if within is None else within) for one in patterns for path in part.rglob(one)]
    for path in sorted(paths, key=Path.as_posix):
        if path != folder / index.FILE and not is_clutter(path.relative_to(folder)):
            read(path)
    return results, damaged


def published_baselines(published: Path | None, task: str) -> list[Result]:
    """Return the baselines' results on a task at their outputs, beside which a trained readout is shown."""
    if published is None:
        return []
    return list(result_files(published, task, within=index.baseline_folders(published), packed=False)[0].values())


@dataclass(frozen=True, kw_only=True)
class Gathered:
    """These are the results of several folders, of which the last is the user's."""

    results: list[Result]
    paths: dict[str, Path]
    """This gives each result's file, by its key."""
    user_keys: set[str]
    """These are the keys of the results that the user's folder holds."""
    left_out: dict[str, str]
    """This says what is wrong with each damaged file."""


def gather_results(
    folders: Sequence[Path], task: str | None = None, *, models: Sequence[str] | None = None, packed: bool = True
) -> Gathered:
    """Return each result once, the later folder's counting. A damaged file is named in a warning.

    The user's folder is read whole. Of the published results, `task`, `models` and `packed` say which are needed.
    """
    results: dict[str, Result] = {}
    paths: dict[str, Path] = {}
    user_keys: set[str] = set()
    left_out: dict[str, str] = {}
    for folder in folders:
        if folder is folders[-1]:
            files, damaged = result_files(folder)
        else:
            within = None if models is None else index.model_folders(folder, models, model_facts.read(folders))
            files, damaged = result_files(folder, task, within=within, packed=packed)
        user_keys = set()
        for path, result in files.items():
            user_keys.add(key := result.key)
            # What was measured again from stored responses may lack something that a run of its own has.
            if key not in results or results[key].provenance.rescored or not result.provenance.rescored:
                results[key], paths[key] = result, path
        left_out |= damaged
    for name, reason in left_out.items():
        warn(f"{name} is left out: {reason}.")
    return Gathered(
        results=with_recipes(results.values()),
        paths=paths,
        user_keys=user_keys,
        left_out=dict(sorted(left_out.items())),
    )


def with_recipes(results: Iterable[Result]) -> list[Result]:
    """Return the results, each with the recipes that any result of the same weights was given."""
    results = list(results)
    recipes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for result in results:
        recipes[result.model, result.subject.weights] += result.subject.recipes

    def named(result: Result) -> Result:
        given = recipes[result.model, result.subject.weights]
        if not given or result.subject.recipes == tuple(dict.fromkeys(given)):
            return result
        return result.model_copy(update={"subject": result.subject.in_recipes(given)})

    return [named(result) for result in results]
