"""In a folder of choices, one of several pictures is chosen on each trial."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bench.api.arrays import Floats, Indices
from bench.api.choice import ChoiceTask
from bench.api.errors import BenchError
from bench.api.files import digest
from bench.api.measures import Measure
from bench.api.responses import COLUMNS, Responses
from bench.api.stimuli import Stimuli
from bench.api.tables import Table, fold
from bench.api.task import Score, Settings
from bench.api.trials import MATCH_TO_SAMPLE, ODD_ONE_OUT, WHICH_HAS_MORE, Trials
from bench.folder import measures
from bench.folder.manifest import FILE, Manifest
from bench.folder.measures import Design
from bench.folder.study import Study
from bench.humans.data import Group, HumanData
from bench.humans.kinds import ABOUT_A_TRIAL, TRIALS, TableKind
from bench.kit.declarations import Declarations
from bench.kit.display import LETTERS

OPTIONS = [f"option_{place}" for place in range(1, len(LETTERS) + 1)]
INSTRUCTIONS = {
    ODD_ONE_OUT: "Which picture does not belong with the others?",
    MATCH_TO_SAMPLE: "Remember the first picture. Which of the next ones matches it?",
    WHICH_HAS_MORE: "Which picture has more?",
}
_TAKEN = {*OPTIONS, *ABOUT_A_TRIAL, *COLUMNS, "sample_ms", "follow_up", "problem"}


class Choices(Study, ChoiceTask):
    def __init__(self, folder: Path, manifest: Manifest, declared: Declarations) -> None:
        super().__init__(folder, manifest, declared)
        self.paradigm, names = manifest.paradigm, [fold(name) for name in manifest.conditions]
        if taken := [name for name in names if name in _TAKEN]:
            raise BenchError(
                f"A condition cannot be called {taken[0]}, which has its own meaning here. Give it another name in "
                f'{FILE}: conditions = ["my_{taken[0]}"], and under [columns], my_{taken[0]} = "{taken[0]}".'
            )
        self._sample = ["sample"] if self.paradigm == MATCH_TO_SAMPLE else []
        layout = [*OPTIONS[:2], *self._sample, *names], [*OPTIONS[2:], "answer", "choice", "correct"]
        table = self.read_table(layout, [*OPTIONS, *self._sample])
        self._options, self.has_answers = [name for name in OPTIONS if name in table], "answer" in table
        if self._options != OPTIONS[: len(self._options)] or (self.paradigm == ODD_ONE_OUT and len(self._options) < 3):
            raise BenchError(
                f"{table.path} needs option_1, option_2 and so on with no gap, and three for an odd one out."
            )
        self._read_trials(table, names)
        conditions = self.design.trials.conditions
        self.default_budget = min(self.default_budget, len(conditions))
        self.conditions = {name: measures.in_order(conditions[name]) for name in names}
        self.read_people(
            table, self.design.trials.digest(), digest(conditions.to_dict("list")), self.design.trials.instruction
        )

    def _read_trials(self, table: Table, conditions: list[str]) -> None:
        """Make one trial of all rows that show the same pictures in the same order."""
        displays = self._pictures_of(table)
        self._displays, first, trial = np.unique(displays, axis=0, return_index=True, return_inverse=True)
        options, count = self._displays[:, : len(self._options)], len(self._displays)
        columns = {name: np.array(table.labels(name), dtype=object) for name in conditions}
        if self.has_answers:
            columns["answer"] = self._positions(table, "answer", displays)
            table.refuse(columns["answer"] < 0, "answer is empty. Give it on every row, or on none.")
        for name, values in columns.items():
            if (differs := values != values[first[trial]]).any():
                earlier = table.cells.index[first[trial[differs.argmax()]]]
                table.refuse(differs, f"line {earlier} shows the same pictures in the same order, with another {name}.")
        # Where nothing is right or wrong, each position in turn stands in for the answer.
        answers = columns.pop("answer")[first] if self.has_answers else np.arange(count) % options.shape[1]
        levels = pd.DataFrame({name: values[first] for name, values in columns.items()}, range(count))
        instruction = self.manifest.instruction or INSTRUCTIONS[self.manifest.paradigm]
        samples = self._displays[:, -1] if self._sample else None
        self.design = Design(
            Trials(self.manifest.paradigm, instruction, options, answers, levels, samples), self.has_answers
        )

    def _pictures_of(self, table: Table) -> Indices:
        return np.column_stack([self.pictures.rows(table.cells[name]) for name in (*self._options, *self._sample)])

    def _positions(self, table: Table, column: str, displays: Indices) -> Indices:
        """Return a column of positions or files as positions from 0, with -1 for an empty cell."""
        cells, count = table.cells[column], len(self._options)
        numbers = {cell: float(cell) for cell in cells.unique() if re.fullmatch(r"-?[0-9]+(\.0*)?", cell)}
        number = cells.map(numbers).to_numpy(np.float64)
        table.refuse(number == 0, f"{column} is 0, but positions count from 1. Add 1 to each.")
        is_file = displays[:, :count] == self.pictures.rows(cells)[:, None]
        positions: Indices = np.where(
            is_file.any(axis=1), is_file.argmax(axis=1), np.nan_to_num(number).astype(int) - 1
        )
        if (unknown := ((positions < 0) | (positions >= count)) & ~table.is_blank(column)).any():
            cell = cells.iloc[int(unknown.argmax())]
            table.refuse(unknown, f"{column} is '{cell}', which is neither one of this row's options nor 1 to {count}.")
        return positions

    # People

    def human_tables(self) -> list[TableKind]:
        answers = ["choice", "correct"]
        return [TableKind(TRIALS, [*self._options, *self._sample], answers, self._answers, answers=answers)]

    def _answers(self, table: Table) -> pd.DataFrame:
        """Return each row's trial and choice, and whether that was right, as a table of responses has them."""
        displays, trials = self._pictures_of(table), self.design.trials
        trial = pd.MultiIndex.from_arrays(self._displays.T).get_indexer(pd.MultiIndex.from_arrays(displays.T))
        table.refuse(trial < 0, f"{self.name} has no trial with these pictures in this order.")
        if "choice" not in table and not (self.has_answers and "correct" in table):
            raise BenchError(f"{table.path} needs a column choice, or else both answer and correct.")
        chosen = self._positions(table, "choice", displays) if "choice" in table else np.full(len(table), -1)
        correct = table.flags("correct", blank=True) if "correct" in table else np.full(len(table), np.nan)
        if self.has_answers:
            rows, known = np.arange(len(table)), chosen >= 0
            right = displays[rows, chosen] == displays[rows, trials.answers[trial]]
            table.refuse(known & (correct == ~right), "correct does not agree with the choice and the answer.")
            correct = np.where(known, right, correct)
        pictures = pd.DataFrame(displays, columns=[*self._options, *self._sample])
        answered = pd.DataFrame({"trial": trial, "choice": chosen + 1, "correct": correct}).join(pictures)
        return answered.join(trials.conditions, on="trial")

    def _take(self, humans: HumanData | None) -> None:
        if humans:
            rows = humans.trials if self.has_answers else humans.trials.assign(correct=np.nan)
            humans = replace(humans, trials=rows, stimuli=humans.stimuli or self.pictures.pool.digest())
        super()._take(humans)
        has_choices = humans is not None and bool((humans.trials["choice"] > 0).any())
        self.measures = measures.describe(self.design, has_people=humans is not None, has_choices=has_choices)
        self.headline = next(iter(self.measures))
        self.curves = tuple(self.measures)
        self.match_meanings = {"human_match": "The headline, human_match, measured against each group"}

    def sampled(self, settings: Settings) -> str:
        over_conditions = settings.reference and self.has_answers and self.design.pattern
        return "the conditions" if over_conditions else super().sampled(settings)

    def match(self, responses: Responses, group: Group, settings: Settings) -> Score:
        return measures.match(self.design, responses, group, settings)

    def ceiling(self, group: Group) -> Measure | None:
        return measures.ceiling_of(self.design, group)

    def people_accuracy(self, table: pd.DataFrame, settings: Settings) -> Floats:
        return measures.people_accuracy(self.design, table, settings.reference)

    def trial_columns(self, responses: Responses, stimuli: Stimuli) -> pd.DataFrame:
        files = stimuli.table["file"].to_numpy()[self._displays[responses.table["trial"]]]
        columns = pd.DataFrame(files, columns=[*self._options, *self._sample])
        return columns if self.has_answers else columns.assign(answer=np.nan, correct=np.nan)

    # The task

    def deal(self, stimuli: Stimuli, settings: Settings) -> Trials:
        return self.design.trials

    def measure(self, responses: Responses, settings: Settings) -> Score:
        score = measures.of_answers(self.design, responses, settings) if self.has_answers else Score({})
        if settings.reference is None:
            nothing = Measure.undefined("the table has neither answers nor people's choices")
            return score if self.has_answers else Score({"human_match": nothing})
        matched = self.match(responses, settings.reference, settings)
        return replace(matched, measures={**score.measures, **matched.measures}, breakdowns=score.breakdowns)
