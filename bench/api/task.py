"""A task plugin provides the classes in this module."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.api.errors import BenchError
from bench.api.measures import Measure, MeasureInfo, Range

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike
    from PIL import Image

    from bench.api.arrays import Floats
    from bench.api.people import Group, HumanData
    from bench.api.result import People, Result, Without
    from bench.api.stimuli import Stimuli
    from bench.api.subject import Subject
    from bench.api.tables.kind import TableKind


@dataclass(frozen=True)
class Settings:
    """The settings say how a task was asked to run."""

    task: str
    seed: int = 0
    quick: bool = False
    """Use a fixed, small subset of the stimuli. A measure whose interval would then mislead is left undefined."""
    options: Mapping[str, str] = field(default_factory=dict)
    """Each of the task's `options` has a value here."""
    humans: HumanData | None = None
    """These are the people of `--human`, or else those that ship with the task."""
    reference: Group | None = None
    """The headline is measured against this group, which is a lab's or else the shipped one."""
    budget: int | None = None
    """A choice task asks no more trials than this, apart from catch trials. None stands for all of them."""
    instructed: bool = False
    """The subject learns the task from its instruction, and so gets catch trials too."""

    @property
    def human(self) -> pd.DataFrame | None:
        """Return the table in `humans`, such as the one that the task's own `read_human` made."""
        return None if self.humans is None else self.humans.table

    @property
    def groups(self) -> list[Group]:
        """Return the reference group, and then the other groups of `humans`."""
        others = self.humans.groups.values() if self.humans else ()
        return list(dict.fromkeys([*([self.reference] if self.reference else []), *others]))

    def table(self, name: str) -> pd.DataFrame | None:
        """Return the lab's summary of that name, if that is what `--human` holds."""
        return None if self.humans is None else self.humans.tables.get(name)

    def rng(self, *purpose: str | int) -> np.random.Generator:
        """Return a random stream that depends only on the task, the seed and `purpose`, and not on the model."""
        return np.random.default_rng([self.seed, *(zlib.crc32(str(part).encode()) for part in (self.task, *purpose))])


@dataclass(frozen=True)
class Score:
    """A score holds what a task found for one subject."""

    measures: Mapping[str, Measure]
    responses: pd.DataFrame | None = None
    """This tidy table is small enough to commit, and enough for a re-analysis. A choice task leaves it out."""
    replicates: ArrayLike = ()
    """These are the headline's values in each resample, from `settings.rng`. Pairing them shows which models tie."""
    units: int | None = None
    """Give the number of things that were resampled here, if they are so few that the bootstrap is too narrow."""
    breakdowns: Mapping[str, Mapping[str, Measure]] = field(default_factory=dict)
    """A breakdown has a measure for each part, as in `{"accuracy_by_class": {"Topology": ...}}`."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """These are plain JSON values that the task's figures need."""
    trials: Callable[[], pd.DataFrame] | None = None
    """Where `responses` holds only counts, this returns every single trial, for `--trials` to write."""
    similarities: Floats | None = None
    """These few similarities between embeddings are stored for `rescore`."""
    trials_digest: str | None = None
    """This is a hash of a choice task's trials."""
    short_form: str = ""
    """Where `responses` is pooled, this has the credit on each trial of the default short form."""
    short_form_choices: str = ""
    """This has the position that was chosen on each of those trials."""
    resampled: str = ""
    """This replaces the task's `resampled`, where a lab's people change what the interval takes as a sample."""
    meaning: str = ""
    """In a match with one group, this explains the first measure."""
    without: Without | None = None
    """In a match with one group, this names a measure that repeats the first without some conditions."""
    people: People | None = None
    """This is the match with each group. The engine fills it in, and the fields on trials too."""


@dataclass(frozen=True, kw_only=True)
class StoredResult:
    """This is what `bench rescore` and `bench verify` have of an earlier run."""

    result: Result
    responses: pd.DataFrame
    similarities: Floats | None = None

    def as_score(self) -> Score:
        """Return the result as it was measured."""
        result = self.result
        return Score(
            result.measures,
            self.responses,
            replicates=np.array(result.replicates, dtype=np.float64),
            units=result.units,
            breakdowns=result.breakdowns,
            details=result.details,
            similarities=self.similarities,
        )


@dataclass(frozen=True)
class AgeCurve:
    """An age curve gives people's value on a measure by age, to set beside a model's curve over epochs."""

    label: str
    measure: str
    """This is a measure's name, or a breakdown's together with `part`."""
    ages: Sequence[float]
    values: Sequence[float]
    part: str = ""


