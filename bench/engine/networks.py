"""From what a plugin or a caller hands over to the one module that gives features, and what identifies it."""

import copy
import hashlib
import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch

from bench.api.errors import BenchError, nearest
from bench.api.model import DEFAULT_SIZE, IMAGENET_MEAN, IMAGENET_STD, Network
from bench.api.modules import OverPositions, PreLogits, Tap

_CLASSIFIERS = ("fc", "classifier", "head", "heads")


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


def adopt(module: torch.nn.Module) -> Network:
    """A bare module as a network, read before its classifier where it has a recognisable one."""
    module = module.cpu().float().eval()
    config = getattr(module, "pretrained_cfg", None) or {}
    features, source = _before_classifier(module)
    size = DEFAULT_SIZE
    if config.get("fixed_input_size"):
        try:
            with torch.no_grad():
                features(torch.zeros(1, 3, size, size))
        except (AssertionError, RuntimeError):
            size = getattr(getattr(module, "patch_embed", None), "img_size", config["input_size"])[-1]
    mean, std = config.get("mean", IMAGENET_MEAN), config.get("std", IMAGENET_STD)
    return Network(features, size, mean, std, _submodules(module), details={"features": source})


def _before_classifier(module: torch.nn.Module) -> tuple[torch.nn.Module, str]:
    if hasattr(module, "forward_features") and hasattr(module, "forward_head"):
        return PreLogits(module), "pre-logits"
    last = [
        name
        for name, part in module.named_modules()
        if set(name.split(".")) & set(_CLASSIFIERS) and isinstance(part, torch.nn.Linear | torch.nn.Conv2d)
    ]
    # Only a layer at the very end counts: squeeze-and-excitation blocks have an `fc` too.
    leaves = [name for name, part in module.named_modules() if list(part.parameters(recurse=False))]
    blanked = [name for name in _CLASSIFIERS if isinstance(getattr(module, name, None), torch.nn.Identity)]
    if last and last[-1] == leaves[-1] and not blanked and set(last[-1].split(".")[:2]) & set(_CLASSIFIERS):
        return OverPositions(Tap(module, last[-1], entering=True)), f"the input of {last[-1]}"
    return module, "the module's output"


def _submodules(module: torch.nn.Module) -> dict[str, torch.nn.Module]:
    return {name: Tap(module, name) for name, _ in module.named_modules() if name}


def layers_of(network: Network) -> Mapping[str, torch.nn.Module]:
    return _submodules(network.module) if network.layers is None else network.layers


def configure(network: Network, layer: str | None, size: int | None) -> Network:
    """The network at the chosen layer and size, in eval mode and float32."""
    if size and size != network.size:
        network = replace(network.at_size(size) if network.at_size else network, size=size)
    if layer is not None:
        layers = layers_of(network)
        if layer not in layers:
            raise BenchError(f"There is no layer '{layer}'.{nearest(layer, layers)} See `bench list layers`.")
        network = replace(network, module=OverPositions(layers[layer]))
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
