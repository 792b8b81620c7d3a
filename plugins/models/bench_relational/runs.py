"""Trained nets in the cache: a folder a run, with the weights after each epoch and a history."""

from __future__ import annotations

import json
import shutil
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

import bench
from bench.api.files import cache_dir, digest, file_digest, write_atomic
from bench.api.progress import say
from bench_relational.settings import Settings

if TYPE_CHECKING:
    from bench_relational.loop import Learner

VERSION = 1
"""Raise this whenever the same settings would give other weights: new data, architecture or training."""


@dataclass(frozen=True)
class Check:
    """Where training stood after an epoch. Epoch 0 is before the first step."""

    epoch: int
    training_accuracy: float
    validation_accuracy: float
    cpu_seconds: float
    """In all, up to here, without drawing and embedding the data."""
    sha256: str

    def row(self) -> dict[str, float]:
        return {key: value for key, value in asdict(self).items() if key != "sha256"}


def stage_file(folder: Path, epoch: int) -> Path:
    return folder / f"ep{epoch}.safetensors"


def is_intact(folder: Path, history: list[Check]) -> bool:
    with suppress(OSError):
        return bool(history) and all(file_digest(stage_file(folder, each.epoch)) == each.sha256 for each in history)
    return False


class Trained(ABC):
    """A finished run. Making one trains the net, unless the cache holds it whole."""

    def __init__(self, settings: Settings, *inputs: object) -> None:
        """`inputs` is whatever else the weights depend on."""
        self.settings = settings
        key = digest(VERSION, settings.net, asdict(settings), inputs)
        self.folder = cache_dir("trained") / f"{settings.net}-{key[:20]}"
        self.history = self._finished() or self._train()

    @abstractmethod
    def learner(self) -> Learner:
        """The untrained net with its data."""

    @abstractmethod
    def model(self, epoch: int | None = None) -> bench.Model:
        """The finished net, or a stage of its training."""

    def is_current(self) -> bool:
        """Whether the stored weights still fit what they were trained on."""
        return True

    def stage(self, epoch: int | None) -> tuple[Path, str]:
        """An epoch's weights file and its hash. By default, the last."""
        check = self.history[-1 if epoch is None else epoch]
        return stage_file(self.folder, check.epoch), check.sha256

    def _finished(self) -> list[Check]:
        history = []
        with suppress(OSError, ValueError, TypeError, KeyError):
            history = [Check(**row) for row in json.loads((self.folder / "run.json").read_bytes())["history"]]
        return history if is_intact(self.folder, history) and self.is_current() else []

    def _train(self) -> list[Check]:
        spec, record = self.settings.spec(), self.folder / "run.json"
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder.with_name(f".{self.folder.name}.lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            say(f"Waiting for another process, which is training {spec}.")
            lock.acquire()
        try:
            if history := self._finished():
                return history
            if record.exists() or (stage_file(self.folder, 0).exists() and not self.is_current()):
                say(f"The cached {spec} is damaged, or its encoder has changed.")
                shutil.rmtree(self.folder)
            say(f"Training {spec}. This happens once: the net is cached, and an interrupted training resumes.")
            from bench_relational.loop import RESUME, train

            history = train(self.learner, self.folder, spec)
            described = {"spec": spec, "settings": asdict(self.settings), "history": list(map(asdict, history))}
            write_atomic(record, json.dumps(described, indent=1))
            (self.folder / RESUME).unlink(missing_ok=True)
            return history
        finally:
            lock.release()
