"""An ImageFolder's photos get the ImageNet recipe's crops and flips, drawn from the epoch and the photo alone."""

from pathlib import Path

import numpy as np
import torch
from torch.utils.data import Dataset
from torchvision import transforms

from bench.api.errors import BenchError, UsageError
from bench.api.files import digest, is_clutter
from bench.api.images import find_images, read_photo
from bench.api.model import IMAGENET_MEAN, IMAGENET_STD
from bench.kit.torch_state import seeded

Batch = tuple[torch.Tensor, torch.Tensor]


def class_names(folder: Path) -> list[str]:
    """Return the classes in `train/` or `val/`."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is missing. --data needs train/ and val/, each with one folder a class.")
    return sorted(path.name for path in folder.iterdir() if path.is_dir() and not is_clutter(Path(path.name)))


class Photos(Dataset[Batch | BenchError]):
    """This is one split of the photos. An item is a whole batch, asked for as (seed, epoch, photo indices)."""

    def __init__(self, folder: Path, classes: list[str], size: int, *, augment: bool) -> None:
        self.folder = folder
        self.files: list[tuple[Path, int]] = []
        for name in class_names(folder):
            if name not in classes:
                raise UsageError(f"{folder / name} is a class that train/ does not have.")
            paths = find_images(folder / name)
            if not paths:
                raise UsageError(f"{folder / name} holds no images.")
            label = classes.index(name)
            self.files += [(path, label) for path in paths]
        if not self.files:
            raise UsageError(f"{folder} holds no class folders.")
        framed = round(size * 256 / 224)
        views = (
            [transforms.RandomResizedCrop(size), transforms.RandomHorizontalFlip()]
            if augment
            else [transforms.Resize((framed, framed)), transforms.CenterCrop(size)]
        )
        self.transform = transforms.Compose(
            [*views, transforms.ToTensor(), transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD)]
        )

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, request: tuple[int, int, list[int]]) -> Batch | BenchError:
        seed, epoch, indices = request
        images = []
        for index in indices:
            with seeded(stream_seed(seed, epoch, 0, index)):
                try:
                    images.append(self.transform(read_photo(self.files[index][0])))
                except BenchError as error:
                    # Raised in a loader's worker, it would reach the user wrapped in a traceback.
                    return error
        return torch.stack(images), torch.tensor([self.files[index][1] for index in indices])

    def identity(self) -> str:
        """Return a hash of the files' names and sizes, which is cheap even for ImageNet."""
        return digest([(path.relative_to(self.folder).as_posix(), path.stat().st_size) for path, _ in self.files])


def stream_seed(*place: int) -> int:
    """Return a seed for one place in the run, so that nothing depends on what ran before it."""
    return int(np.random.SeedSequence(place).generate_state(1)[0])


def shuffled_batches(count: int, batch: int, *, seed: int, epoch: int, rank: int, world: int) -> list[list[int]]:
    """Return this process's share of each batch of an epoch."""
    order = np.random.default_rng([seed, epoch]).permutation(count)
    wholes = np.split(order, range(batch, count, batch))
    # BatchNorm needs two photos, and every process must take the same number of steps.
    return [whole[rank * share :][:share].tolist() for whole in wholes if (share := len(whole) // world) >= 2]
