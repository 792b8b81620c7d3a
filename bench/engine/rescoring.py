"""`bench rescore` measures stored results against other people, or under a newer version of their task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.compliance import CONTROL_ACCURACY
from bench.api.errors import PLUGIN_FAULTS, BenchError, OtherTrials, UsageError
from bench.api.measures import Measure
from bench.api.people import HumanData
from bench.api.progress import cause, progress, say
from bench.api.result import Description, Protocol, Result
from bench.api.task import Score, Task
from bench.engine.materials import Materials
from bench.engine.provenance import versions
from bench.engine.scoring import completed, make_result
from bench.engine.stored import measure_stored
from bench.folder.study import Study
from bench.store import attachments
from bench.store.results import Failure, Outcome, gather_results, read_result, result_path, save_result
from bench.tasks.choice import ChoiceTask

NOT_STORED = "it cannot be had from the stored responses; run the model again"
NO_INTERVAL = "no interval: that takes more than is stored, so run the model again for one"


class Rescoring:
    """This measures one task's stored results, under its installed version and the people of `--human`."""

    def __init__(self, task: Task, humans: HumanData | None) -> None:
        self.task, self.humans = task, humans
        self.responses: dict[str, pd.DataFrame] = {}
        """These are the new results' responses, by their keys."""
        self._materials: dict[str, Materials] = {}

    def run(self, folders: Sequence[Path], out: Path | None, *, published_layers: bool = False) -> list[Outcome]:
        """Return an outcome for each result. A published one that cannot be measured again is only mentioned."""
        gathered = gather_results(folders, self.task.name, packed=published_layers)
        alike: dict[str, list[Result]] = defaultdict(list)
        for result in gathered.results:
            is_variant = result.setup.layer or result.protocol.style
            is_wanted = published_layers or result.key in gathered.user_keys or not is_variant
            if result.task == self.task.name and is_wanted:
                alike[self._key(result)].append(result)
        if not alike:
            raise UsageError(f"There are no results on {self.task.name} in {' or '.join(map(str, folders))}.")
        read, outcomes = {path.resolve() for path in gathered.paths.values()}, list[Outcome]()
        outdated: list[tuple[Result, OtherTrials]] = []
        with progress(f"rescoring {self.task.name}", len(alike)) as advance:
            for results in alike.values():
                try:
                    new, files = self._rescore_fullest(results, gathered.paths)
                    if out and _may_write(result_path(out, new.model, new.task, key=new.key), read):
                        save_result(out, new, files)
                    outcomes.append(new)
                except PLUGIN_FAULTS as error:
                    if not any(result.key in gathered.user_keys for result in results):
                        say(f"The published result of {results[0].model} is left out. {cause(error)}")
                    elif isinstance(error, OtherTrials):
                        outdated.append((results[0], error))
                    else:
                        outcomes.append(Failure(results[0].model, self.task.name, cause(error)))
                advance(1)
        current = {_subject_of(outcome) for outcome in outcomes if isinstance(outcome, Result)}
        for old, reason in outdated:
            if _subject_of(old) in current:
                say(f"An earlier result of {old.model}, on other pictures or trials, is left as it is.")
            else:
                outcomes.append(Failure(old.model, self.task.name, cause(reason)))
        return outcomes

    def _rescore_fullest(self, results: Sequence[Result], paths: Mapping[str, Path]) -> tuple[Result, dict[str, bytes]]:
        """Measure the fullest of some results that would become the same one, of those that are of today's trials."""
        *fuller, last = sorted(results, key=self._fullness, reverse=True)
        for old in fuller:
            with suppress(OtherTrials):
                return self.rescore(old, paths[old.key])
        return self.rescore(last, paths[last.key])

    def rescore(self, old: Result, path: Path) -> tuple[Result, dict[str, bytes]]:
        """Return the new result, and the files that go beside it."""
        task, materials = self.task, self._materials_of(old)
        protocol = materials.protocol
        if old.protocol.version_order > protocol.version_order:
            raise BenchError(f"It is of version {old.protocol.task_version}, which is newer than the installed task.")
        if isinstance(task, Study) and not materials.has_its_pool():
            raise OtherTrials("The folder's pictures have changed since.")
        stored = attachments.read(path, old)
        if isinstance(task, Study) and task.is_by_names(old):
            # The restated responses are to today's trials, so they take those trials' hash.
            dealt = materials.trials_digest if isinstance(task, ChoiceTask) else None
            responses = task.restated_responses(old, stored.responses)
            old = old.model_copy(update={"provenance": old.provenance.model_copy(update={"trials": dealt})})
            stored = replace(stored, result=old, responses=responses)
        try:
            score = measure_stored(stored, materials, task.recompute if isinstance(task, Study) else task.rescore)
        except BenchError:
            if old.protocol == protocol and protocol.human:  # It was run against these very people.
                return self._with_files(old, stored.as_score())
            raise
        if not score.measures:
            raise BenchError(f"The task {task.name} measures embeddings, which are not stored. Run the model again.")
        score = completed(self._with_what_still_holds(score, old), materials.task, NOT_STORED)
        libraries = old.provenance.libraries | {"rescored with": versions().get("mathsense-bench", "")}
        changed = {
            "inputs": None,
            "rescored": True,
            "libraries": libraries,
            "trials": score.trials_digest or old.provenance.trials,
        }
        who = Description(old.model, old.subject, old.setup)
        new = make_result(who, materials, score, old.provenance.model_copy(update=changed))
        return self._with_files(new, score)

    def _with_files(self, result: Result, score: Score) -> tuple[Result, dict[str, bytes]]:
        self.responses[result.key] = score.responses
        return attachments.attach(result, score, trials=False)

    def _key(self, result: Result) -> str:
        return result.model_copy(update={"protocol": self._protocol(result)}).key

    def _protocol(self, result: Result) -> Protocol:
        return self._materials_of(result).protocol

    def _materials_of(self, result: Result) -> Materials:
        """Return the materials under which a result is measured again."""
        task, protocol = self.task, result.protocol
        if isinstance(task, Study) and task.is_by_names(result):
            protocol = task.restated_protocol(result)
        if (key := protocol.model_dump_json()) not in self._materials:
            self._materials[key] = materials = Materials.named_by(protocol, task, self.humans)
            # Earlier releases recorded a budget even where it covered all trials.
            if protocol.budget and not (protocol.own_stimuli or isinstance(task, Study)):
                with suppress(*PLUGIN_FAULTS):  # Measuring the result meets this again, and reports it.
                    self._materials[key] = materials.under_budget(protocol.budget)
        return self._materials[key]

    def _fullness(self, result: Result) -> tuple[object, ...]:
        """Order the results that would become the same one by how much their files hold."""
        same_people = result.protocol.human == self._protocol(result).human
        return not result.provenance.rescored, result.protocol.version_order, same_people, not result.protocol.human

    def _with_what_still_holds(self, score: Score, old: Result) -> Score:
        """Add from the old result what could not be measured again, as far as the change does not bear on it."""
        if not score.trials_digest:
            score = replace(score, short_form=old.short_form, short_form_choices=old.short_form_choices)
        kept = [CONTROL_ACCURACY]
        if old.protocol.task_version == str(self.task.version):
            kept += old.measures if old.protocol == self._protocol(old) else self.task.beyond_people
            parts = {
                name: _with_intervals(parts, old.breakdowns.get(name, {})) for name, parts in score.breakdowns.items()
            }
            parts |= {
                name: earlier
                for name, earlier in old.breakdowns.items()
                if name not in parts and name.partition("_by_")[0] in self.task.beyond_people
            }
            details = {**old.details, **score.details} if kept[1:] else score.details
            score = replace(
                score, measures=_with_intervals(score.measures, old.measures), breakdowns=parts, details=details
            )
            if not np.size(score.replicates) and _agrees(score.measures.get(self.task.headline), old.headline):
                score = replace(score, replicates=np.array(old.replicates, dtype=np.float64), units=old.units)
        measures = {name: old.measures[name] for name in kept if name in old.measures} | dict(score.measures)
        return replace(score, measures=measures)


def _subject_of(result: Result) -> tuple[str, str | None, str | None]:
    return result.model, result.setup.layer, result.protocol.style


def _with_intervals(new: Mapping[str, Measure], old: Mapping[str, Measure]) -> dict[str, Measure]:
    """Give each bare value its stored interval if it has come out as before, and otherwise say why it has none."""
    measures = dict(new)
    for name, measure in new.items():
        if measure.low is None and name in old and _agrees(measure, old[name]):
            measures[name] = old[name]
        elif measure == Measure(measure.value) and name in old and old[name].low is not None:
            measures[name] = replace(measure, reason=measure.reason or NO_INTERVAL)
    return measures


def _agrees(new: Measure | None, old: Measure) -> bool:
    if new is None or new.value is None or old.value is None:
        return new is not None and new.value == old.value
    return abs(new.value - old.value) < 1e-9


def _may_write(path: Path, read: set[Path]) -> bool:
    """Return whether a file may be replaced: never one that was read, nor the result of a run."""
    if path.resolve() in read:
        return False
    with suppress(BenchError):
        return read_result(path).provenance.rescored
    return not path.exists()
