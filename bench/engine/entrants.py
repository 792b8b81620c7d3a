"""An entrant is a model in a run. It says who its subjects are before they answer, and then gives those subjects."""

import hashlib
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial

from bench.api.errors import PLUGIN_FAULTS, BenchError, UsageError
from bench.api.files import code_of, digest, source_digest
from bench.api.model import Decision, Model
from bench.api.progress import cause, say
from bench.api.result import Description, Setup, SubjectInfo
from bench.api.stimuli import Stimuli
from bench.api.subject import Subject
from bench.api.task import Task
from bench.api.trials import WHICH_HAS_MORE, Trials
from bench.encoding.features import Features
from bench.encoding.options import DEFAULT
from bench.engine.materials import Materials
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.wanted import Wanted
from bench.store.results import Failure
from bench.tasks.choice import ChoiceTask

Subjects = Mapping[str | None, Callable[[], Subject]]
"""For each layer, with None for the output, a function gives the subject once, or says why there is none."""


class Entrant(ABC):
    """An entrant loads its model only when it must, and is closed after its turn."""

    def __init__(self, model: Model, wanted: Wanted, plan: Plan) -> None:
        self.model, self.wanted, self.plan = model, wanted, plan
        self.tasks: list[Task] = []
        self._fault: str | None = None

    def open(self) -> None:
        """Find out what the model is, from the cache or by loading it. If that fails, it is not tried again."""
        if self._fault is None:
            try:
                self._identify()
            except PLUGIN_FAULTS as error:
                self._fault = cause(error)
        if self._fault is not None:
            raise BenchError(self._fault)

    def failure(
        self, task: Task, error: BaseException, *, layer: str | None = None, style: str | None = None
    ) -> Failure:
        return Failure(self.model.name, task.name, cause(error), layer, style)

    @abstractmethod
    def _identify(self) -> object:
        """Load or recall the model now, so that a fault shows in `open`."""

    @abstractmethod
    def obstacle(self, task: Task) -> str | None:
        """Return why the model cannot take the task, if it cannot."""

    @abstractmethod
    def describe(self, materials: Materials) -> list[Description]:
        """Return what is known of each subject before it answers, which is enough to look up its result."""

    @abstractmethod
    def subjects(self, materials: Materials, described: Sequence[Description]) -> Subjects:
        """Return those subjects, ready to answer."""

    @property
    @abstractmethod
    def is_new(self) -> bool:
        """Return whether looking up its results would load the model, which is then better left to its job."""

    @property
    @abstractmethod
    def engine(self) -> str:
        """Return what computed the last answers."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the model's memory."""


class Embedder(Entrant):
    """A model with embeddings has a subject for each layer, and one pass over the pictures serves them all."""

    def __init__(self, model: Model, wanted: Wanted, plan: Plan) -> None:
        super().__init__(model, wanted, plan)
        self.features = Features(model, plan.setup, force=plan.force, adopt=registry().adopt)

    def _identify(self) -> object:
        # This loads the network, unless the cache has a record of each layer: its size, its weights and its key.
        return self.features.records

    def obstacle(self, task: Task) -> str | None:
        setup = self.plan.setup
        decides = task.paradigm in self.model.decisions and not setup.inner and setup.distance == "cosine"
        return "embeddings alone do not say which has more" if task.paradigm == WHICH_HAS_MORE and not decides else None

    def describe(self, materials: Materials) -> list[Description]:
        return [self._describe(materials.task, layer) for layer in self.features.records]

    def _describe(self, task: Task, layer: str) -> Description:
        record, decision, asked = self.features.records[layer], self._decision(task, layer), self.plan.setup
        is_live, is_module = self.wanted.spec is None, record.sources is not None
        is_unnamed = is_live and is_module and not self.model.fingerprint
        setup = Setup(
            layer=None if layer == DEFAULT else layer,
            pool=asked.pool_at(layer),
            size=record.size,
            default_size=record.default_size,
            mean=record.mean,
            std=record.std,
            precision=asked.precision,
            decision=decision.name if decision else asked.distance,
            distance=asked.distance,
            decision_weights=decision.fingerprint() if decision else None,
            network=digest(record.structure, record.signature)[:16] if is_unnamed else None,
        )
        info = SubjectInfo.of(
            self.model,
            weights=record.weights,
            details=record.details,
            probes=record.probes,
            depth=record.depth,
            parameters=record.parameters,
            architecture=record.structure[:16] if is_module else None,
        )
        content = record.content and digest(record.content, code_of(decision.choose) if decision else None)
        return Description(self.model.name, info, setup, content, is_live)

    def subjects(self, materials: Materials, described: Sequence[Description]) -> Subjects:
        task, distance = materials.task, self.plan.setup.distance
        layers = [who.setup.layer or DEFAULT for who in described]
        decisions = {layer: self._decision(task, layer) for layer in layers}
        # A model's own decision needs the features themselves, and so does centring them.
        suffice = task.dot_products_suffice and not any(decisions.values()) and distance != "correlation"
        label = f"{self.model.name} on {task.name}"
        vectors = self.features.each(materials.stimuli, label, layers, dot_products_suffice=suffice) if layers else {}

        def subject(layer: str) -> Subject:
            decision = decisions[layer]
            return Subject(vectors[layer](), {task.paradigm or "": decision} if decision else {}, distance)

        return {who.setup.layer: partial(subject, layer) for who, layer in zip(described, layers, strict=True)}

    def _decision(self, task: Task, layer: str) -> Decision | None:
        # A model's own decision was learnt on its default layer, and a distance that is asked for replaces it.
        is_default = layer == DEFAULT and self.plan.setup.distance == "cosine"
        return self.model.decisions.get(task.paradigm or "") if is_default else None

    @property
    def is_new(self) -> bool:
        return self.features.is_new

    @property
    def engine(self) -> str:
        return self.features.engine

    def close(self) -> None:
        self.features.close()


