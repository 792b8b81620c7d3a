"""A model plugin provides the classes in this module."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch
    from numpy.typing import ArrayLike

    from bench.api.arrays import Indices, Pixels
    from bench.api.responses import Responses
    from bench.api.spec import Spec

DEFAULT_SIZE = 224
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
REVISION = "revision"
"""Under this key, a network's `details` name the commit of the repository that its weights came from."""
TRAINING_SETTINGS = "training settings"
"""Runs that differ in this detail of a network are never averaged as seeds of one recipe."""


@dataclass(frozen=True)
class Encoder:
    """An encoder is any function from images (uint8, N x size x size x 3) to vectors (N x D)."""

    embed: Callable[[Pixels], ArrayLike]
    size: int = DEFAULT_SIZE


@dataclass(frozen=True)
class Network:
    """A network is a torch module from normalised images (N x 3 x size x size) to the vector before its classifier."""

    module: torch.nn.Module
    size: int = DEFAULT_SIZE
    """Pictures are given as squares of this many pixels a side."""
    mean: Sequence[float] = IMAGENET_MEAN
    """Each colour channel, from 0 to 1, has this subtracted and is then divided by `std`."""
    std: Sequence[float] = IMAGENET_STD
    layers: Mapping[str, torch.nn.Module] | None = None
    """`--layer all` reads these modules, which give N x C x H x W or N x tokens x C. The default is its stages."""
    at_size: Callable[[int], Network] | None = None
    """This builds the network again for `--size`, if it is tied to one input size."""
    details: Mapping[str, str] = field(default_factory=dict)
    """These facts are recorded in each result."""
    parts: Mapping[str, torch.nn.Module] | None = None
    """`--layer` can also name these. The default is any submodule."""


@dataclass(frozen=True)
class Decision:
    """A decision is a model's own way to choose in one paradigm. The option that `choose` scores highest wins.

    - `odd_one_out` and `which_has_more`: `choose(features, trials)`
    - `match_to_sample`: `choose(features, samples, options, delay)`

    `features` has a row for each image, and the other arrays index it.
    """

    name: str
    choose: Callable[..., ArrayLike]
    fingerprint: Callable[[], str]
    """This returns a hash of the weights behind the decision."""


@dataclass(frozen=True)
class Model:
    """A model is a name and a loader. Nothing heavy happens before `load` is called."""

    name: str
    """The board shows this name. It is resolved, has its `@epN`, and is never a local path."""
    load: Callable[[], object]
    """This returns a `Network`, a torch module, an `Encoder`, a function of images, or a `Subject`."""
    fingerprint: Callable[[], str | None] | None = None
    """This returns a cheap hash of the weights. Without one, a function's vectors are never cached."""
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    """A model may have its own decision for a paradigm. It is used only on the default features, and without another
    `--distance`. Otherwise the model chooses by similarity, and cannot take `which_has_more`."""
    series: str | None = None
    """A checkpoint's series is its name without the epoch."""
    epoch: int | None = None
    baseline: bool = False
    """A baseline is ranked with the models, and a score that does not beat the best baseline is marked."""
    trained_on: tuple[str, ...] = ()
    """It was trained on these tasks' kind of stimuli. The board lists such a model apart."""
    note: str = ""
    """This says what a reader of the board should know."""
    fingerprint_is_complete: bool = False
    """The fingerprint covers all that shapes the answers and lies outside the plugin's source: config files and
    environment variables too. Only then does a repeat run not load the model."""
    has_embeddings: bool = True
    """This is False if `load` gives a `Subject` that answers trials itself."""
    run: str | None = None
    """This tells a checkpoint's training run from others with the same `series`."""
    validation_accuracy: float | None = None
    """This says how well a checkpoint does what it was trained for."""
    asking: Mapping[str, str] = field(default_factory=dict)
    """A subject that is asked in words, as a chat model is, gives its prompt's version here, and every setting
    that shapes its answers. It takes each task's default budget and catch trials, and is listed apart."""
    spec: str | None = None
    """If a user renamed the model, this is the name that its plugin gave it."""
    recipe: str | None = None
    """All runs that differ from this one only in their seed share this name. Specs with `#seed` need none."""

    def __post_init__(self) -> None:
        if self.asking:  # A subject that is asked in words gives its own answers.
            object.__setattr__(self, "has_embeddings", False)

    def renamed(self, name: str) -> Model:
        """Return the model under a user's name. A checkpoint keeps its epoch."""
        if self.series is None or self.epoch is None:
            return replace(self, name=name, spec=self.spec or self.name)
        return replace(self, name=f"{name}@ep{self.epoch}", series=name, spec=self.spec or self.name)


class ModelFamily(ABC):
    """A family resolves a whole kind of spec, such as every timm name."""

    summary: str
    """`bench list models` prints this line, which shows the form of the specs."""
    parameters: tuple[str, ...] = ()
    """The family takes these keys as `#key=value`."""

    @abstractmethod
    def claims(self, spec: Spec) -> bool:
        """Return whether the spec is this family's. Every family is asked about every spec, so keep this cheap."""

    @abstractmethod
    def resolve(self, spec: Spec) -> Sequence[Model]:
        """Return the model that a claimed spec stands for, or one for each of its epochs."""

    def is_ready(self, spec: Spec) -> bool:
        """Return False if `resolve` would first have to train, which under Slurm is then left to a job."""
        return True

    def seeds(self, spec: Spec) -> Sequence[int]:
        """Return the seeds that `#seed=all` stands for, if only some exist."""
        return ()

    def names(self) -> Iterable[str]:
        """Return the specs that `bench list models` searches, and that errors suggest."""
        return ()

    def read_replies(self, model: str, responses: Responses) -> Indices | None:
        """Return the choices that the stored replies give, from 0 and -1 for none, so that `bench verify` can check.

        `model` is the name that the plugin gave. Return None if that is not one of this family's.
        """
        return None

    def adopt(self, module: torch.nn.Module) -> Network | None:
        """Return a live module of this family's library as its spec would give it, and None for any other."""
        return None
