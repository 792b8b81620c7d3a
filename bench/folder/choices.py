"""In a folder of choices, one of several pictures is chosen on each trial."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from bench.api.arrays import Floats, Indices
from bench.api.declarations import Declarations
from bench.api.errors import BenchError, OtherTrials
from bench.api.files import digest
from bench.api.measures import Measure
from bench.api.people import Group, HumanData
from bench.api.responses import COLUMNS, Responses
from bench.api.result import Protocol, Result
from bench.api.stimuli import Stimuli
from bench.api.tables import Table, fold
from bench.api.tables.cells import is_flag, listing
from bench.api.tables.kind import ABOUT_A_TRIAL, TRIALS, TableKind
from bench.api.task import Score, Settings
from bench.api.trials import MATCH_TO_SAMPLE, ODD_ONE_OUT, WHICH_HAS_MORE, Trials
from bench.folder import measures
from bench.folder.design import Design
from bench.folder.earlier import AS_WRITTEN, WrittenTrials, rearranged
from bench.folder.manifest import FILE, Manifest
from bench.folder.positions import Positions
from bench.folder.study import Study
from bench.humans.reading import read_counts
from bench.kit.display import LETTERS, after_sample, display
from bench.tasks.choice import ChoiceTask

OPTIONS = [f"option_{place}" for place in range(1, len(LETTERS) + 1)]
INSTRUCTIONS = {
    ODD_ONE_OUT: "Which picture does not belong with the others?",
    MATCH_TO_SAMPLE: "Remember the first picture. Which of the next ones matches it?",
    WHICH_HAS_MORE: "Which picture has more?",
}
_TAKEN = {*OPTIONS, *ABOUT_A_TRIAL, *COLUMNS, "sample_ms", "follow_up", "problem"}
_USUAL_ROWS = 5
"""Where the usual level has this many rows, one with a single row stands out."""
_ANSWER = re.compile(r"answer|corr_?(ans|resp)|(^|_)(ans|correct|solution|target|odd)(_|$)")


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
        layout = [*OPTIONS[:2], *self._sample, *names], [*OPTIONS[2:], "answer", "choice", "correct", "trials"]
        table = self.read_table(layout, [*OPTIONS, *self._sample])
        self._options, self.has_answers = [name for name in OPTIONS if name in table], "answer" in table
        self._positions = Positions(self._options, self.pictures, manifest)
        self._read_trials(table, names)
        conditions = self.design.trials.conditions
        self.default_budget = min(self.default_budget, len(conditions))
        self.conditions = {name: measures.in_order(conditions[name]) for name in names}
        self.read_people(
            table, self.design.trials.digest(), digest(conditions.to_dict("list")), self.design.trials.instruction
        )
        self.notes += [f"The levels of {name} are {listing(levels, 12)}." for name, levels in self.conditions.items()]
        if manifest.positions:
            called = (f"{name} is {option}" for name, option in zip(manifest.positions, self._options, strict=True))
            self.notes.append(f"Among the positions, {listing(called)}.")

    def check_columns(self, table: Table) -> None:
        options = [name for name in OPTIONS if name in table]
        if options != OPTIONS[: len(options)] or (self.paradigm == ODD_ONE_OUT and len(options) < 3):
            raise BenchError(
                f"{table.path} needs option_1, option_2 and so on with no gap, and three for an odd one out."
            )
        if (positions := self.manifest.positions) is not None and len(positions) != len(options):
            raise BenchError(
                f"{self.folder / FILE}: positions has {len(positions)} name(s), and needs one for each of "
                f"{listing(options)}. A cell that means no answer belongs under missing."
            )
        for title in table.unread:
            if re.fullmatch(r"option_?\d+", fold(title)):
                raise BenchError(
                    f"{table.path} has a column '{title}', and a trial holds up to {len(OPTIONS)} options."
                )
            names_an_option = table.cells[options].eq(table.unread[title], axis=0).any(axis=1).all()
            is_like_an_answer = _ANSWER.search(fold(title)) or names_an_option
            if "answer" not in table and is_like_an_answer:
                choice = (
                    "" if "choice" in table else f" If people chose it, add {table.advice.column('choice', title)}."
                )
                raise BenchError(
                    f"{table.path} has no column answer, but one called '{title}'. Is that the answer? "
                    f"Then add {table.advice.column('answer', title)}.{choice} "
                    f"Otherwise add {table.advice.ignore(title)}."
                )

    def easy_trials(
        self, like: Trials, stimuli: Stimuli, count: int, *, rng: np.random.Generator
    ) -> tuple[Trials, Stimuli]:
        """Ask a plain question over the coloured shapes or dots, since the lab's is about its own pictures."""
        plain = replace(like, instruction=INSTRUCTIONS[like.paradigm])
        return super().easy_trials(plain, stimuli, count, rng=rng)

    def _read_trials(self, table: Table, conditions: list[str]) -> None:
        """Make one trial of all rows with the same pictures, in any order, and the same answer and conditions."""
        displays = self._pictures_of(table)
        keys = self._keys(table, ["answer"] * self.has_answers + conditions)
        if self.has_answers:
            is_twice = keys[self._options].eq(keys["answer"], axis=0).sum(axis=1) > 1
            table.refuse(
                is_twice,
                "another option has the same pixels as the answer, so nobody can tell which is right. "
                f"Leave such trials out, as under [keep] in {FILE}.",
            )
            alike = keys["answer"].groupby([*displays.T, *(keys[name] for name in conditions)])
            if (differs := keys["answer"] != alike.transform("first")).any():
                earlier = table.cells.index[alike.ngroup().eq(alike.ngroup()[differs.argmax()]).argmax()]
                table.refuse(differs, f"line {earlier} shows the same pictures in the same order, with another answer.")
        for name in conditions:
            _refuse_stray_level(table, keys[name], keys.duplicated([*self._options, *self._sample], keep=False))
        self._trials = keys.drop_duplicates().sort_values(list(keys), ignore_index=True)
        by_pictures = self._trials.groupby([*self._options, *self._sample])
        self._telling = [name for name in keys.columns[displays.shape[1] :] if by_pictures[name].nunique().max() > 1]
        options = self._trials[self._options].to_numpy()
        # Where nothing is right or wrong, the first picture stands in for the answer.
        right = self._trials["answer" if self.has_answers else OPTIONS[0]].to_numpy()
        trials = Trials(
            self.manifest.paradigm,
            self.manifest.instruction or INSTRUCTIONS[self.manifest.paradigm],
            options,
            (options == right[:, None]).argmax(axis=1),
            self._trials[conditions].assign(**{name: _as_spelt(self._trials[name], table) for name in conditions}),
            self._trials["sample"].to_numpy() if self._sample else None,
        )
        self.design = Design(trials, self.has_answers)
        files = np.column_stack(
            [self.pictures.file_numbers(table, table.cells[name]) for name in (*self._options, *self._sample)]
        )
        answers = self._positions.read(table, "answer") if self.has_answers else None
        self.written = WrittenTrials.of(files, answers, trials[self._trial_of(keys)], self.pictures.row_of_file)

    def _keys(self, table: Table, columns: Sequence[str]) -> pd.DataFrame:
        """Return each row's pictures with its options sorted, and those columns. The answer is given as a picture."""
        displays, count = self._pictures_of(table), len(self._options)
        pictures = np.column_stack([np.sort(displays[:, :count]), displays[:, count:]])
        keys = pd.DataFrame(pictures, columns=[*self._options, *self._sample])
        for name in columns:
            if name == "answer":
                table.refuse(table.is_blank(name), "answer is empty. Give it on every row, or on none.")
                keys[name] = displays[np.arange(len(table)), self._positions.read(table, name)]
            else:
                keys[name] = np.array(table.levels(name), dtype=object)
        return keys

    def _trial_of(self, keys: pd.DataFrame) -> Indices:
        """Return the trial that each row of keys names, or -1."""
        trial: Indices = pd.MultiIndex.from_frame(self._trials[list(keys)]).get_indexer(pd.MultiIndex.from_frame(keys))
        return trial

    def _pictures_of(self, table: Table) -> Indices:
        return np.column_stack([self.pictures.rows(table, name) for name in (*self._options, *self._sample)])

    # People

    def human_tables(self) -> list[TableKind]:
        shown, answers, codes = [*self._options, *self._sample], ["choice", "correct"], self.manifest.codes
        optional = [*answers, "trials", *["answer"] * (self.has_answers and "answer" not in self._telling)]
        return [TableKind(TRIALS, [*shown, *self._telling], optional, self._answers, answers, shown, codes)]

    def _humans_in(self, table: Table, declared: Declarations) -> tuple[HumanData, list[str]]:
        """Read `trials` only beside a `correct` that holds counts. Elsewhere it may just number the rows."""
        if "trials" in table and not _holds_counts(table, self.manifest.codes):
            unread = table.unread.assign(trials=table.cells["trials"])
            table = replace(table, cells=table.cells.drop(columns="trials"), unread=unread)
        return super()._humans_in(table, declared)

    def _answers(self, table: Table) -> pd.DataFrame:
        """Return each row's trial and choice, and whether that was right, as a table of responses has them."""
        given = list(dict.fromkeys([*["answer"] * ("answer" in table), *self._telling]))
        trials, trial = self.design.trials, self._trial_of(self._keys(table, given))
        beside = "".join(f" and this {name}" for name in given)
        table.refuse(trial < 0, f"{self.name} has no trial with these pictures{beside}.")
        if "choice" not in table and not (self.has_answers and "correct" in table):
            raise BenchError(f"{table.path} needs a column choice, or else both answer and correct.")
        if "trials" in table:
            if "choice" in table:
                raise BenchError(
                    f"{table.path} has counts in trials and correct, and a single choice beside them. "
                    f"To read the counts, add {table.advice.ignore('choice')}."
                )
            count, correct = read_counts(table)
            counted = pd.DataFrame({"trial": trial, "choice": 0, "correct": correct})
            return counted.join(trials.conditions, on="trial").assign(trials=count)
        written = self._positions.read(table, "choice") if "choice" in table else np.full(len(table), -1)
        chosen = self.design.position_of(self._pictures_of(table)[np.arange(len(table)), written], trial)
        correct = table.flags("correct", blank=True) if "correct" in table else np.full(len(table), np.nan)
        if self.has_answers:
            right = chosen == trials.answers[trial]
            table.refuse((written >= 0) & (correct == ~right), "correct does not agree with the choice and the answer.")
            correct = np.where(written >= 0, right, correct)
        answered = pd.DataFrame({"trial": trial, "choice": np.where(written >= 0, chosen + 1, 0), "correct": correct})
        return answered.join(trials.conditions, on="trial")

    def _take(self, humans: HumanData | None) -> None:
        if humans:
            rows = humans.trials if self.has_answers else humans.trials.assign(correct=np.nan)
            if OPTIONS[0] in rows:  # Participants in the browser chose among the positions that they were dealt.
                pictures = rows[self._options].to_numpy()[np.arange(len(rows)), rows["choice"] - 1]
                chosen = self.design.position_of(pictures, rows["trial"].to_numpy())
                rows = rows.drop(columns=[*self._options, "answer"]).assign(choice=chosen + 1)
            humans = replace(humans, trials=rows, stimuli=humans.stimuli or self.pictures.digest)
        super()._take(humans)
        has_choices = humans is not None and bool((humans.trials["choice"] > 0).any())
        self.measures = measures.describe(self.design, has_people=humans is not None, has_choices=has_choices)
        self.headline = next(iter(self.measures))
        self.curves = tuple(self.measures)
        if humans and self.design.headline_is_over_conditions:
            self.resampled = "the conditions"

    def match(self, responses: Responses, group: Group, settings: Settings) -> Score:
        meaning = f"The headline, {self.headline}, measured against each group"
        return replace(measures.match(self.design, responses, group, settings), meaning=meaning)

    def ceiling(self, group: Group) -> Measure | None:
        return measures.ceiling_of(self.design, group)

    def people_accuracy(self, table: pd.DataFrame, settings: Settings) -> Mapping[str, Floats]:
        groups = settings.groups if self.has_answers else []
        return {group.name: measures.people_accuracy(self.design, table, group) for group in groups}

    def trial_columns(self, responses: Responses, stimuli: Stimuli) -> pd.DataFrame:
        files = stimuli.table["file"].to_numpy()[responses.to_frame()[[*self._options, *self._sample]].to_numpy()]
        columns = pd.DataFrame(files, columns=[*self._options, *self._sample])
        return columns if self.has_answers else columns.assign(answer=np.nan, correct=np.nan)

    # The task

    def deal(self, stimuli: Stimuli, settings: Settings) -> Trials:
        # A folder that is renamed keeps its positions, and so its paid replies.
        return self.design.dealt(replace(settings, task="").rng("positions"))

    def example(self) -> Image.Image:
        trials, stimuli = self.deal(self.pictures.pool, self.settings()), self.pictures.pool
        answer = trials.answers[0] if self.has_answers else None
        options = display([stimuli.image(place) for place in trials.options[0]], answer=answer)
        return options if trials.samples is None else after_sample(stimuli.image(trials.samples[0]), options)

    def measure(self, responses: Responses, settings: Settings) -> Score:
        score = measures.of_answers(self.design, responses, settings) if self.has_answers else Score({})
        if settings.reference is None:
            nothing = Measure.undefined("the table has neither answers nor people's choices")
            return score if self.has_answers else Score({"human_match": nothing})
        matched = self.match(responses, settings.reference, settings)
        return replace(matched, measures={**score.measures, **matched.measures}, breakdowns=score.breakdowns)

    # Results of version 1

    def restated_protocol(self, result: Result) -> Protocol:
        """Return today's protocol, which is marked unless positions and a short form made no difference."""
        protocol = super().restated_protocol(result)
        if (protocol.budget or np.inf) >= len(self.written.trials):
            protocol = protocol.model_copy(update={"budget": None})
        is_alike = result.setup.decision == "cosine" and protocol.budget is None
        return protocol if is_alike else protocol.model_copy(update={"options": AS_WRITTEN})

    def restated_responses(self, result: Result, responses: pd.DataFrame) -> pd.DataFrame:
        ids = responses["trial"].to_numpy()
        if ids.max() >= len(self.written.trials) or result.provenance.trials != self.written.digest(ids):
            raise OtherTrials
        restated = self.written.restate(responses)
        if self.restated_protocol(result).options:
            return restated
        return rearranged(restated, self.deal(self.pictures.pool, self.settings(result.protocol.seed)))


def _holds_counts(table: Table, codes: Sequence[str]) -> bool:
    if "correct" not in table:
        return False
    table = table.without("correct", codes)
    return not all(map(is_flag, table.cells["correct"][~table.is_blank("correct")].unique()))


def _refuse_stray_level(table: Table, levels: pd.Series, is_repeated: pd.Series) -> None:
    """Refuse what looks like a slip in one cell, which would otherwise weigh as much as a whole condition."""
    rows = levels.value_counts()
    if rows.median() >= _USUAL_ROWS and (is_stray := is_repeated & (levels.map(rows) == 1)).any():
        table.refuse(
            is_stray,
            f"{levels.name} is '{levels[is_stray.argmax()]}' on this row alone, and other rows show the same pictures "
            "under another level. Mend the cell, or leave the row out.",
        )


def _as_spelt(levels: pd.Series, table: Table) -> pd.Series:
    """Return a condition's levels in the shortest spelling that the table has of each."""
    spellings = set(zip(table.levels(levels.name), table.text(levels.name), strict=True))
    return levels.map(dict(sorted(spellings, key=lambda pair: (len(pair[1]), pair[1]), reverse=True)))