class Task(ABC):
    """A task is a pool of images, and measures of their embeddings.

    It needs a `name`, `measures`, a `headline` that is one of them, and the methods `stimuli` and `score`.
    A task in which the subject chooses among images is a `ChoiceTask`.
    """

    name: str
    """This is what users give to `--task`."""
    version: str = "1"
    """Raise it whenever a change moves a number: only results of one version are ranked together."""
    title: str = ""
    summary: str = ""
    """The summary says in plain words what the subject does and what people do."""
    gist: str = ""
    """The gist is the task in one short question, for the top of the board."""
    headline: str
    """The headline is the measure on which 1 is human-like and 0 is unrelated or chance."""
    measures: Mapping[str, MeasureInfo]
    """Every measure that the task gives is described here, under its name."""
    ranges: Mapping[str, Range] = {}
    """A measure that is bounded has its two ends here, so that the interval of a mean over runs stays within them."""
    reference: str | None = None
    """This names the published people against whom the headline is measured, such as "adults"."""
    beyond_people: tuple[str, ...] = ()
    """No human data bear on these measures, so `bench rescore` keeps them where it cannot measure them again."""
    resampled: str = "the stimuli"
    """This says what the headline's interval takes as a sample, to complete "covers the sampling of"."""
    caveat: str = ""
    """The caveat is what a reader of the board must know about the human figures or the headline."""
    terms: Mapping[str, str] = {}
    """These are the groups and other words on the board that a stranger would not know, with their meanings."""
    breakdowns: Mapping[str, str] = {}
    """Each breakdown that a model's view on the board should show has a title here."""
    sources: tuple[str, ...] = ()
    """A user of the task should cite these studies."""
    paradigm: str | None = None
    """This is `odd_one_out`, `match_to_sample` or `which_has_more`, if the subject chooses among images."""
    options: Mapping[str, tuple[str, ...]] = {}
    """`--option KEY=VALUE` accepts these values. The first is the default."""
    curves: tuple[str, ...] = ()
    """`bench trajectory` follows these measures and breakdowns, beside the headline."""
    sheet_by: str | None = None
    """`bench stimuli` makes a contact sheet for each value in this column of the stimuli's table."""
    dot_products_suffice: bool = False
    """Set this if rotating the features changes no measure, as with cosines and distances. `--pool none` can then
    hand the task short vectors with the same dot products, where the whole maps would not fit in memory."""
    self_contained: bool = False
    """Set this if the stimuli and the measures depend only on the settings, on the files of the task's own package,
    and on the libraries that MathSense Bench installs. Only then are the pool cached and a stored result reused.
    A subclass must say so again."""

    @abstractmethod
    def stimuli(self, settings: Settings) -> Stimuli:
        """Draw the pool, or read it from files."""

    def score(self, subject: Subject, stimuli: Stimuli, settings: Settings) -> Score:
        """Return every measure of the subject's embeddings. A choice task leaves this to the engine."""
        raise BenchError(f"The task {self.name} needs a method `score`, or must be a bench.ChoiceTask.")

    def recompute(self, stored: StoredResult, settings: Settings) -> Score:
        """Return whatever follows from what is stored. Never copy a measure from the result, but leave it out.

        `bench verify` compares this with the result, and names what is left out as taken on trust.
        """
        return Score({})

    def rescore(self, stored: StoredResult, settings: Settings) -> Score:
        """Return what `bench rescore` makes of a stored result. The engine adds the stored measures that still hold.

        Override this if you can bring a result of an earlier version up to date.
        """
        if (version := stored.result.protocol.task_version) != str(self.version):
            raise BenchError(f"It is of version {version} of the task. Run the model again.")
        return self.recompute(stored, settings)

    def humans(self) -> HumanData | None:
        """Return the trials of the people that ship with the task.

        `--human` replaces them, but the headline stays against them if the lab's table has no reference group.
        """
        return None

    def human_tables(self) -> Sequence[TableKind]:
        """Return the kinds of table that `--human` may be, as `bench.TableKind`. The first that fits is read."""
        return ()

    def example(self) -> Image.Image | None:
        """Return a picture of one trial, for the board."""
        return None

    def figures(self, results: Sequence[Result]) -> Mapping[str, Figure]:
        """Return figures by caption, for one model or for up to six."""
        return {}

    def people_by_part(self, result: Result) -> Mapping[str, Mapping[str, Mapping[str, float]]]:
        """Return people's values to stand beside a model's: by breakdown, then by group, then by part."""
        return {}

    def trajectory_figures(self, results: Sequence[Result]) -> Mapping[str, Figure]:
        """Return figures by caption, beyond the curves, for a few chosen epochs of one series."""
        return {}

    def age_curves(self, human: pd.DataFrame | None) -> Sequence[AgeCurve]:
        """Return people's curves over age: from the table of `--human`, or those that ship with the task."""
        return ()

    def settings(
        self,
        seed: int = 0,
        quick: bool = False,
        humans: HumanData | None = None,
        *,
        budget: int | None = None,
        **options: str,
    ) -> Settings:
        """Return settings for this task, with its default options and its own people filled in."""
        chosen = {key: values[0] for key, values in self.options.items()} | options
        shipped, reference = self.humans(), None
        for people in filter(None, (humans, shipped)):  # The shipped group stands in if a lab has no reference.
            reference = reference or people.groups.get(people.reference or "")
        return Settings(self.name, seed, quick, chosen, humans or shipped, reference, budget)
