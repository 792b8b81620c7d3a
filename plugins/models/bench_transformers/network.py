"""This module finds a transformers model's features, inner layers, size and normalisation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

import bench
from bench.api.modules import DECLARE, Tap, require_size
from bench.kit.stages import stages, submodules
from bench_transformers.tower import ImageEmbedding, image_part, refuse_chat_model


@contextmanager
def _quietly() -> Iterator[None]:
    """The library's report on loading speaks of layers that are not used here. Those that are used are checked."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_network(path: str, revision: str | None) -> bench.Network:
    asked = {"revision": revision, "trust_remote_code": False}
    with _quietly():
        config = transformers.AutoConfig.from_pretrained(path, **asked)
        refuse_chat_model(config)
        size, mean, std = preprocessing(path, revision)
        # AutoModel would drop a saved image tower's projection, and may build another pooler than was trained.
        saved = [name for name in config.architectures or () if "For" in name or name.endswith("WithProjection")]
        kind: Any = getattr(transformers, saved[0], transformers.AutoModel) if saved else transformers.AutoModel
        model, report = kind.from_pretrained(path, dtype=torch.float32, output_loading_info=True, **asked)
    net = image_part(model, size)
    used = set(map(id, net.state_dict(keep_vars=True).values()))
    needed = {key for key, value in model.state_dict(keep_vars=True).items() if id(value) in used}
    # A mask token is used in training only, and checkpoints for use often lack it.
    if missing := sorted(key for key in needed.intersection(report["missing_keys"]) if "mask_token" not in key):
        raise bench.BenchError(f"The weights lack {len(missing)} of the network's tensors, such as {missing[0]}.")
    return _network(net, mean, std, size)


def live_network(model: Any) -> bench.Network:
    refuse_chat_model(model.config)
    if not model.name_or_path:
        raise bench.BenchError(f"This module was not loaded by name, so nothing gives its own mean and std. {DECLARE}")
    with _quietly():
        size, mean, std = preprocessing(model.name_or_path, None)
        return _network(image_part(model.cpu().float(), size), mean, std, size)


def preprocessing(path: str, revision: str | None) -> tuple[int, Sequence[float], Sequence[float]]:
    """Return the image processor's size, mean and std. They are read off its output, since settings differ by kind."""
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(path, revision=revision, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise bench.BenchError(
            f"No image processor was found in {path}, so nothing gives the model's own mean and std. "
            "Save it beside the model with `processor.save_pretrained`."
        ) from error
    colours = np.array([(0, 0, 0), (255, 255, 255), (200, 120, 40)])
    images = [Image.new("RGB", (512, 512), tuple(colour)) for colour in colours.tolist()]
    pixels = processor(images=images, return_tensors="pt")["pixel_values"].double().numpy()
    if pixels.ndim != 4 or pixels.shape[1] != 3 or pixels.shape[2] != pixels.shape[3]:
        raise bench.BenchError(f"This model takes no plain square image, but shape {pixels.shape[1:]}. {DECLARE}")
    black, white, orange = pixels[:, :, pixels.shape[2] // 2, pixels.shape[2] // 2]
    std = 1 / (white - black)
    mean = -black * std
    if not np.allclose((colours[2] / 255 - mean) / std, orange, rtol=1e-4, atol=1e-4):
        raise bench.BenchError(f"This model's processor does more than scale each colour, such as swap them. {DECLARE}")
    mean, std = (tuple(float(f"{x:.6g}") + 0.0 for x in values) for values in (mean, std))
    return pixels.shape[2], mean, std


def _network(net: Any, mean: Sequence[float], std: Sequence[float], size: int) -> bench.Network:
    embedding = ImageEmbedding(net, size)
    outputs = require_size(embedding.outputs, size)
    vector, features = embedding.choose(outputs)
    if features == "the pooled output":
        features += _how_pooled(vector, getattr(outputs, "last_hidden_state", None))
    layers, parts = stages(embedding, without="net."), submodules(embedding, without="net.")
    if hasattr(net, "visual_projection"):
        layers["pre-projection"] = Tap(embedding, "net.visual_projection", entering=True)
        layers["projection"] = Tap(embedding, "net.visual_projection")
    at_size, details = partial(_network, net, mean, std), {"features": features}
    return bench.Network(embedding, size, mean, std, layers=layers, parts=parts, at_size=at_size, details=details)


def _how_pooled(vector: torch.Tensor, last: torch.Tensor | None) -> str:
    """Return words for a pooled output that is the class token, since timm may average the same weights' patches."""
    is_first_token = last is not None and last.ndim == 3 and torch.equal(vector, last[:, 0])
    return ", which is the class token" if is_first_token else ""
