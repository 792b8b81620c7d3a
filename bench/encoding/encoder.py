"""An encoder as the engine sees it: something that can be described, and that gives a subject for any pool."""

import gc

from bench.api.files import digest
from bench.api.identity import code_of
from bench.api.model import Decision, Model
from bench.api.result import Description, Setup, SubjectInfo
from bench.api.stimuli import Stimuli
from bench.api.subject import Subject
from bench.api.task import Task
from bench.encoding.features import Features
from bench.encoding.options import EncodingOptions


class EncoderSource:
    def __init__(self, model: Model, options: EncodingOptions, *, force: bool, live: bool) -> None:
        self.model, self.options, self.live = model, options, live
        self._features = Features(model, options, force=force)

    @property
    def engine(self) -> str:
        return self._features.engine

    @property
    def is_new(self) -> bool:
        return self._features.is_new

    def describe(self, task: Task) -> Description:
        record, decision = self._features.record, self._decision(task)
        unnamed = self.live and record.sources is not None and not self.model.fingerprint
        setup = Setup(
            layer=self.options.layer,
            size=record.size,
            default_size=record.default_size,
            mean=record.mean,
            std=record.std,
            precision=self.options.precision,
            decision=decision.name if decision else "cosine",
            decision_weights=decision.fingerprint() if decision else None,
            network=digest(record.structure, record.signature)[:16] if unnamed else None,
        )
        subject = SubjectInfo.of(self.model, weights=record.weights, details=record.details, probes=record.probes)
        own_code = code_of(decision.choose) if decision else None
        return Description(subject, setup, record.content and digest(record.content, own_code))

    def subject(self, task: Task, stimuli: Stimuli) -> Subject:
        decision = self._decision(task)
        features = self._features.of(stimuli, f"{self.model.name} on {task.name}")
        return Subject(features, {task.paradigm: decision} if decision and task.paradigm else {})

    def close(self) -> None:
        loaded = self._features.is_loaded
        del self._features
        if loaded:
            gc.collect()  # Networks hold reference cycles, and a sweep must not pile them up.

    def _decision(self, task: Task) -> Decision | None:
        # A model's own decision was learnt on its default layer.
        return self.model.decisions.get(task.paradigm or "") if self.options.layer is None else None
