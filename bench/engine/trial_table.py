"""This module gives results as a table of trials, with the pictures' names and people's accuracy joined."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.errors import BenchError, OtherTrials, UsageError
from bench.api.people import HumanData
from bench.api.progress import warn
from bench.api.responses import Responses
from bench.api.result import Result
from bench.api.task import Task
from bench.api.trials import Trials
from bench.engine.counting import counted, has_answers
from bench.engine.materials import Materials, read_pool
from bench.engine.registry import registry
from bench.engine.stored import single_trials
from bench.store import attachments
from bench.store.columns import telling_columns
from bench.store.results import result_path
from bench.tasks.choice import ChoiceTask

PEOPLE = "people_"
"""A column of people's accuracy has this before the group's name."""


@dataclass(frozen=True)
class Origins:
    """This is what a call had at hand beside its results, and what their trials are found from."""

    tasks: Sequence[Task] = ()
    """These are the call's own tasks. Any other is looked for among the installed ones."""
    humans: HumanData | None = None
    stimuli: Path | None = None
    folder: Path | None = None
    """This is the user's folder of results, in which a run has saved its own."""
    paths: Mapping[str, Path] = field(default_factory=dict)
    """This gives, by a result's key, the file beside which its responses lie."""
    unsaved: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def task(self, name: str) -> Task:
        if own := [task for task in self.tasks if task.name == name]:
            return own[0]
        if name not in registry().task_names():
            raise UsageError(f"The task {name} is not installed. If it is a folder, give it to `bench.trials`.")
        return registry().task(name)

    def has_only_short_form(self, result: Result) -> bool:
        """Return whether a result's responses are counts, beside which only the short form's trials are known."""
        if result.key in self.unsaved:
            return "trial" not in self.unsaved[result.key]
        # Against people who took chosen trials, the responses are single rows again.
        return bool(result.short_form) and not result.protocol.human and attachments.TRIALS not in result.attachments

    def responses(self, result: Result) -> pd.DataFrame:
        """Return a result's single trials if they were kept, and otherwise its responses."""
        if result.key in self.unsaved:
            return self.unsaved[result.key]
        saved = self.folder and result_path(self.folder, result.model, result.task, key=result.key)
        if (path := self.paths.get(result.key, saved)) is None:
            raise UsageError("Call `trials()` on the list that `bench.run` or `bench.load_results` returned.")
        kind = attachments.TRIALS if attachments.TRIALS in result.attachments else attachments.RESPONSES
        return attachments.table(path, result, kind)


def trial_tables(results: Sequence[Result], origins: Origins, *, leave_out: bool = False) -> Iterator[pd.DataFrame]:
    """Yield each result's trials, all with the same columns. A fault stops this, unless the result is left out."""
    designs: dict[object, tuple[Materials, pd.DataFrame]] = {}
    usable = []
    for result in results:
        try:
            if isinstance(task := origins.task(result.task), ChoiceTask):
                if (key := _design_key(result, origins)) not in designs:
                    materials = _materials(task, result, origins)
                    trials = materials.short_form if origins.has_only_short_form(result) else materials.trials
                    designs[key] = materials, _design(materials, trials, result)
                usable.append(result)
        except BenchError as error:
            _report(result, error, leave_out=leave_out)
    if not usable:
        raise UsageError("None of these results has trials. Only a task in which a picture is chosen has any.")
    telling = telling_columns(usable)
    columns = _in_order([*telling[0], *(name for _, design in designs.values() for name in design)])
    for result, apart in zip(usable, telling, strict=True):
        materials, design = designs[_design_key(result, origins)]
        try:
            answered = single_trials(origins.responses(result), result, materials)
        except BenchError as error:
            _report(result, error, leave_out=leave_out)
        else:
            yield _joined(design, answered).assign(**apart).reindex(columns=columns)


def _report(result: Result, error: BenchError, *, leave_out: bool) -> None:
    if not leave_out:
        raise UsageError(f"{result.model} on {result.task}: {error}") from error
    warn(f"{result.model} on {result.task} is left out. {error}")


def _design_key(result: Result, origins: Origins) -> tuple[object, ...]:
    return result.task, result.provenance.trials, result.protocol.but("style"), origins.has_only_short_form(result)


def _materials(task: ChoiceTask, result: Result, origins: Origins) -> Materials:
    """Return the materials that the model met, if the task still has the same pictures and trials."""
    protocol, humans = result.protocol, origins.humans
    materials = Materials.named_by(protocol, task, humans if humans and humans.digest == protocol.human else None)
    if protocol.own_stimuli:
        if origins.stimuli is None:
            raise UsageError("It met a lab's own stimuli. Give those as --stimuli.")
        pool = read_pool(task, origins.stimuli, materials.settings)
        materials = replace(materials, pool=lambda: pool)
    has_its_pool = materials.drawn is None if protocol.own_stimuli else materials.has_its_pool()
    if not has_its_pool or materials.trials_digest != result.provenance.trials:
        if materials.human_hash != protocol.human:
            raise UsageError("Its trials are those of other people. Give the options for people that it was run with.")
        raise OtherTrials
    return materials


def _design(materials: Materials, trials: Trials, result: Result) -> pd.DataFrame:
    """Return what is known of each trial before anyone answers it, by the trial's number."""
    task = materials.choice_task
    blank = Responses.from_choices(trials, np.zeros(len(trials), np.intp)).table
    files = pd.Index(materials.pool().table["file"])
    design = blank[["trial", *trials.conditions, *(["delay"] if "delay" in blank else [])]].copy()
    if trials.samples is not None:
        design["sample"] = pd.Categorical.from_codes(trials.samples, files)
    for place, rows in enumerate(trials.options.T, start=1):
        design[f"option_{place}"] = pd.Categorical.from_codes(rows, files)
    design["answer"] = blank["answer"] if has_answers(task) else np.nan
    design = design.assign(choice=np.nan, correct=np.nan)
    # A result that was measured against a table which is not at hand is never shown beside other people.
    if materials.human_hash == result.protocol.human:
        for group, accuracy in task.people_accuracy(blank, materials.settings).items():
            design[PEOPLE + group.replace(" ", "_")] = accuracy
    return design[counted(task, blank)].set_index("trial", drop=False)


def _joined(design: pd.DataFrame, answered: Responses) -> pd.DataFrame:
    answered = answered[answered.table["trial"].isin(design.index).to_numpy()]
    rows = design.loc[answered.table["trial"]].reset_index(drop=True)
    choice = pd.Series(answered.choices + 1, dtype="Int64").where(answered.choices >= 0)
    return rows.assign(choice=choice, correct=answered.table["correct"].where(rows["answer"].notna()))


def _in_order(names: Sequence[str]) -> list[str]:
    """Return each name once, with the conditions of all tasks before the pictures, the answers and the people."""
    last = ("sample", "option_", "answer", "choice", "correct", PEOPLE)

    def place(name: str) -> int:
        fits = (name == mark or (mark.endswith("_") and name.startswith(mark)) for mark in last)
        return next((rank for rank, fit in enumerate(fits) if fit), -1)

    return sorted(dict.fromkeys(names), key=place)
