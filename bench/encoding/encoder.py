"""The engine sees an encoder as a description for each layer, and as subjects for any pool."""

from collections.abc import Callable, Sequence
from functools import partial

from bench.api.files import code_of, digest
from bench.api.model import Decision, Model
from bench.api.result import Description, Setup, SubjectInfo
from bench.api.stimuli import Stimuli
from bench.api.subject import Subject
from bench.api.task import Task
from bench.encoding.features import Features
from bench.encoding.loading import Adopt
from bench.encoding.options import DEFAULT, EncodingOptions


class EncoderSource(Features):
    """This gives an encoder's subjects. It inherits each layer's `records`, and its vectors from the method `of`."""

    def __init__(self, model: Model, options: EncodingOptions, *, force: bool, live: bool, adopt: Adopt) -> None:
        super().__init__(model, options, force=force, adopt=adopt)
        self.live = live

    def describe(self, task: Task) -> list[Description]:
        return [self._describe(task, layer) for layer in self.records]

    def _describe(self, task: Task, layer: str) -> Description:
        record, decision = self.records[layer], self._decision(task, layer)
        unnamed = self.live and record.sources is not None and not self.model.fingerprint
        setup = Setup(
            layer=None if layer == DEFAULT else layer,
            pool=self.options.pool_at(layer),
            size=record.size,
            default_size=record.default_size,
            mean=record.mean,
            std=record.std,
            precision=self.options.precision,
            decision=decision.name if decision else self.options.distance,
            distance=self.options.distance,
            decision_weights=decision.fingerprint() if decision else None,
            network=digest(record.structure, record.signature)[:16] if unnamed else None,
        )
        revealed = {name: getattr(record, name) for name in ("weights", "details", "probes", "depth", "parameters")}
        revealed["architecture"] = record.structure[:16] if record.sources is not None else None
        content = record.content and digest(record.content, code_of(decision.choose) if decision else None)
        return Description(SubjectInfo.of(self.model, **revealed), setup, content)

    def subjects(self, task: Task, stimuli: Stimuli, wanted: Sequence[Description]) -> list[Callable[[], Subject]]:
        """Return for each wanted layer a function that gives its subject, or raises an error that names the layer."""
        layers = [description.setup.layer or DEFAULT for description in wanted]
        decisions = {layer: self._decision(task, layer) for layer in layers}
        # A model's own decision needs the features themselves, and so does centring them.
        suffice = task.dot_products_suffice and not any(decisions.values()) and self.options.distance != "correlation"
        features = self.each(stimuli, f"{self.model.name} on {task.name}", layers, dot_products_suffice=suffice)

        def subject(layer: str) -> Subject:
            rules = {task.paradigm or "": decision} if (decision := decisions[layer]) else {}
            return Subject(features[layer](), rules, self.options.distance)

        return [partial(subject, layer) for layer in layers]

    def _decision(self, task: Task, layer: str) -> Decision | None:
        # A model's own decision was learnt on its default layer, and a distance that is asked for replaces it.
        is_default = layer == DEFAULT and self.options.distance == "cosine"
        return self.model.decisions.get(task.paradigm or "") if is_default else None
