"""All the nets share this training loop. It saves after each epoch, and resumes to the very same weights."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict
from io import BytesIO
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from bench.api.errors import BenchError
from bench.api.files import file_digest, write_atomic
from bench.api.progress import progress, say
from bench.kit.torch_state import one_thread
from bench_relational.hyperparameters import MatchHyperparameters, OddballHyperparameters
from bench_relational.runs import RESUME, Check, is_intact, stage_file


class Learner(ABC):
    """A learner is a net with its data. All that changes in training must lie in `net` and `optimizer`."""

    net: torch.nn.Module
    optimizer: torch.optim.Optimizer
    hyper: MatchHyperparameters | OddballHyperparameters

    @abstractmethod
    def loss(self, rng: np.random.Generator) -> torch.Tensor:
        """Return the loss on a fresh batch."""

    @abstractmethod
    def check(self) -> tuple[float, float]:
        """Return the accuracy on training and on validation trials, with the net made ready for use."""

    @abstractmethod
    def rate(self, done: float) -> float:
        """Return the learning rate once this share of all steps is done."""

    def may_stop(self, validation_accuracy: float) -> bool:
        return False


def accuracy(logits: torch.Tensor, answers: torch.Tensor) -> float:
    return (logits.argmax(dim=1) == answers).double().mean().item()


def train(make: Callable[[], Learner], folder: Path) -> list[Check]:
    with torch.inference_mode(False), torch.enable_grad():
        learner = make()
        history, name, epochs = _resume(learner, folder), learner.hyper.spec(), learner.hyper.epochs
        if history:
            say(f"Resuming {name} after epoch {history[-1].epoch}.")
        with one_thread(), progress(f"training {name}", epochs + 1 - len(history)) as advance:
            for epoch in range(len(history), epochs + 1):
                if history and learner.may_stop(history[-1].validation_accuracy):
                    break
                start = time.thread_time() - (history[-1].cpu_seconds if history else 0)
                if epoch:
                    _run_epoch(learner, epoch)
                learner.net.eval()
                accuracies = learner.check()
                weights = {key: value.contiguous() for key, value in learner.net.state_dict().items()}
                write_atomic(file := stage_file(folder, epoch), safetensors.torch.save(weights))
                history.append(Check(epoch, *accuracies, round(time.thread_time() - start, 2), file_digest(file)))
                torch.save((list(map(asdict, history)), learner.optimizer.state_dict()), state := BytesIO())
                write_atomic(folder / RESUME, state.getvalue())
                advance(1)
    return history


def _run_epoch(learner: Learner, epoch: int) -> None:
    hyper = learner.hyper
    # Each epoch has its own stream, so that resuming needs no random state.
    rng = np.random.default_rng([hyper.seed, epoch])
    learner.net.train()
    for step in range(hyper.steps):
        for group in learner.optimizer.param_groups:
            group["lr"] = learner.rate((epoch - 1 + (step + 0.5) / hyper.steps) / hyper.epochs)
        loss = learner.loss(rng)
        if not loss.isfinite():
            raise BenchError(f"The training of {hyper.spec()} diverged in epoch {epoch}. Try a lower lr.")
        learner.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learner.net.parameters(), 1)
        learner.optimizer.step()


def _resume(learner: Learner, folder: Path) -> list[Check]:
    try:
        rows, optimizer = torch.load(folder / RESUME, weights_only=True)
    except Exception:  # Missing or damaged in whatever way, training starts afresh.
        return []
    history = [Check(**row) for row in rows]
    if not is_intact(folder, history):
        return []
    learner.net.load_state_dict(safetensors.torch.load_file(stage_file(folder, history[-1].epoch)))
    learner.optimizer.load_state_dict(optimizer)
    return history
