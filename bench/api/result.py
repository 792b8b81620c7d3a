"""A result: one model on one task, with all that is needed to explain it."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bench.api.files import digest
from bench.api.measures import Measure, MeasureInfo

FORMAT = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ModelInfo(_Record):
    """Which model it was."""

    weights: str
    """A hash of the weights."""
    series: str | None = None
    epoch: int | None = None
    baseline: bool = False
    trained_on: tuple[str, ...] = ()
    note: str = ""
    details: dict[str, str] = Field(default_factory=dict)


class Setup(_Record):
    """How the model saw the stimuli and chose."""

    layer: str | None = None
    """None is the vector before the classifier."""
    size: int
    default_size: bool = True
    resize: str = "pad to a square, bicubic, no crop"
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    precision: str = "float32"
    decision: str = "cosine"
    decision_weights: str | None = None


class Protocol(_Record):
    """What must be equal for two results to be ranked together."""

    task_version: str
    stimuli: str
    """A hash of the stimuli's pixels and their table."""
    own_stimuli: bool = False
    human: str | None = None
    """A hash of the `--human` table; None for the figures that ship with the task."""
    seed: int = 0
    quick: bool = False
    options: dict[str, str] = Field(default_factory=dict)
    """The task's options that are not at their defaults."""

    @property
    def is_default(self) -> bool:
        return not (self.own_stimuli or self.human or self.seed or self.quick or self.options)


class TaskInfo(_Record):
    """The task's own description, so that a result can be read without its plugin."""

    title: str
    summary: str
    caveat: str
    headline: str
    measures: dict[str, MeasureInfo]


class Provenance(_Record):
    """Where the numbers came from."""

    inputs: str | None
    """A hash of the features' and the task's code and content; a stored result is reused only while it holds."""
    engine: str
    libraries: dict[str, str]


class Result(_Record):
    """The content of a result file."""

    format: Literal[1] = 1
    model: str
    task: str
    measures: dict[str, Measure]
    subject: ModelInfo
    setup: Setup
    protocol: Protocol
    about: TaskInfo
    provenance: Provenance
    breakdowns: dict[str, dict[str, Measure]] = Field(default_factory=dict)
    details: dict[str, Any] = Field(default_factory=dict)
    units: int | None = None
    replicates: list[float | None] = Field(default_factory=list)

    @model_validator(mode="after")
    def _explains_its_measures(self) -> Self:
        if self.about.headline not in self.measures:
            raise ValueError(f"the headline '{self.about.headline}' is not among the measures")
        if unknown := self.measures.keys() - self.about.measures.keys():
            raise ValueError(f"the task does not describe the measures {sorted(unknown)}")
        return self

    @property
    def headline(self) -> Measure:
        return self.measures[self.about.headline]

    @property
    def key(self) -> str:
        return result_key(self.model, self.task, self.subject.weights, self.setup, self.protocol)


def result_key(model: str, task: str, weights: str, setup: Setup, protocol: Protocol) -> str:
    """Results with different keys never overwrite each other."""
    return digest(model, task, weights, setup.model_dump(), protocol.model_dump())
