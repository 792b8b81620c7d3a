"""This module names the stages or blocks of a torch network, and every finer submodule."""

import torch

from bench.api.modules import Tap

CLASSIFIERS = ("fc", "classifier", "head", "heads")
WEIGHTED = (torch.nn.modules.conv._ConvNd, torch.nn.Linear, torch.nn.MultiheadAttention)
"""Depth is counted in these layers."""


def submodules(net: torch.nn.Module, without: str = "") -> dict[str, torch.nn.Module]:
    """Return a tap on every submodule, by its name less the prefix `without`."""
    return {name.removeprefix(without): Tap(net, name) for name, _ in net.named_modules() if name}


def stages(net: torch.nn.Module, without: str = "") -> dict[str, torch.nn.Module]:
    """Return taps on the stages that timm names, or else on the network's main chain of blocks."""
    present = dict(net.named_modules())
    return {name.removeprefix(without): Tap(net, name) for name in _stage_names(net) if name and name in present}


def timm_stages(net: torch.nn.Module) -> list[str]:
    listed = getattr(net, "feature_info", [])
    return [stage["module"] for stage in getattr(listed, "info", listed)]


def _stage_names(module: torch.nn.Module) -> list[str]:
    if listed := timm_stages(module):
        return listed
    children = dict(module.named_children())
    sizes = {name: sum(isinstance(part, WEIGHTED) for part in child.modules()) for name, child in children.items()}
    sizes = {name: size for name, size in sizes.items() if size and name not in CLASSIFIERS}
    if not sizes:
        return []
    largest = max(sizes, key=sizes.__getitem__)
    kinds = [type(children[name]) for name in sizes]
    repeated = isinstance(module, torch.nn.ModuleList) or kinds.count(type(children[largest])) > 1
    if not repeated and sizes[largest] > max(1, sum(sizes.values()) / 2):
        return [f"{largest}.{name}" for name in _stage_names(children[largest])]
    if len(blocks := [name for name, size in sizes.items() if size > 1]) > 1:
        return [stage for name in blocks for stage in _called(name, children[name])]
    if not isinstance(module, torch.nn.Sequential):
        return list(sizes)
    # In a plain chain, a layer ends after its norm, activation and pooling.
    names = list(children)
    return [names[names.index(name) - 1] for name in list(sizes)[1:]] + names[-1:]


def _called(name: str, module: torch.nn.Module) -> list[str]:
    """A list is never called, but its members are. Where those are lists too, each one's last ends a stage."""
    if not isinstance(module, torch.nn.ModuleList):
        return [name]
    return [last for key, member in module.named_children() for last in _called(f"{name}.{key}", member)[-1:]]
