"""This module finds the axis of a layer's channels, since a mean over the wrong axes would still look like features."""

from collections.abc import Mapping

import torch

from bench.api.errors import BenchError
from bench.api.modules import Tap, require_size
from bench.encoding.one_pass import read_layers
from bench.kit.stages import stages

Shape = tuple[int, ...]
_WIDTHS = ("out_features", "out_channels", "num_features", "embed_dim")


def with_layouts(taps: Mapping[str, Tap], size: int) -> dict[str, Tap]:
    """Return taps that give those layers as NCHW, NTC or NC."""
    shapes = shapes_of(taps, size)
    if idle := [name for name in taps if name not in shapes]:
        raise BenchError(f"The layer '{idle[0]}' never runs.")
    return {name: with_layout(tap, size, *shapes[name]) for name, tap in taps.items()}


@torch.no_grad()
def shapes_of(taps: Mapping[str, Tap], size: int) -> dict[str, tuple[Shape, Shape]]:
    """Return the shapes of each layer that runs, for one image and for two."""
    one, two = (read_layers(taps, torch.zeros(n, 3, size, size), lambda _, value: tuple(value.shape)) for n in (1, 2))
    return {name: (one[name], two[name]) for name in one}


def with_layout(layer: Tap, size: int, one: Shape, two: Shape) -> Tap:
    """Return the tap with its layout, given its shapes for one image and for two."""
    if layer.layout is not None:
        return layer
    images = [axis for axis, lengths in enumerate(zip(one, two, strict=False)) if lengths == (1, 2)]
    if images == [0] and len(one) <= 2:
        return layer
    if images == [1] and len(one) == 3:
        layouts = ["TNC"]
    elif images == [0] and len(one) <= 4:
        layouts = _by_shape(one) if len(one) == 4 else _by_width(layer, one)
        layouts = layouts if len(layouts) == 1 else _by_growth(layer, one, size) or _by_library(layer, one)
    else:
        layouts = []
    if len(layouts) != 1:
        raise BenchError(
            f"The layer '{layer.name}' gives shape {one}, and nothing shows which axis holds its channels. Declare "
            f"it: bench.Network(module, layers={{'{layer.name}': bench.api.modules.Tap(module, '{layer.name}', "
            "layout='NHWC')}), or 'NCHW', 'NTC', 'NCT' or 'TNC', with T for tokens."
        )
    return Tap(layer.net, layer.name, entering=layer.entering, layout=layouts[0])


def _by_shape(shape: Shape) -> list[str]:
    """A square image gives a square map."""
    return [layout for layout, (rows, columns) in (("NCHW", shape[2:]), ("NHWC", shape[1:3])) if rows == columns]


def _by_width(layer: Tap, shape: Shape) -> list[str]:
    """Channels are as many as some layer of the network puts out."""
    stated = [getattr(part, name, None) for part in layer.net.modules() for name in _WIDTHS]
    widths = {width for width in stated if isinstance(width, int)}
    return [layout for layout, channels in (("NTC", shape[2]), ("NCT", shape[1])) if channels in widths]


def _by_growth(layer: Tap, shape: Shape, size: int) -> list[str]:
    """A larger image gives more positions and no more channels, if the network takes one."""
    try:
        larger = require_size(layer, 2 * size).shape
    except BenchError:
        return []
    grown = tuple(axis for axis, (before, after) in enumerate(zip(shape, larger, strict=True)) if after != before)
    layout = {(4, (2, 3)): "NCHW", (4, (1, 2)): "NHWC", (3, (1,)): "NTC", (3, (2,)): "NCT"}.get((len(shape), grown))
    return [layout] if layout else []


def _by_library(layer: Tap, shape: Shape) -> list[str]:
    """A library's blocks may all give their tokens in one order, which its plugin then states."""
    stated = getattr(layer.net, "stage_layout", None)
    return [stated] if stated and len(shape) == 3 and layer.name in stages(layer.net) else []
