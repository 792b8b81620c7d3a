"""What a task plugin provides."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.api.errors import BenchError, UsageError
from bench.api.measures import Measure, MeasureInfo

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike
    from PIL import Image

    from bench.api.arrays import Floats
    from bench.api.responses import Responses
    from bench.api.result import Result
    from bench.api.stimuli import Stimuli
    from bench.api.subject import Subject


@dataclass(frozen=True)
class Settings:
    """How a task was asked to run."""

    task: str
    seed: int = 0
    quick: bool = False
    """Use a fixed, small subset of the stimuli. A measure whose interval would then mislead is left undefined."""
    options: Mapping[str, str] = field(default_factory=dict)
    """A value for each of the task's `options`."""
    human: pd.DataFrame | None = None
    """What `read_human` made of `--human`."""
    budget: int | None = None
    """For a choice task: the most trials to ask."""
    instructed: bool = False
    """The subject learns the task from its instruction, and so gets easy control trials too."""
    human_responses: Responses | None = None
    """If `human` comes from the browser experiment: its participants' single responses to the task's own trials."""
    same_stimuli: bool = False
    """Whether those participants saw this very pool."""

    def rng(self, *purpose: str | int) -> np.random.Generator:
        """A random stream that depends only on the task, the seed and `purpose`, and so is the same for all models."""
        return np.random.default_rng([self.seed, *(zlib.crc32(str(part).encode()) for part in (self.task, *purpose))])


@dataclass(frozen=True)
class Score:
    """What a task found for one subject."""

    measures: Mapping[str, Measure]
    responses: pd.DataFrame | None = None
    """A tidy table, small enough to commit, and enough for a re-analysis. A choice task leaves this to the core."""
    replicates: ArrayLike = ()
    """The headline in each bootstrap resample, from `settings.rng`. The board finds ties by pairing them."""
    units: int | None = None
    """How many things were resampled, if they are so few that the bootstrap is too narrow."""
    breakdowns: Mapping[str, Mapping[str, Measure]] = field(default_factory=dict)
    """Measures by part: `{"accuracy_by_class": {"Topology": ...}}`."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON values that the task's figures need."""
    trials: Callable[[], pd.DataFrame] | None = None
    """Every single trial, where `responses` holds only counts. Written by `--trials`."""
    similarities: Floats | None = None
    """A few similarities between embeddings, which are stored for `rescore`."""
    dealt: str | None = None
    """A hash of a choice task's trials."""
    short_form: str = ""
    """Where `responses` is pooled: the credit on each trial of the default short form, which people may meet."""
    short_form_choices: str = ""
    """The position that was chosen on each of those trials."""


@dataclass(frozen=True, kw_only=True)
class StoredResult:
    """What `bench rescore` has of an earlier run."""

    result: Result
    responses: pd.DataFrame
    similarities: Floats | None = None
    same_human: bool = True
    """Whether the result was measured against the people that are asked for now."""
    same_version: bool = True
    same_trials: bool = True
    """False if the task now deals other trials: for another table, or in a newer version."""
    stimuli: Callable[[], Stimuli] | None = None
    """Draws the pool, unless it was a lab's own."""

    def as_score(self) -> Score:
        """The result as it was measured."""
        found = self.result
        return Score(
            found.measures,
            self.responses,
            replicates=np.array(found.replicates, dtype=np.float64),
            units=found.units,
            breakdowns=found.breakdowns,
            details=found.details,
            similarities=self.similarities,
        )


@dataclass(frozen=True)
class AgeCurve:
    """People's value on a measure by age, to set beside a model's curve over epochs."""

    label: str
    measure: str
    """A measure's name, or a breakdown's together with `part`."""
    ages: Sequence[float]
    values: Sequence[float]
    part: str = ""


