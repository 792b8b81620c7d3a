"""A pairing is one model at one layer, on one task in one style. Its result is either reused or scored."""

from __future__ import annotations

import platform
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from bench.api.errors import BenchError
from bench.api.files import digest
from bench.api.result import Description, Provenance, Result, result_key
from bench.api.subject import Subject
from bench.engine.materials import Materials
from bench.engine.plan import Plan
from bench.engine.scoring import make_result, score_subject
from bench.engine.subjects import OwnAnswers, SubjectSource
from bench.kit.torch_state import seeded
from bench.store import attachments
from bench.store.results import read_result, result_path

_LIBRARIES = ("mathsense-bench", "torch", "timm", "onnxruntime", "numpy", "scipy", "scikit-learn", "pillow")
_OPTIONAL = ("transformers", "open_clip_torch", "openai")


class Pairing:
    """A pairing finds its result's file before the trials are put to the subject, and reads any earlier one there.

    The `key` names that file, from who is tested and how. The `inputs` say whether it still holds, from a hash of what
    the subject's answers depend on and one of the task's code. To be named, a chat model may be asked a catch trial.
    """

    def __init__(self, source: SubjectSource, described: Description, materials: Materials, *, plan: Plan) -> None:
        if isinstance(source, OwnAnswers) and described.setup.asking:
            materials = materials.instructed
            described = source.as_asked(described, materials.blocks)
        self.source, self.described, self.materials, self.plan = source, described, materials, plan
        words = (materials.task.title, materials.task.summary)  # A result holds these, and a lab may edit them.
        self.inputs = (
            digest(described.content, materials.code, *words) if described.content and materials.code else None
        )
        names = (source.model.name, materials.task.name)
        key = result_key(*names, weights=described.subject.weights, setup=described.setup, protocol=materials.protocol)
        self.path = plan.out and result_path(plan.out, *names, key=key)
        self.earlier = None
        with suppress(BenchError):
            self.earlier = read_result(self.path) if self.path else None
        if self.earlier:  # A run stays in its recipes when it is scored again.
            subject = described.subject.in_recipes([*self.earlier.subject.recipes, *described.subject.recipes])
            self.described = replace(described, subject=subject)

    def stored(self) -> Result | None:
        """Return the result on disk, if nothing that it came from has changed."""
        result = self.earlier
        if result is None or self.path is None or self.plan.force or self.inputs is None:
            return None
        is_current = (result.provenance.inputs, result.subject) == (self.inputs, self.described.subject)
        has_trials = attachments.TRIALS in result.attachments or not self.plan.trials
        has_empty_replies = bool(result.setup.asking and result.details.get("answers", {}).get("empty"))
        return (
            result
            if is_current and has_trials and attachments.intact(self.path, result) and not has_empty_replies
            else None
        )

    def score(self, subject: Subject) -> tuple[Result, dict[str, bytes]]:
        """Return the result, and the files that go beside it."""
        with seeded():
            score = score_subject(self.materials, subject)
        if subject.distance != "cosine" and not subject.has_compared:
            raise BenchError("The task reads the features themselves, so --distance does not apply to it.")
        # Single trials that an earlier run wrote must not outlive its scores.
        trials = self.plan.trials or bool(self.path and attachments.path_of(self.path, attachments.TRIALS).exists())
        provenance = Provenance(
            inputs=self.inputs,
            engine=self.source.engine,
            libraries=versions(),
            trials=score.dealt,
            drawn=self.materials.drawn,
        )
        who = {"model": self.source.model.name, "subject": self.described.subject, "setup": self.described.setup}
        result = make_result(self.materials, score, **who, provenance=provenance)
        return attachments.attach(result, score, trials=trials) if self.path else (result, {})


@cache
def versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in (*_LIBRARIES, *_OPTIONAL):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
