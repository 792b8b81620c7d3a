"""A result holds one model's measures on one task, with all that is needed to explain them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bench.api.files import digest
from bench.api.measures import ANY, RANGES, Measure, MeasureInfo, Range
from bench.api.model import Model

FORMAT = 3
# A field that is added later counts toward a key only where it is not at its default, so no stored result is renamed.
_FIRST_SETUP = {"layer", "size", "default_size", "resize", "mean", "std", "precision", "decision", "decision_weights"}
_FIRST_PROTOCOL = {"task_version", "stimuli", "own_stimuli", "human", "seed", "quick", "options"}


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class SubjectInfo(_Record):
    """This says who took the test."""

    weights: str
    """This is a hash of a network's weights, or of whatever else identifies a function or a chat model."""
    series: str | None = None
    """A checkpoint's series is its name without the epoch."""
    epoch: int | None = None
    baseline: bool = False
    trained_on: tuple[str, ...] = ()
    """The model was trained on these tasks' kind of stimuli, and is listed apart."""
    note: str = ""
    details: dict[str, str] = Field(default_factory=dict)
    """A plugin records facts here, such as the revision of a hub's weights."""
    run: str | None = None
    """This tells a checkpoint's training run from others of the same name."""
    validation_accuracy: float | None = None
    probes: tuple[float, ...] = ()
    """These few numbers from the features of three fixed images show whether two results are of one network."""
    spec: str | None = None
    """If the user renamed the model, this is its own name."""
    parameters: int | None = None
    """The network has this many weights, with any classifier and without a text tower.

    A checkpoint is counted with its architecture's usual classifier, however many classes it was trained on.
    """
    depth: float | None = None
    """An inner layer's depth is the share of the network's convolutions and linear layers that have run by then."""
    recipe: str | None = None
    """The user gave this name to all runs that differ from this one only in their seed."""
    other_recipes: tuple[str, ...] = ()
    """The same weights were later scored as a run of these recipes too, as a shared untrained net may be."""
    architecture: str | None = None
    """This is a hash of a network's layers, whatever their weights."""

    @property
    def recipes(self) -> tuple[str, ...]:
        return (self.recipe, *self.other_recipes) if self.recipe else ()

    def in_recipes(self, recipes: Iterable[str]) -> Self:
        """Return the subject as a run of these recipes, each once."""
        names = list(dict.fromkeys(recipes))
        return self.model_copy(update={"recipe": names[0] if names else None, "other_recipes": tuple(names[1:])})

    @classmethod
    def of(
        cls,
        model: Model,
        *,
        weights: str,
        details: Mapping[str, str] | None = None,
        probes: Sequence[float] = (),
        depth: float | None = None,
        parameters: int | None = None,
        architecture: str | None = None,
    ) -> Self:
        """Return what a plugin says of its model, together with what loading it has revealed."""
        return cls(
            series=model.series,
            epoch=model.epoch,
            baseline=model.baseline,
            trained_on=model.trained_on,
            note=model.note,
            run=model.run,
            validation_accuracy=model.validation_accuracy,
            spec=model.spec,
            recipe=model.recipe,
            weights=weights,
            details=dict(details or {}),
            probes=tuple(probes),
            depth=depth,
            parameters=parameters,
            architecture=architecture,
        )


def same_probes(one: Sequence[float], other: Sequence[float]) -> bool:
    """Return whether two sets of probes differ by no more than rounding. Missing probes show no difference."""
    return all(abs(a - b) <= 1e-3 * max(one) for a, b in zip(one, other, strict=False))


class Setup(_Record):
    """The set-up says how the model saw the stimuli and how it chose."""

    layer: str | None = None
    """None stands for the vector before the classifier."""
    size: int | None
    """A subject that takes the pictures as they are has no size."""
    default_size: bool = True
    """This is False if `--size` gave another size than the model's own."""
    resize: str = "pad to a square, bicubic, no crop"
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    precision: str = "float32"
    decision: str = "cosine"
    """This names the rule by which the subject chose."""
    decision_weights: str | None = None
    """A decision that was learnt has a hash of its weights here."""
    network: str | None = None
    """A live module has a hash of its layers and output, since its name and weights may be another's too."""
    pool: str = "mean"
    """Of an inner layer we keep the `mean` over positions, the `cls` token, or with `none` all of it."""
    asking: dict[str, str] = Field(default_factory=dict)
    """A chat model's results record the instruction, its version, and the sampling settings."""
    distance: str = "cosine"
    """This says how two pictures' features are compared."""