class Task(ABC):
    """A pool of images, and measures of their embeddings. Only `stimuli` and `score` are required.

    A task in which the subject chooses among images is a `ChoiceTask`.
    """

    name: str
    version: str = "1"
    """Raise it whenever a change moves a number: only results of one version are ranked together."""
    title: str = ""
    summary: str = ""
    """What the subject does and what people do, in plain words."""
    gist: str = ""
    """The task in one short question, for the top of the board."""
    headline: str
    """The measure on which 1 is human-like and 0 is unrelated or chance."""
    measures: Mapping[str, MeasureInfo]
    caveat: str = ""
    """What a reader of the board must know about the human figures or the headline."""
    terms: Mapping[str, str] = {}
    """The groups and other words on the board that a stranger would not know, with their meanings."""
    breakdowns: Mapping[str, str] = {}
    """A title for each breakdown that a model's view on the board should show."""
    sources: tuple[str, ...] = ()
    """The studies that a user of the task should cite."""
    paradigm: str | None = None
    """`odd_one_out` or `match_to_sample`, if a model's own decision applies."""
    options: Mapping[str, tuple[str, ...]] = {}
    """The values that `--option KEY=VALUE` accepts. The first is the default."""
    curves: tuple[str, ...] = ()
    """Measures and breakdowns that `bench trajectory` follows, beside the headline."""
    sheet_by: str | None = None
    """A column of the stimuli's table: `bench stimuli` makes a contact sheet for each of its values."""
    dot_products_suffice: bool = False
    """Its measures would not change if the features were rotated, as cosines and distances do not. `--pool none`
    can then hand it short vectors with the same dot products, where the whole maps would not fit in memory."""
    self_contained: bool = False
    """Set this if the stimuli and the measures depend only on the settings, on the files of the task's own package,
    and on the libraries that MathSense Bench installs. Only then are the pool cached and a stored result reused.
    A subclass must say so again."""

    @abstractmethod
    def stimuli(self, settings: Settings) -> Stimuli:
        """Draw the pool, or read it from files."""

    @abstractmethod
    def score(self, subject: Subject, stimuli: Stimuli, settings: Settings) -> Score:
        """Run the trials and compute every measure."""

    def rescore(self, stored: StoredResult, settings: Settings) -> Score:
        """Measure again without the model (`bench rescore`), as a fresh run would."""
        raise BenchError(f"The task {self.name} measures embeddings, which are not stored. Run the model again.")

    def recompute(self, stored: StoredResult, settings: Settings) -> Score:
        """Return whatever follows from what is stored, for `bench verify` to compare with the result.

        A measure must never be copied from the result. What is left out is named as taken on trust.
        """
        return Score({})

    def read_stimuli(self, folder: Path, settings: Settings) -> Stimuli:
        """The pool in a lab's own folder (`--stimuli`)."""
        raise UsageError(f"The task {self.name} does not take --stimuli.")

    def read_human(self, path: Path) -> pd.DataFrame:
        """A lab's own human data (`--human`), checked and in one canonical form. A `group` column names its people."""
        raise UsageError(f"The task {self.name} does not take --human.")

    def example(self) -> Image.Image | None:
        """A picture of one trial, for the board."""
        return None

    def figures(self, results: Sequence[Result]) -> Mapping[str, Figure]:
        """Figures by caption, for one model or for up to six."""
        return {}

    def people_by_part(self, result: Result) -> Mapping[str, Mapping[str, Mapping[str, float]]]:
        """People's values, to stand beside a model's: by breakdown, then by group, then by part."""
        return {}

    def trajectory_figures(self, results: Sequence[Result]) -> Mapping[str, Figure]:
        """Figures by caption, beyond the curves, for a few chosen epochs of one series."""
        return {}

    def age_curves(self, human: pd.DataFrame | None) -> Sequence[AgeCurve]:
        """People's curves over age: from `--human`, or those that ship with the task."""
        return ()

    def describe_measures(self, score: Score) -> dict[str, MeasureInfo]:
        """What each measure of a score means."""
        return dict(self.measures)

    def settings(
        self,
        seed: int = 0,
        quick: bool = False,
        human: pd.DataFrame | None = None,
        *,
        budget: int | None = None,
        **options: str,
    ) -> Settings:
        """Settings for this task, with its default options filled in."""
        defaults = {key: values[0] for key, values in self.options.items()}
        return Settings(self.name, seed=seed, quick=quick, options=defaults | options, human=human, budget=budget)
