"""Each trained net has a folder in the cache, with the weights after each epoch and a history."""

import json
import shutil
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

import bench
from bench.api.files import cache_dir, digest, file_digest, write_atomic
from bench.api.progress import say
from bench_relational.hyperparameters import Hyperparameters

VERSION = 1
"""Raise this whenever the same settings would give other weights: new data, architecture or training."""
RESUME = "resume.pt"


@dataclass(frozen=True)
class Check:
    """A check records where training stood after an epoch. Epoch 0 is before the first step."""

    epoch: int
    training_accuracy: float
    validation_accuracy: float
    cpu_seconds: float
    """This counts all time up to here, without drawing and embedding the data."""
    sha256: str

    def row(self) -> dict[str, float]:
        return {key: value for key, value in asdict(self).items() if key != "sha256"}


def stage_file(folder: Path, epoch: int) -> Path:
    return folder / f"ep{epoch}.safetensors"


def is_intact(folder: Path, history: list[Check]) -> bool:
    with suppress(OSError):
        return bool(history) and all(file_digest(stage_file(folder, check.epoch)) == check.sha256 for check in history)
    return False


class Trained(ABC):
    """This is one run in the cache. Asking for its history trains the net, unless the cache holds it whole."""

    def __init__(self, hyper: Hyperparameters, *inputs: object) -> None:
        """`inputs` is whatever else the weights depend on."""
        self.hyper = hyper
        key = digest(VERSION, hyper.net, asdict(hyper), inputs)
        self.folder = cache_dir("trained") / f"{hyper.net}-{key[:20]}"

    @cached_property
    def history(self) -> list[Check]:
        return self.finished() or self._train_once()

    @abstractmethod
    def train(self) -> list[Check]:
        """Train the net in its folder, going on from whatever is there."""

    @abstractmethod
    def with_weights(self, file: Path, check: Check) -> bench.Model:
        """Return the net with one epoch's weights, under any name."""

    def model(self, epoch: int | None = None) -> bench.Model:
        """Return the finished net, or a stage of its training."""
        check = self.history[-1 if epoch is None else epoch]
        return replace(
            self.with_weights(stage_file(self.folder, check.epoch), check),
            name=self.hyper.spec(epoch),
            series=None if epoch is None else self.hyper.spec(),
            epoch=epoch,
            validation_accuracy=check.validation_accuracy,
        )

    def is_current(self) -> bool:
        """Return whether the stored weights still fit what they were trained on."""
        return True

    def stage(self, epoch: int | None) -> tuple[Path, str]:
        """Return an epoch's weights file and its hash. None stands for the last epoch."""
        check = self.history[-1 if epoch is None else epoch]
        return stage_file(self.folder, check.epoch), check.sha256

    def finished(self) -> list[Check]:
        """Return the history, if the run is finished and whole."""
        history = []
        with suppress(OSError, ValueError, TypeError, KeyError):
            history = [Check(**row) for row in json.loads((self.folder / "run.json").read_bytes())["history"]]
        return history if is_intact(self.folder, history) and self.is_current() else []

    def _train_once(self) -> list[Check]:
        spec, record = self.hyper.spec(), self.folder / "run.json"
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder.with_name(f".{self.folder.name}.lock"))
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            say(f"Waiting for another process, which is training {spec}.")
            held = lock.acquire()
        with held:
            if history := self.finished():
                return history
            if record.exists() or (stage_file(self.folder, 0).exists() and not self.is_current()):
                say(f"The cached {spec} is damaged, or its encoder has changed.")
                shutil.rmtree(self.folder)
            say(
                f"Training {spec} first, since it comes without weights. That can take several minutes. "
                "It happens once: the net is cached, and an interrupted training resumes."
            )
            history = self.train()
            described = {"spec": spec, "settings": asdict(self.hyper), "history": list(map(asdict, history))}
            write_atomic(record, json.dumps(described, indent=1))
            (self.folder / RESUME).unlink(missing_ok=True)
            return history