@dataclass(frozen=True)
class Description:
    """A description holds what is known of a subject before it answers."""

    model: str
    subject: SubjectInfo
    setup: Setup
    content: str | None = None
    """This is a hash of all that its answers depend on, or None if some of that is out of sight."""
    is_live: bool = False
    """The model was passed to `bench.run` as an object, and not as a spec."""


class Protocol(_Record):
    """The protocol holds what must be equal for two results to be ranked together."""

    task_version: str
    stimuli: str
    """This is a hash of the stimuli's pixels and their table."""
    own_stimuli: bool = False
    """This is True under `--stimuli`."""
    human: str | None = None
    """This is a hash of the people that `--human`, `--reference` or `--keep` chose. None stands for the default."""
    seed: int = 0
    quick: bool = False
    options: dict[str, str] = Field(default_factory=dict)
    """These are the task's options that are not at their defaults."""
    budget: int | None = None
    """A short form has this many trials. None stands for all of them."""
    data: str | None = None
    """A task from a folder has a hash of its table here."""
    style: str | None = None
    """None stands for the pictures as the task draws them, which need not be those that people saw."""

    def but(self, *fields: str) -> str:
        """Return a key that is equal for protocols which differ in nothing but those fields."""
        return self.model_dump_json(exclude=set(fields))

    @property
    def has_default_pool(self) -> bool:
        return not (self.seed or self.quick or self.options or self.own_stimuli)

    @property
    def version_order(self) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", self.task_version)]


class TaskInfo(_Record):
    """A result carries its task's own description, so that it can be read without the plugin."""

    title: str
    summary: str
    caveat: str
    headline: str
    measures: dict[str, MeasureInfo]
    resampled: str = "the stimuli"
    ranges: dict[str, Range] = Field(default_factory=dict)

    def range_of(self, name: str) -> Range:
        """Return the range of a measure, or of a breakdown's parts."""
        return (RANGES | self.ranges).get(name.partition("_by_")[0], ANY)


class Provenance(_Record):
    """The provenance says where the numbers came from."""

    inputs: str | None
    """A stored result is reused only while this hash of the features' and the task's code and content holds."""
    engine: str
    """This says what computed the answers, such as `onnxruntime on cpu`, or `cached` for features from the cache."""
    libraries: dict[str, str]
    """These are the installed versions of Python, MathSense Bench and its main libraries."""
    trials: str | None = None
    """This is a hash of the trials that a choice task dealt."""
    rescored: bool = False
    """`bench rescore` made this result from stored responses, and kept any earlier measure that still held."""
    drawn: str | None = None
    """If this machine's stimuli only nearly equal those that `protocol` names, this is their own hash."""


class Attachment(_Record):
    """An attachment is a file beside the result file."""

    checksum: str
    text_columns: tuple[str, ...] = ()
    """These columns of a table hold text, however much like numbers it looks."""


class GroupRecord(_Record):
    """A record describes one group of people, and says how well a subject matches it."""

    participants: int | None = None
    trials: int | None = None
    accuracy: Measure = Measure(None, reason="it is not stored")
    ceiling: Measure | None = None
    """The group's noise allows no higher correlation than this."""
    measures: dict[str, Measure] = Field(default_factory=dict)
    """These are the measures that the task's `match` gave."""
    replicates: list[float | None] = Field(default_factory=list)
    """These are the values, in each resample, of the measure that `People.match` names."""
    error_consistency: Measure | None = None
    """This says how far the subject and each member err on the same trials, if it is known which they saw."""
    consistency_within: Measure | None = None
    """This is the error consistency between two of the group's members."""
    accuracy_by_condition: dict[str, Measure] = Field(default_factory=dict)


class Without(_Record):
    """A match may rest on a few conditions. This names the measure that leaves those out, and says which they are."""

    measure: str
    words: str
    """This completes "without", as in "the square and the rectangle"."""


