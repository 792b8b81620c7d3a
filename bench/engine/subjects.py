"""This module turns a model into the subject that takes a task."""

import hashlib
import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from bench.api.choice import ChoiceTask
from bench.api.errors import BenchError
from bench.api.files import code_of, digest, source_digest
from bench.api.model import Model
from bench.api.result import Description, Setup, SubjectInfo
from bench.api.stimuli import Stimuli
from bench.api.subject import Subject
from bench.api.task import Task
from bench.api.trials import WHICH_HAS_MORE, Trials
from bench.encoding.encoder import EncoderSource
from bench.engine.plan import Plan
from bench.engine.registry import registry


class OwnAnswers:
    """This is the source for a model with no embeddings, whose `load` gives the subject itself."""

    engine = "its own answers"

    def __init__(self, model: Model) -> None:
        self.model = model
        # Without a complete fingerprint, no stored result can be reused.
        self.is_new = not (model.fingerprint and model.fingerprint_is_complete)

    @cached_property
    def subject(self) -> Subject:
        loaded: object = self.model.load()
        if not isinstance(loaded, Subject):
            raise BenchError(f"A model without embeddings must load as a bench.Subject, not a {type(loaded).__name__}.")
        return loaded

    @cached_property
    def _identity(self) -> str:
        if self.model.fingerprint and (fingerprint := self.model.fingerprint()):
            return digest(fingerprint)
        # Two subjects of one class, such as two observers with other thresholds, must not share a result file.
        kind, state = type(self.subject), ""
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            state = hashlib.sha256(pickle.dumps(vars(self.subject))).hexdigest()
        return digest(source_digest(kind.__module__), kind.__qualname__, state)

    def describe(self, task: Task) -> list[Description]:
        content = None if self.is_new else digest(self._identity, code_of(self.model.load))
        setup = Setup(size=None, resize="", precision="float32", decision="its own", asking=dict(self.model.asking))
        return [Description(SubjectInfo.of(self.model, weights=self._identity), setup, content)]

    def as_asked(self, described: Description, blocks: Sequence[tuple[Trials, Stimuli]]) -> Description:
        """Add the words that the subject is asked in, and what it finds to stand behind its name."""
        identity, subject = dict(self.subject.identify(*blocks[0])), described.subject
        asking = described.setup.asking | identity | {"instruction": self.subject.wording(blocks[-1][0])}
        if identity:
            subject = subject.model_copy(update={"weights": digest(subject.weights, identity)})
        return Description(subject, described.setup.model_copy(update={"asking": asking}), described.content)

    def subjects(self, task: Task, stimuli: Stimuli, wanted: Sequence[Description]) -> Iterator[Subject]:
        return iter([self.subject])

    def close(self) -> None:
        pass


SubjectSource = EncoderSource | OwnAnswers
"""A source serves one model. `describe` says what is known of each layer, and `subjects` gives those that are wanted.

`is_new` says without loading the model that no result can be reused, and `engine` says what computed the answers.
"""


def source_of(model: Model, plan: Plan, *, live: bool) -> SubjectSource:
    """Return what gives the model's subjects: its vectors at each layer, or else its own answers."""
    if model.has_embeddings:
        return EncoderSource(model, plan.encoding, force=plan.force, live=live, adopt=registry().adopt)
    return OwnAnswers(model)


def obstacle(model: Model, task: Task, plan: Plan) -> str | None:
    """Return why the model cannot take the task, if it cannot."""
    if model.has_embeddings:
        is_default = not plan.encoding.inner and plan.encoding.distance == "cosine"
        answerable = task.paradigm != WHICH_HAS_MORE or (task.paradigm in model.decisions and is_default)
        return None if answerable else "embeddings alone do not say which has more"
    if not isinstance(task, ChoiceTask):
        return "the task needs embeddings, and the model has none"
    asked = plan.encoding
    unused = {
        "--layer": asked.inner,
        "--size": asked.size,
        "--precision": asked.precision != "float32",
        "--distance": asked.distance != "cosine",
    }
    return next((f"the model has no embeddings, and so no {flag}" for flag, given in unused.items() if given), None)
