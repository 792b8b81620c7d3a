"""A choice task deals trials and measures responses, and so can be put to any subject."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from PIL import Image

from bench.api.arrays import Floats
from bench.api.measures import Measure
from bench.api.people import Group
from bench.api.responses import Responses
from bench.api.stimuli import Stimuli
from bench.api.subject import Subject
from bench.api.tables.kind import TableKind
from bench.api.task import AgeCurve, Score, Settings, StoredResult, Task
from bench.api.trials import Trials
from bench.humans.kinds import trials_of
from bench.humans.matching import accuracy_by_age, accuracy_on, ceiling, over_conditions
from bench.kit.catch_trials import easy_trials
from bench.kit.display import after_sample, display

LEVEL_TIMES_PATTERN = (
    "The correlation with each group's error rates, scaled down as the model's accuracy falls from that group's to "
    "chance"
)


class ChoiceTask(Task):
    """In a choice task, the subject picks one of several images. The engine asks the trials and collects the answers.

    It needs a `name`, a `paradigm`, `measures`, a `headline`, and the methods `stimuli`, `deal` and `measure`.
    """

    conditions: Mapping[str, Sequence[str | float]] = {}
    """Short forms are balanced over these levels of each condition, and errors are compared on them."""
    pool_by: tuple[str, ...] = ()
    """A task with too many trials to store names the columns within which `measure` needs only counts."""
    default_budget: int = 600
    """A chat model takes this many trials without `--budget`, which should be enough for the headline."""
    trials_a_person: int = 100
    """A participant answers about this many trials in ten minutes."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "score" in vars(cls):
            raise TypeError(f"The engine scores a ChoiceTask, so {cls.__name__} must put its `score` into `measure`.")

    @abstractmethod
    def deal(self, stimuli: Stimuli, settings: Settings) -> Trials:
        """Return all the trials. Every subject gets the same, so draw from `settings.rng` alone."""

    @abstractmethod
    def measure(self, responses: Responses, settings: Settings) -> Score:
        """Return every measure that can be had from choices. Under `--budget`, some conditions may be missing."""

    def measure_embeddings(self, score: Score, subject: Subject, stimuli: Stimuli, *, settings: Settings) -> Score:
        """Return `score` with the measures added that only a subject with embeddings has."""
        return score

    # People

    def match(self, responses: Responses, group: Group, settings: Settings) -> Score:
        """Return how well the responses match one group. The engine calls this for every group.

        Tables and figures show the first measure, and the replicates are that measure's. By default the measures are
        `human_match` and `condition_r`, over the conditions.
        """
        by = [name for name in self.conditions if name in group.trials]
        score = over_conditions(responses.table, group.trials, by, chance=responses.chance, settings=settings)
        return replace(score, meaning=LEVEL_TIMES_PATTERN)

    def ceiling(self, group: Group) -> Measure | None:
        """Return an estimate of the highest correlation that the noise in a group's data allows."""
        return ceiling(group.trials, [name for name in self.conditions if name in group.trials])

    def people_accuracy(self, table: pd.DataFrame, settings: Settings) -> Mapping[str, Floats]:
        """Return how often each group is right on each row of a table of responses, or NaN where that is unknown.

        `bench trials` shows every group, and `plot --mistakes` the first, which is the reference.
        """
        known = {group.name: accuracy_on(table, group, list(self.conditions)) for group in settings.groups}
        return {name: accuracy for name, accuracy in known.items() if not np.isnan(accuracy).all()}

    def human_tables(self) -> Sequence[TableKind]:
        return [trials_of(self.conditions)]

    def age_curves(self, human: pd.DataFrame | None) -> Sequence[AgeCurve]:
        return accuracy_by_age(human) if human is not None and "accuracy" in self.measures else ()

    # Trials

    def balanced_over(self) -> Sequence[str]:
        """Return the conditions over which a short form is balanced, the foremost first."""
        return list(self.conditions)

    def easy_trials(
        self, like: Trials, stimuli: Stimuli, count: int, *, rng: np.random.Generator
    ) -> tuple[Trials, Stimuli]:
        """Return practice and catch trials. Override this if coloured shapes or dots do not suit the instruction."""
        return easy_trials(like, stimuli.image(like.options[0, 0]), count, rng=rng)

    def example(self) -> Image.Image:
        settings = self.settings(quick=True)
        trials = self.deal(stimuli := self.stimuli(settings), settings)
        options = display([stimuli.image(place) for place in trials.options[0]], answer=trials.answers[0])
        return options if trials.samples is None else after_sample(stimuli.image(trials.samples[0]), options)

    # Stored results

    def recompute(self, stored: StoredResult, settings: Settings) -> Score:
        return self.measure(Responses.from_frame(stored.responses), settings)

    def rescore(self, stored: StoredResult, settings: Settings) -> Score:
        """Measure the responses again, whatever their version. The engine has checked that the trials are the same."""
        return self.recompute(stored, settings)
