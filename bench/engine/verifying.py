"""`bench verify`: whether results may go on the published board, and whether their responses bear them out."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from bench.api.arrays import Floats
from bench.api.choice import ChoiceTask
from bench.api.errors import BenchError, UsageError
from bench.api.measures import Measure
from bench.api.progress import cause, progress
from bench.api.responses import Responses
from bench.api.result import Result
from bench.api.task import Score, StoredResult, Task
from bench.api.trials import Trials
from bench.engine.materials import Materials, prepare
from bench.engine.plan import Plan
from bench.engine.registry import PLUGIN_FAULTS, registry
from bench.store import attachments, model_facts
from bench.store.results import result_files

TOLERANCE = 1e-5
NARROWEST = 0.01
"""An interval may be this wide although its resamples do not vary, as when every trial is a tie."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    passed: int
    faults: dict[str, list[str]]
    """By file."""
    on_trust: dict[str, str]
    """By task: the measures that rest on more than is stored."""


def verify_folder(folder: Path) -> Verdict:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    results, damaged = result_files(folder)
    if not results and not damaged:
        raise UsageError(f"There are no results in {folder}.")
    faults, checker = {name: [reason] for name, reason in damaged.items()}, _Checker()
    try:
        model_facts.read([folder])
    except BenchError as error:
        faults[model_facts.FILE] = [str(error).rstrip(".")]
    passed = 0
    with progress("verifying", len(results)) as advance:
        for path, result in results.items():
            try:
                found = departures(result) or list(checker.faults(path, result))
            except PLUGIN_FAULTS as error:
                found = [cause(error).rstrip(".")]
            faults |= {path.relative_to(folder).as_posix(): found} if found else {}
            passed += not found
            advance(1)
    on_trust = {
        task: ", ".join(f"{name} ({count} result{'s' * (count > 1)})" for name, count in names.items())
        for task, names in checker.unchecked.items()
        if names
    }
    return Verdict(passed=passed, faults=faults, on_trust=on_trust)


def departures(result: Result) -> list[str]:
    """Why the suite would not publish it."""
    protocol, task = result.protocol, registry().task(result.task)
    standard = registry().suite().standards.get(task.name)
    version, headline = (standard.version, standard.headline) if standard else (str(task.version), task.headline)
    if not protocol.has_default_pool or protocol.human:
        return ["it was run with --quick, --seed, --option, --stimuli or --human, and only default runs are published"]
    if protocol.task_version != version:
        return [f"it is of {task.name} version {protocol.task_version}, and the suite ranks version {version}"]
    if result.about.headline != headline:
        return [f"its headline is {result.about.headline}, and the suite ranks {headline}"]
    if protocol.stimuli != (standard.stimuli if standard else _materials(task).protocol.stimuli):
        return ["its stimuli are not the suite's"]
    return []


@cache
def _materials(task: Task) -> Materials:
    return prepare(task, Plan())


class _Checker:
    def __init__(self) -> None:
        self.unchecked: dict[str, Counter[str]] = defaultdict(Counter)
        self._dealt: dict[tuple[str, int | None], tuple[Trials, str]] = {}

    def faults(self, path: Path, result: Result) -> Iterator[str]:
        task = registry().task(result.task)
        if not path.stem.endswith(result.key[:12]):
            yield "the file's name does not belong to its model and protocol"
        table, similarities = attachments.read(path, result)
        settings = task.settings(budget=result.protocol.budget)
        stored = StoredResult(
            result=result, responses=table, similarities=similarities, stimuli=lambda: _materials(task).stimuli
        )
        if isinstance(task, ChoiceTask):
            if (key := (task.name, settings.budget)) not in self._dealt:
                trials = task.trials(_materials(task).stimuli, settings)
                self._dealt[key] = trials, trials.digest()
            if fault := _against_trials(task.stored_responses(stored), result, *self._dealt[key]):
                yield fault
                return
        yield from self._differences(result, task.recompute(stored, settings))

    def _differences(self, result: Result, again: Score) -> Iterator[str]:
        unchecked: dict[str, int] = {}
        found = _every_measure(again)
        for (name, part), measure in _every_measure(result).items():
            if (name, part) not in found:
                unchecked |= {name: 1} if measure.value is not None else {}
            elif not _agree(measure, found[name, part]):
                where = f"{name} for {part}" if part else name
                yield f"{where} is {_shown(measure)}, but its responses give {_shown(found[name, part])}"
        # The board's ties rest on the resamples.
        theirs, ours = (np.array(each.replicates, dtype=np.float64) for each in (result, again))
        if len(ours):
            if theirs.shape != ours.shape or not np.allclose(theirs, ours, rtol=0, atol=TOLERANCE, equal_nan=True):
                yield "its resamples are not those that its responses give"
        elif len(theirs):
            unchecked["the resamples"] = 1
            if not _fits_headline(theirs[np.isfinite(theirs)], result.headline):
                yield "its headline and interval do not fit its own resamples"
        self.unchecked[result.task].update(unchecked)


def _every_measure(found: Result | Score) -> dict[tuple[str, str], Measure]:
    parts = {(name, part): measure for name, own in found.breakdowns.items() for part, measure in own.items()}
    return {(name, ""): measure for name, measure in found.measures.items()} | parts


def _against_trials(responses: Responses, result: Result, trials: Trials, dealt: str) -> str | None:
    table = responses.table
    if result.provenance.trials not in (None, dealt):
        return "it answered other trials than the task deals"
    # A subject with no memory is spared the longer delays.
    asked = trials if table["trials"].sum() == len(trials) else trials.without_longer_delays()
    if table["trials"].sum() != len(asked):
        return f"its responses hold {table['trials'].sum():,} of the {len(asked):,} trials"
    if not table["correct"].between(0, table["trials"]).all():
        return "its responses count more right answers than trials"
    if responses.options is None:
        return None
    if not (np.array_equal(responses.options, asked.options) and np.array_equal(responses.answers, asked.answers)):
        return "its responses are to other trials than the task deals"
    chosen = responses.choices >= 0
    if (table["correct"].to_numpy()[chosen] != (responses.choices == asked.answers)[chosen]).any():
        return "its responses are marked right or wrong against their own choices"
    return None


def _agree(stored: Measure, again: Measure) -> bool:
    """The interval counts too, where it could be had again."""
    pairs = [
        (stored.value, again.value),
        *([(stored.low, again.low), (stored.high, again.high)] * (again.low is not None)),
    ]
    ours, theirs = np.array(pairs, dtype=np.float64).T
    return bool(np.allclose(ours, theirs, rtol=0, atol=TOLERANCE, equal_nan=True))


def _shown(measure: Measure) -> str:
    ends = "" if measure.low is None else f" [{measure.low:.5g}, {measure.high:.5g}]"
    return "undefined" if measure.value is None else f"{measure.value:.5g}{ends}"


def _fits_headline(replicates: Floats, headline: Measure) -> bool:
    """They surround it, and spread at least half as widely as its interval."""
    if headline.value is None or not len(replicates):
        return True
    width = (headline.high or 0) - (headline.low or 0)
    surround = replicates.min() - TOLERANCE <= headline.value <= replicates.max() + TOLERANCE
    return bool(surround and np.ptp(replicates) >= (width - NARROWEST) / 2)