class Respondent(Entrant):
    """A model without embeddings, such as a chat model, is its own subject and gives its own answers."""

    _is_paid = False

    @cached_property
    def subject(self) -> Subject:
        return load_subject(self.model)

    @cached_property
    def _identity(self) -> str:
        if self.model.fingerprint and (fingerprint := self.model.fingerprint()):
            return digest(fingerprint)
        # Two subjects of one class, such as two observers with other thresholds, must not share a result file.
        kind, state = type(self.subject), ""
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            state = hashlib.sha256(pickle.dumps(vars(self.subject))).hexdigest()
        return digest(source_digest(kind.__module__), kind.__qualname__, state)

    def _identify(self) -> object:
        return self._identity

    def obstacle(self, task: Task) -> str | None:
        if not isinstance(task, ChoiceTask):
            return "the task needs embeddings, and the model has none"
        asked = self.plan.setup
        unused = {
            "--layer": asked.inner,
            "--size": asked.size,
            "--precision": asked.precision != "float32",
            "--distance": asked.distance != "cosine",
        }
        return next((f"the model has no embeddings, and so no {flag}" for flag, given in unused.items() if given), None)

    def describe(self, materials: Materials) -> list[Description]:
        """Return the one subject. If it is asked in words, a catch trial may show which model is behind its name."""
        weights, asking = self._identity, dict(self.model.asking)
        if asking:
            served = dict(self.subject.identify(*materials.blocks[0]))
            asking |= served | {"instruction": self.subject.wording(materials.blocks[-1][0])}
            weights = digest(weights, served) if served else weights
        setup = Setup(size=None, resize="", precision="float32", decision="its own", asking=asking)
        content = digest(self._identity, code_of(self.model.load)) if self._is_fully_known else None
        info = SubjectInfo.of(self.model, weights=weights)
        return [Description(self.model.name, info, setup, content, is_live=self.wanted.spec is None)]

    def subjects(self, materials: Materials, described: Sequence[Description]) -> Subjects:
        return {None: lambda: self.subject}

    def expect(self, blocks: Mapping[str, Sequence[tuple[Trials, Stimuli]]]) -> int:
        """Tell the subject what it will be asked on each task, and return how many paid requests that takes."""
        requests = self.subject.expect(blocks)
        self._is_paid = requests is not None
        return requests or 0

    @property
    def is_new(self) -> bool:
        return not self._is_fully_known

    @property
    def _is_fully_known(self) -> bool:
        return bool(self.model.fingerprint) and self.model.fingerprint_is_complete

    @property
    def engine(self) -> str:
        return "its own answers"

    def close(self) -> None:
        if not self._is_paid:  # A paid subject counts the requests that it has announced.
            vars(self).pop("subject", None)


def load_subject(model: Model) -> Subject:
    loaded: object = model.load()
    if not isinstance(loaded, Subject):
        raise BenchError(f"A model without embeddings must load as a bench.Subject, not a {type(loaded).__name__}.")
    return loaded


def enter(wanted: Sequence[Wanted], tasks: Sequence[Task], plan: Plan) -> tuple[list[Entrant], list[Failure]]:
    """Return each model with its tasks. A wrong spec stops the call, but a broken model fails only its own results."""
    entrants, failures = [], []
    for one in wanted:
        try:
            entrants += [entrant_of(model, one, tasks, plan) for model in one.models()]
        except UsageError:
            raise
        except PLUGIN_FAULTS as error:
            reason = cause(error)
            failures += [Failure(one.label, task.name, reason) for task in tasks]
    return entrants, failures


def entrant_of(model: Model, wanted: Wanted, tasks: Sequence[Task], plan: Plan) -> Entrant:
    """Return the model with the tasks that it can take. Naming a task that it cannot take is a wrong call."""
    entrant = Embedder(model, wanted, plan) if model.has_embeddings else Respondent(model, wanted, plan)
    for task in tasks:
        if (reason := entrant.obstacle(task)) is None:
            entrant.tasks.append(task)
        elif task.name in plan.named:
            raise UsageError(f"{model.name} cannot take {task.name}: {reason}.")
        else:
            say(f"{model.name} skips {task.name}: {reason}.")
    return entrant
