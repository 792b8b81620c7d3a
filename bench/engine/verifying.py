"""`bench verify` says whether results may go on the published board, and whether their responses bear them out."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from bench.api.errors import PLUGIN_FAULTS, BenchError, UsageError
from bench.api.progress import cause, progress
from bench.api.result import Result
from bench.api.task import Task
from bench.engine import checks
from bench.engine.materials import Materials, prepare
from bench.engine.plan import ProtocolOptions
from bench.engine.registry import registry
from bench.engine.stored import measure_stored, stored_responses
from bench.store import attachments, index, model_facts
from bench.store.protocols import protocol_changes
from bench.store.results import result_files
from bench.tasks.choice import ChoiceTask

ALWAYS_ON_TRUST = (
    "Taken on trust in every result: that the responses came from the model and the weights that are named, at the "
    "layer, size and precision that are named, and what is said of the model, such as trained_on and baseline."
)


def verify_folder(folder: Path) -> tuple[list[str], bool]:
    """Return the report in sentences, and whether every file passed."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    results, damaged = result_files(folder)
    if not results and not damaged:
        raise UsageError(f"There are no results in {folder}.")
    faults = {name: [reason] for name, reason in damaged.items()}
    trusted: dict[str, Counter[str]] = defaultdict(Counter)
    try:
        model_facts.read([folder])
    except BenchError as error:
        faults[model_facts.FILE] = [str(error).rstrip(".")]
    listed = folder / index.FILE
    if not damaged and listed.is_file() and listed.read_text(encoding="utf-8") != index.index_text(results.values()):
        faults[index.FILE] = ["it does not list the results that are here"]
    passed = 0
    with progress("verifying", len(results)) as advance:
        for path, result in results.items():
            unchecked: set[str] = set()
            try:
                problems = departures(result) or list(_faults(path, result, unchecked))
            except PLUGIN_FAULTS as error:
                problems = [cause(error).rstrip(".")]
            faults |= {path.relative_to(folder).as_posix(): problems} if problems else {}
            passed += not problems
            trusted[result.task].update(sorted(unchecked))
            advance(1)
    counts = Counter(result.task for result in results.values())
    report = [f"FAIL {name}: {'; '.join(problems)}." for name, problems in faults.items()]
    report += [
        f"On {task}, the stored responses cannot confirm {_listed(names, counts[task])}."
        for task, names in trusted.items()
        if names
    ]
    return [*report, ALWAYS_ON_TRUST, f"{passed} result(s) passed, and {len(faults)} file(s) failed."], not faults


def _listed(unchecked: Counter[str], results: int) -> str:
    """Return the names as a list, with the number of results where it is not all of the task's."""
    names = [name if count == results else f"{name} (in {count} of {results})" for name, count in unchecked.items()]
    values = [name for name in names if not name.startswith(checks.INTERVAL)]
    intervals = [name.removeprefix(checks.INTERVAL) for name in names if name not in values]
    parts = [", ".join(values), f"the intervals of {', '.join(intervals)}" if intervals else ""]
    return "; ".join(filter(None, parts))


def departures(result: Result) -> list[str]:
    """Say why the suite would not publish a result."""
    protocol, task = result.protocol, registry().task(result.task)
    standard = registry().suite().standards.get(task.name)
    version, headline = (standard.version, standard.headline) if standard else (str(task.version), task.headline)
    if not protocol.has_default_pool or protocol.human:
        return [f"only default runs are verified, and this one has {', '.join(protocol_changes(result))}"]
    if protocol.task_version != version:
        return [f"it is of {task.name} version {protocol.task_version}, and the suite ranks version {version}"]
    if result.about.headline != headline:
        return [f"its headline is {result.about.headline}, and the suite ranks {headline}"]
    if protocol.stimuli != (standard.stimuli if standard else _materials(task).protocol.stimuli):
        return ["its stimuli are not the suite's"]
    return []


@cache
def _materials(task: Task, budget: int | None = None) -> Materials:
    """Return the task's default materials, cached because most results share them."""
    return prepare(task, ProtocolOptions(budget=budget))


def _faults(path: Path, result: Result, unchecked: set[str]) -> Iterator[str]:
    task = registry().task(result.task)
    if not path.stem.endswith(result.key[:12]):
        yield "the file's name does not belong to its model and protocol"
    if lacking := list(checks.description_faults(result, task)):
        yield from lacking
        return
    stored = attachments.read(path, result)
    materials = _materials(task, result.protocol.budget)
    if isinstance(task, ChoiceTask) and (
        fault := checks.response_fault(stored_responses(stored.responses), result, materials)
    ):
        yield fault
        return
    again = measure_stored(stored, materials, task.recompute)
    if (
        again.trials_digest
        and again.responses is not None
        and not checks.has_same_credit(stored.responses, again.responses)
    ):
        yield "its responses are not those that its similarities give"
    yield from checks.differences(result, again, unchecked)
