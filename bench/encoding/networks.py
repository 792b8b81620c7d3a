"""From what a plugin or a caller hands over to the one module that gives features, and what identifies it."""

import copy
import hashlib
import inspect
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch

from bench.api.model import Network


def private_copy(module: torch.nn.Module) -> torch.nn.Module:
    """A copy to score, so that the caller's module keeps its mode, device and statistics."""
    while True:
        if isinstance(module, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
            module = module.module
        elif isinstance(compiled := getattr(module, "_orig_mod", None), torch.nn.Module):
            module = compiled
        else:
            break
    # deepcopy refuses tensors that carry a gradient graph, as weight norm and stored activations do.
    loose = [value for part in module.modules() for value in vars(part).values() if isinstance(value, torch.Tensor)]
    return copy.deepcopy(module, {id(value): value.detach().clone() for value in loose if not value.is_leaf})


def at_size(network: Network, size: int | None) -> Network:
    """The network at the chosen size, in eval mode and float32."""
    if size and size != network.size:
        network = replace(network.at_size(size) if network.at_size else network, size=size)
    network.module.cpu().float().eval()
    return network


def weights_digest(module: torch.nn.Module) -> str:
    """A hash of the weights in the module's order. Names are left out, so a wrapper's prefix does not count."""
    total = hashlib.sha256()
    for name, value in module.state_dict().items():
        if isinstance(value, torch.Tensor) and not name.endswith("num_batches_tracked"):
            total.update(str(tuple(value.shape)).encode())
            total.update(value.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return total.hexdigest()


def source_files(module: torch.nn.Module) -> list[str]:
    """The files that define the module's classes."""
    files = set()
    for kind in {base for part in module.modules() for base in type(part).__mro__}:
        with suppress(TypeError, OSError):
            files.add(inspect.getfile(kind))
    return sorted(file for file in files if Path(file).is_file())
