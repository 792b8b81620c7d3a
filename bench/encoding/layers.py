"""This module finds the layers that `--layer` names, what each gives, and how deep it lies."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial

import torch

from bench.api.errors import BenchError, nearest
from bench.api.model import Network
from bench.api.modules import Tap
from bench.encoding.layouts import shapes_of, with_layout, with_layouts
from bench.encoding.one_pass import Layer, Modules, read_layers
from bench.encoding.options import ALL, DEFAULT
from bench.encoding.pooling import Pool
from bench.encoding.tokens import LearntTokens
from bench.kit.stages import CLASSIFIERS, WEIGHTED, stages, submodules


def listed_layers(network: Network) -> list[str]:
    """Return what `--layer all` reads: the stages that run, in the order that the network gives them."""
    listed = stages(network.module) if network.layers is None else network.layers
    taps = _taps(listed)
    running = _outputs(taps, network.size)
    return [name for name in listed if name in running or name not in taps]


def choose_layers(network: Network, names: Sequence[str], pool: str) -> dict[str, Layer]:
    parts = submodules(network.module) if network.parts is None else network.parts
    offered = {**parts, **(network.layers or {}), DEFAULT: network.module}
    if ALL in names:
        if not (listed := listed_layers(network)):
            raise BenchError("No stages were found in this network. Name its submodules, or give Network(layers=...).")
        names = [layer for name in names for layer in (listed if name == ALL else [name])]
    if unknown := [name for name in names if name not in offered]:
        raise BenchError(f"There is no layer '{unknown[0]}'.{nearest(unknown[0], offered)} See `bench list layers`.")
    modules = {name: offered[name].cpu().float().eval() for name in names}
    learnt = cache(partial(LearntTokens, size=network.size))
    modules |= _taps_that_agree({name: parts[name] for name in modules if name in parts}, modules, network.size, learnt)
    modules |= with_layouts(_taps(modules), network.size)
    outputs, depths = _outputs(modules, network.size), _depths(modules, network)
    layers = {}
    for name, module in modules.items():
        net = module.net if isinstance(module, Tap) else module
        pooling = Pool(pool, name, learnt=learnt(net), shape=tuple(outputs[name].shape))
        layers[name] = Layer(module, pooling, pooling(outputs[name]).shape[1], depths.get(name))
    return layers


def _taps(modules: Modules) -> dict[str, Tap]:
    return {name: module for name, module in modules.items() if isinstance(module, Tap) and name != DEFAULT}


def _image(size: int) -> torch.Tensor:
    return torch.randn(1, 3, size, size, generator=torch.Generator().manual_seed(0))


@torch.no_grad()
def _outputs(modules: Modules, size: int) -> dict[str, torch.Tensor]:
    return read_layers(modules, _image(size), lambda _, value: value.clone())


@torch.no_grad()
def _taps_that_agree(
    namesakes: Modules, modules: Modules, size: int, learnt: Callable[[torch.nn.Module], LearntTokens]
) -> Modules:
    """A layer that would cost a pass of its own is read from the submodule of its name, if that gives the same."""
    taps = {name: tap for name, tap in _taps(namesakes).items() if not isinstance(modules[name], Tap)}
    arranged: dict[str, Tap] = {}
    with suppress(BenchError):
        for name, shapes in shapes_of(taps, size).items():
            with suppress(BenchError):
                arranged[name] = with_layout(taps[name], size, *shapes)
    agreeing = {}
    for name, tapped in _outputs(arranged, size).items():
        direct, other = (
            Pool("mean", name, learnt=learnt(taps[name].net), shape=tuple(value.shape))(value)
            for value in (modules[name](_image(size)), tapped)
        )
        if direct.shape == other.shape and (direct - other).abs().max() <= 1e-5 * direct.abs().max():
            agreeing[name] = arranged[name]
    return agreeing


def _depths(modules: Modules, network: Network) -> dict[str, float]:
    """Return the share of the convolutions and linear layers, bar the classifier's, that run before each layer ends."""
    taps = _taps(modules)
    depths: dict[str, float] = {}
    for net in {tap.net for tap in taps.values()}:
        reached, total = _count({name: tap for name, tap in taps.items() if tap.net is net}, net, network.size)
        depths |= {name: count / total for name, count in reached.items() if total}
    for name in modules.keys() - {*taps, DEFAULT}:
        count, total = (_count({}, net, network.size)[1] for net in (modules[name], network.module))
        depths |= {name: min(1.0, count / total)} if total else {}
    return {name: round(depth, 4) for name, depth in depths.items()}


@torch.no_grad()
def _count(taps: Mapping[str, Tap], net: torch.nn.Module, size: int) -> tuple[dict[str, int], int]:
    calls: list[None] = []
    reached: dict[str, int] = {}
    with ExitStack() as hooks:
        for name, part in net.named_modules():
            if isinstance(part, WEIGHTED) and name.partition(".")[0] not in CLASSIFIERS:
                hooks.enter_context(part.register_forward_hook(lambda *_: calls.append(None)))
        for name, tap in taps.items():
            hooks.enter_context(tap.watch(lambda _, name=name: reached.update({name: len(calls)})))  # type: ignore[misc]
        net(_image(size))
    return reached, len(calls)
