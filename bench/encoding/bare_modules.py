"""This module copies a caller's torch module, and finds where its features are and how it wants its images."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch

from bench.api.errors import BenchError
from bench.api.model import DEFAULT_SIZE, IMAGENET_MEAN, IMAGENET_STD, Network
from bench.api.modules import DECLARE, OverPositions, PreLogits, Tap, needs_quick_gelu, require_colour
from bench.encoding.layouts import with_layouts
from bench.kit.stages import CLASSIFIERS, stages, submodules

_OWN_PREPROCESSING = ("transformers", "open_clip", "clip")
"""These libraries keep a model's mean and std outside the module. Their plugins know only unwrapped models."""


def private_copy(module: torch.nn.Module) -> torch.nn.Module:
    """Return a copy to score, so that the caller's module keeps its mode, device and statistics."""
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


def private_network(network: Network) -> Network:
    """Return a copy of a network that is made in one piece, so that its layers still lie within its module."""
    inner = [*(network.layers or {}).values(), *(network.parts or {}).values()]
    copies = iter(private_copy(torch.nn.ModuleList([network.module, *inner])))  # type: ignore[call-overload]
    module = next(copies)
    layers, parts = (named and {name: next(copies) for name in named} for named in (network.layers, network.parts))
    return replace(network, module=module, layers=layers, parts=parts)


def adopt(module: torch.nn.Module, size: int | None) -> Network:
    """Return the module as a network, which is read before its classifier where it has a recognisable one."""
    module = module.cpu().float().eval()
    require_colour(module)
    config = _config(module)
    # torchvision's transformers are tied to one size.
    own_size = getattr(module, "image_size", DEFAULT_SIZE) if "torchvision" in type(module).__module__ else DEFAULT_SIZE
    if config.get("fixed_input_size"):
        try:
            with torch.no_grad():
                module(torch.zeros(1, 3, own_size, own_size))
        except (AssertionError, RuntimeError):
            own_size = getattr(getattr(module, "patch_embed", None), "img_size", config["input_size"])[-1]
    features, source = _before_classifier(module, size or own_size)
    mean, std = config.get("mean", IMAGENET_MEAN), config.get("std", IMAGENET_STD)
    details = {"features": source}
    return Network(features, own_size, mean, std, layers=stages(module), parts=submodules(module), details=details)


def _config(module: torch.nn.Module) -> Mapping[str, Any]:
    """Return timm's description of the module. One that would get the wrong pixels, or run wrongly, is refused."""
    for part in module.modules():
        if (library := type(part).__module__.partition(".")[0]) in _OWN_PREPROCESSING:
            raise BenchError(f"This holds a module from {library}, and nothing shows its own mean and std. {DECLARE}")
        if needs_quick_gelu(part):
            raise BenchError(
                "These weights were trained with QuickGELU, but timm built the module with GELU. Create it with "
                f"act_layer='quick_gelu', or give its name as the spec. If you fine-tuned it with GELU: {DECLARE}"
            )
        config = getattr(part, "pretrained_cfg", None) or {}
        usual = (tuple(config.get("mean", IMAGENET_MEAN)), tuple(config.get("std", IMAGENET_STD)))
        if part is not module and not hasattr(module, "pretrained_cfg") and usual != (IMAGENET_MEAN, IMAGENET_STD):
            raise BenchError(
                f"The module wraps a timm model whose mean and std are {usual[0]} and {usual[1]}, and nothing shows "
                f"whether the wrapper applies them. {DECLARE}"
            )
    return getattr(module, "pretrained_cfg", None) or {}


def _before_classifier(module: torch.nn.Module, size: int) -> tuple[torch.nn.Module, str]:
    if hasattr(module, "forward_features") and hasattr(module, "forward_head"):
        return PreLogits(module), "pre-logits"
    weighted = [name for name, part in module.named_modules() if list(part.parameters(recurse=False))]
    # Only a layer at the very end counts: squeeze-and-excitation blocks have an `fc` too.
    name = weighted[-1] if weighted else ""
    last = module.get_submodule(name)
    is_classifier = isinstance(last, torch.nn.Linear | torch.nn.Conv2d) and set(name.split(".")[:2]) & set(CLASSIFIERS)
    if not is_classifier or any(isinstance(getattr(module, head, None), torch.nn.Identity) for head in CLASSIFIERS):
        return module, "the module's output"
    if isinstance(last, torch.nn.Linear) and not _decides(module, name, size):
        raise BenchError(f"{name} is named like a classifier, but the output does not follow it. {DECLARE}")
    return OverPositions(with_layouts({name: Tap(module, name, entering=True)}, size)[name]), f"the input of {name}"


@torch.no_grad()
def _decides(module: torch.nn.Module, name: str, size: int) -> bool:
    """Return whether an output rises with that layer's, as a softmax or a sigmoid does and a residual head does not."""
    image = torch.rand(1, 3, size, size, generator=torch.Generator().manual_seed(0))
    logits, answer = Tap(module, name)(image), module(image)
    logits = logits.reshape(-1, logits.shape[-1]).mean(dim=0)
    outputs = (
        answer.values() if isinstance(answer, Mapping) else answer if isinstance(answer, tuple | list) else [answer]
    )
    alike = [
        output.flatten() for output in outputs if isinstance(output, torch.Tensor) and output.numel() == len(logits)
    ]
    return not alike or any((output[logits.argsort()].diff() >= -1e-5 * output.abs().max()).all() for output in alike)
