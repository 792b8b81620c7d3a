"""One model on one task: reuse its stored result, or score it and store that."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import numpy as np

from bench.api.errors import BenchError
from bench.api.files import digest
from bench.api.result import ModelInfo, Provenance, Result, Setup, TaskInfo, result_key
from bench.api.subject import Subject
from bench.api.tables import to_csv
from bench.engine.cards import code_of
from bench.engine.features import Features, guarded_rng
from bench.engine.plan import Plan, Prepared
from bench.store.results import read_result, result_path, save_result, table_path

_LIBRARIES = ("mathsense-bench", "torch", "timm", "onnxruntime", "numpy", "scipy", "scikit-learn", "pillow")


class Pairing:
    def __init__(self, features: Features, prepared: Prepared, plan: Plan) -> None:
        self.features, self.prepared, self.plan = features, prepared, plan
        model, card, task = features.model, features.card, prepared.task
        # A model's own decision was learnt on its default layer.
        decision = model.decisions.get(task.paradigm or "") if plan.compute.layer is None else None
        self.decisions = {task.paradigm: decision} if decision and task.paradigm else {}
        self.subject = ModelInfo(
            weights=card.weights,
            series=model.series,
            epoch=model.epoch,
            baseline=model.baseline,
            trained_on=model.trained_on,
            note=model.note,
            details=card.details,
        )
        self.setup = Setup(
            layer=plan.compute.layer,
            size=card.size,
            default_size=card.default_size,
            mean=card.mean,
            std=card.std,
            precision=plan.compute.precision,
            decision=decision.name if decision else "cosine",
            decision_weights=decision.fingerprint() if decision else None,
        )
        own_code = code_of(decision.choose) if decision else None
        self.inputs = digest(card.content, prepared.code, own_code) if card.content and prepared.code else None

    def stored(self) -> Result | None:
        """The result on disk, if nothing that it came from has changed."""
        if self.plan.out is None or self.plan.force or self.inputs is None:
            return None
        names = (self.features.model.name, self.prepared.task.name)
        key = result_key(*names, self.subject.weights, self.setup, self.prepared.protocol)
        path = result_path(self.plan.out, *names, key)
        with suppress(BenchError):
            result = read_result(path)
            tables = ["responses", "trials"] if self.plan.trials else ["responses"]
            current = (result.key, result.provenance.inputs, result.subject) == (key, self.inputs, self.subject)
            if current and all(table_path(path, kind).is_file() for kind in tables):
                return result
        return None

    def score(self) -> Result:
        model, task, stimuli = self.features.model, self.prepared.task, self.prepared.stimuli
        subject = Subject(self.features.of(stimuli, f"{model.name} on {task.name}"), self.decisions)
        with guarded_rng():
            score = task.score(subject, stimuli, self.prepared.settings)
        replicates = np.asarray(score.replicates, dtype=np.float64).round(6).tolist()
        result = Result(
            model=model.name,
            task=task.name,
            measures=dict(score.measures),
            subject=self.subject,
            setup=self.setup,
            protocol=self.prepared.protocol,
            about=TaskInfo(
                title=task.title or task.name,
                summary=task.summary,
                caveat=task.caveat,
                headline=task.headline,
                measures=dict(task.measures),
            ),
            provenance=Provenance(inputs=self.inputs, engine=self.features.engine, libraries=_versions()),
            breakdowns={name: dict(parts) for name, parts in score.breakdowns.items()},
            details=dict(score.details),
            units=score.units,
            replicates=[value if np.isfinite(value) else None for value in replicates],
        )
        # Through JSON, so that a fresh result and a stored one are the same object.
        result = Result.model_validate_json(result.model_dump_json())
        if self.plan.out is not None:
            tables = {"responses": to_csv(score.responses)}
            if self.plan.trials:
                tables["trials"] = to_csv(score.trials()) if score.trials else tables["responses"]
            save_result(self.plan.out, result, tables)
        return result


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
