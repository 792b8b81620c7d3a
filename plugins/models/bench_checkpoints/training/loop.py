"""The training loop runs in one process, or under torchrun."""

import math
import os
import time
from collections.abc import Container, Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path

import torch
import torch.distributed as distributed
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

from bench.api.errors import BenchError, UsageError
from bench.api.files import digest
from bench.api.progress import progress, say
from bench.kit.devices import device_of_rank, pick_device, training_format
from bench_checkpoints.manifest import Manifest, read_manifest
from bench_checkpoints.training import folder as run_folder
from bench_checkpoints.training.folder import Log
from bench_checkpoints.training.photos import Batch, Photos, class_names, shuffled_batches, stream_seed
from bench_timm.build import create_untrained


class Training:
    """This is one process's part of a run. `manifest` gives the architecture, name, size and recipe."""

    def __init__(
        self, manifest: Manifest, *, data: Path, out: Path, save: Container[int], device: str, workers: int | None
    ) -> None:
        recipe, size = manifest.recipe, manifest.size
        assert recipe is not None
        assert size is not None
        self.out, self.save = out, save
        self.rank, self.world = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        if recipe.batch % self.world or recipe.batch < 2 * self.world:
            raise UsageError(f"--batch must split evenly over {self.world} processes, with 2 or more photos each.")
        local_rank = int(os.environ.get("LOCAL_RANK", 0))
        self.device = torch.device(device_of_rank(device, local_rank) if self.world > 1 else pick_device(device))
        if self.device.type == "cuda" and self.device.index is not None:  # Pinned memory goes to the current device.
            torch.cuda.set_device(self.device)
        usual_workers = 0 if self.device.type == "cpu" else min(8, (os.cpu_count() or 1) // self.world)
        self.workers = usual_workers if workers is None else workers
        self.classes = class_names(data / "train")
        self.photos = Photos(data / "train", self.classes, size, augment=True)
        self.held_out = Photos(data / "val", self.classes, size, augment=False)
        if len(self.classes) < 2 or len(self.photos) < 2 * self.world:
            raise UsageError(f"{data / 'train'} needs two or more classes, and two or more photos a process.")
        self.recipe = recipe.model_copy(
            update={"processes": self.world, "data": digest(self.photos.identity(), self.held_out.identity())}
        )
        self.manifest = manifest.model_copy(
            update={"classes": self.classes, "recipe": self.recipe, "threads": torch.get_num_threads()}
        )
        self.network = create_untrained(
            manifest.architecture, recipe.seed, size, zero_init=recipe.zero_init, num_classes=len(self.classes)
        )
        self.format = training_format(self.network, self.device.type)
        self.network.to(self.device, memory_format=self.format)  # type: ignore[call-overload]
        self.optimiser = torch.optim.SGD(
            self.network.parameters(), recipe.lr, recipe.momentum, weight_decay=recipe.weight_decay, fused=True
        )

    def run(self) -> str | None:
        """Train to the end. Return what shows that the net has learnt nothing, if anything does."""
        with ExitStack() as stack:
            if self.rank == 0:
                stack.enter_context(run_folder.claim(self.out, self.manifest))
            if self.world > 1:
                distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
                stack.callback(distributed.destroy_process_group)
            log = self._resume()
            model = DistributedDataParallel(self.network) if self.world > 1 else self.network
            for epoch in range(len(log), self.recipe.epochs + 1):
                log.append(self._epoch(model, epoch))
                if self.rank == 0:
                    self._record(log)
        return self._why_unlearnt(log[-1]["val_loss"], log[-1]["val_accuracy"])

    def _why_unlearnt(self, loss: float, accuracy: float) -> str | None:
        chance, guessing = 1 / len(self.classes), math.log(len(self.classes))
        if loss >= guessing:
            return f"its validation loss is {loss:.2f}, and guessing gives {guessing:.2f}"
        if accuracy <= chance + 2 * math.sqrt(chance * (1 - chance) / len(self.held_out)):
            return f"its validation accuracy is {accuracy:.3f}, and guessing gives {chance:.3f}"
        return None

    def _keeps(self, epoch: int) -> bool:
        return epoch in (0, self.recipe.epochs) or epoch in self.save

    def _resume(self) -> Log:
        stored = read_manifest(self.out)
        if stored and stored.threads:
            # The order of a sum, and so its last bits, depends on the number of threads.
            torch.set_num_threads(stored.threads)
        log: Log = []
        if state := run_folder.load_state(self.out):
            self.network.load_state_dict(state["network"])
            self.optimiser.load_state_dict(state["optimiser"])
            log = state["log"]
        if self.rank == 0:
            left = range(len(log), self.recipe.epochs + 1)
            if left:
                run_folder.announce_disk(self.out, self.network, sum(map(self._keeps, left)))
            if log:
                say(f"Resuming after epoch {len(log) - 1}." if left else "This run is already finished.")
                run_folder.save_log(self.out, log)
        return log

    def _record(self, log: Log) -> None:
        epoch, row = len(log) - 1, log[-1]
        # Weights first: a run killed between the two writes repeats the epoch and loses nothing.
        if self._keeps(epoch):
            run_folder.save_weights(self.out, epoch, self.network)
        state = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict(), "log": log}
        run_folder.save_state(self.out, state)
        run_folder.save_log(self.out, log)
        loss = f"loss {row['train_loss']:.3f}, " if epoch else ""
        say(
            f"epoch {epoch}/{self.recipe.epochs}: {loss}validation accuracy {row['val_accuracy']:.3f} "
            f"({row['seconds']:.0f} s)"
        )

    def _epoch(self, model: torch.nn.Module, epoch: int) -> dict[str, float]:
        started = time.monotonic()
        row: dict[str, float] = {"epoch": epoch}
        if epoch:
            row["lr"] = self.recipe.rate(epoch)
            row["train_loss"], row["train_accuracy"] = self._learn(model, epoch)
        row["val_loss"], row["val_accuracy"] = self._validate()
        return row | {"seconds": time.monotonic() - started}

    def _learn(self, model: torch.nn.Module, epoch: int) -> tuple[float, float]:
        recipe = self.recipe
        torch.manual_seed(stream_seed(recipe.seed, epoch, 1, self.rank))
        batches = shuffled_batches(
            len(self.photos), recipe.batch, seed=recipe.seed, epoch=epoch, rank=self.rank, world=self.world
        )
        totals = torch.zeros(3, device=self.device)
        model.train()
        bar = progress(f"epoch {epoch}", len(batches)) if self.rank == 0 else nullcontext(lambda _: None)
        with bar as advance:
            for step, (images, labels) in enumerate(self._load(self.photos, epoch, batches), start=1):
                for group in self.optimiser.param_groups:
                    group["lr"] = recipe.rate(epoch, step / len(batches))
                with torch.autocast(self.device.type, torch.bfloat16, enabled=recipe.precision == "bfloat16"):
                    logits = model(images)
                self.optimiser.zero_grad()
                _tally(totals, logits, labels).backward()  # type: ignore[no-untyped-call]
                self.optimiser.step()
                advance(1)
        loss, accuracy = self._means(totals)
        if not math.isfinite(loss):
            raise BenchError(f"The loss is not finite in epoch {epoch}. Start a new run with a lower --lr.")
        return loss, accuracy

    @torch.no_grad()
    def _validate(self) -> tuple[float, float]:
        self.network.eval()
        if self.world > 1:
            # Every process must validate with the statistics that the first one saves.
            for buffer in self.network.buffers():
                distributed.broadcast(buffer, 0)
        mine = list(range(self.rank, len(self.held_out), self.world))
        step = self.recipe.batch // self.world
        totals = torch.zeros(3, device=self.device)
        for images, labels in self._load(self.held_out, 0, [mine[i : i + step] for i in range(0, len(mine), step)]):
            _tally(totals, self.network(images), labels)
        return self._means(totals)

    def _load(self, photos: Photos, epoch: int, batches: list[list[int]]) -> Iterator[Batch]:
        requests = [(self.recipe.seed, epoch, indices) for indices in batches]
        loader = DataLoader(
            photos, batch_size=None, sampler=requests, num_workers=self.workers, pin_memory=self.device.type == "cuda"
        )
        for batch in loader:
            if isinstance(batch, BenchError):
                raise batch
            yield batch[0].to(self.device, memory_format=self.format), batch[1].to(self.device)

    def _means(self, totals: torch.Tensor) -> tuple[float, float]:
        if self.world > 1:
            distributed.all_reduce(totals)
        loss, correct, count = totals.tolist()
        return loss / count, correct / count


def _tally(totals: torch.Tensor, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Add a batch's loss, hits and size to `totals`, and return its mean loss."""
    loss = torch.nn.functional.cross_entropy(logits.float(), labels)
    totals[0] += loss.detach() * len(labels)
    totals[1] += (logits.argmax(1) == labels).sum()
    totals[2] += len(labels)
    return loss