class People(_Record):
    """These are the groups that a subject was set against."""

    match: str
    """Groups are compared by the measure of this name."""
    meaning: str
    groups: dict[str, GroupRecord]
    without: Without | None = None

    @property
    def matches(self) -> dict[str, Measure]:
        """Return the match with each group that has one."""
        return {name: group.measures[self.match] for name, group in self.groups.items() if self.match in group.measures}

    def breakdowns(self) -> dict[str, dict[str, Measure]]:
        """Return the records under the names that they have in the DataFrame and the CSV."""
        parts: dict[str, dict[str, Measure]] = {}
        for name, group in self.groups.items():
            single = {
                "people_accuracy": group.accuracy,
                "error_consistency": group.error_consistency,
                "people_consistency": group.consistency_within,
            }
            for kind, measure in (
                group.measures | {"ceiling": group.ceiling} | (single if group.error_consistency else {})
            ).items():
                if measure:
                    parts.setdefault(f"{kind}_by_group", {})[name] = measure
            for condition, measure in group.accuracy_by_condition.items():
                parts.setdefault("people_accuracy_by_condition", {})[f"{name}: {condition}"] = measure
        return parts


class Result(_Record):
    """A result file holds one of these."""

    format: Literal[1, 2, 3] = 3
    model: str
    task: str
    measures: dict[str, Measure]
    subject: SubjectInfo
    setup: Setup
    protocol: Protocol
    about: TaskInfo
    provenance: Provenance
    breakdowns: dict[str, dict[str, Measure]] = Field(default_factory=dict)
    """A breakdown gives a measure for each part, such as each shape or concept."""
    details: dict[str, Any] = Field(default_factory=dict)
    """A task keeps here whatever else its figures need."""
    units: int | None = None
    """If few things were resampled, this is their number, by which paired intervals are widened."""
    replicates: list[float | None] = Field(default_factory=list)
    """These are the headline's values in the bootstrap resamples, from which paired differences come."""
    groups: tuple[str, ...] = ()
    """These are the names of the groups in a `--human` table."""
    participants: int = 0
    """The table has this many participants in all, if it says so."""
    chosen_people: str = ""
    """If that table is the published one, this says what `--reference` and `--keep` chose of it."""
    reference: str | None = None
    """The headline is measured against these people, if it is against any."""
    people: People | None = None
    short_form: str = ""
    """Beside pooled responses, each trial of the default short form has a sign: 0 is wrong, 1 is right, and
    n (in base 36) is right in a tie of n."""
    short_form_choices: str = ""
    """Each of those trials has a sign for the position that was chosen, from 1 and in base 36. A tie is 0."""
    attachments: dict[str, Attachment] = Field(default_factory=dict)
    """These files lie beside the result, by their kind."""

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
        return result_key(self.model, self.task, weights=self.subject.weights, setup=self.setup, protocol=self.protocol)

    def __repr__(self) -> str:
        """Return a small table of the measures, since all fields together would fill many screens."""
        width, lines = max(map(len, self.measures)), [f"{self.model} on {self.task}"]
        for name, measure in self.measures.items():
            value = f"undefined: {measure.reason}" if measure.value is None else f"{measure.value:6.3f}"
            interval = "" if measure.low is None else f"  [{measure.low:.3f}, {measure.high:.3f}]"
            lines.append(f"  {name:{width}}  {value}{interval}")
        return "\n".join(lines)

    __str__ = __repr__


def storable(replicates: Any, digits: int = 6) -> list[float | None]:
    """Return replicates as a result holds them: rounded, and with None for what is not finite."""
    return [round(float(value), digits) if math.isfinite(value) else None for value in replicates]


def result_key(model: str, task: str, *, weights: str, setup: Setup, protocol: Protocol) -> str:
    """Return a key, such that results with different keys never overwrite each other."""
    return digest(model, task, weights, _keyed(setup, _FIRST_SETUP), _keyed(protocol, _FIRST_PROTOCOL))


def _keyed(record: _Record, first: set[str]) -> dict[str, Any]:
    return record.model_dump(include=first) | record.model_dump(exclude=first, exclude_defaults=True)
