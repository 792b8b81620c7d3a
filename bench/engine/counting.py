"""Not every trial of a task counts, and not every task has right answers."""

import numpy as np
import pandas as pd

from bench.api.abilities import HasTrainingTrials
from bench.api.arrays import Flags
from bench.api.task import Task
from bench.folder.choices import Choices
from bench.tasks.choice import ChoiceTask


def counted(task: Task, table: pd.DataFrame) -> Flags:
    """Return which rows of a table of responses count in the measures."""
    return task.scored(table) if isinstance(task, HasTrainingTrials) else np.ones(len(table), dtype=bool)


def has_answers(task: ChoiceTask) -> bool:
    """Return False for a folder in which no choice is right or wrong, and whose trials' answers only stand in."""
    return not isinstance(task, Choices) or task.has_answers
