"""This module finds the part of a transformers model that turns an image into its embedding."""

import copy
import inspect
import re
from contextlib import ExitStack
from typing import Any

import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

import bench
from bench.api.modules import shallow_copy

_HEAD = re.compile(r"\w*(classifier|head|fc)")


def refuse_chat_model(config: Any) -> None:
    """Refuse a model that writes text. Its family may also have models that only embed, as BLIP's has."""
    saved = [getattr(transformers, name, None) for name in config.architectures or ()]
    only_embeds = bool(saved) and all(kind and not kind.can_generate() for kind in saved)
    if config.model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES and not only_embeds:
        raise bench.BenchError(
            f"A {config.model_type} model answers in words, and has no one image embedding. "
            "Serve it, and use the spec chat:MODEL."
        )


def image_part(model: Any, size: int) -> Any:
    """Return a copy without what an image's embedding does not use, such as a classifier or a text tower."""
    whole = hasattr(model, "get_image_features") or hasattr(model, "visual_projection")
    body = _trimmed(model if whole or not _takes_images(model.base_model) else model.base_model)
    if not _is_classifier(model) or _is_classifier(body):
        return body
    # Some classifiers normalise or pool their body's output before they read it.
    return body if not _heads(model) or _is_read_as_it_is(body, model, size) else _without_heads(model)


@torch.no_grad()
def _is_read_as_it_is(body: Any, classifier: Any, size: int) -> bool:
    images, read = torch.randn(1, 3, size, size, generator=torch.Generator().manual_seed(0)), []
    with ExitStack() as hooks:
        for name in {name for head in _heads(classifier) for name in (head, head.partition(".")[0])}:
            part = classifier.get_submodule(name)
            hooks.enter_context(part.register_forward_pre_hook(lambda _, given: read.append(given[0].flatten(1))))
        ImageEmbedding(classifier, size).outputs(images)
    try:
        pooled = ImageEmbedding(body, size)(images)
    except bench.BenchError:
        return False
    return any(pooled.shape == vector.shape and torch.allclose(pooled, vector) for vector in read)


def _is_classifier(net: Any) -> bool:
    return "ForImageClassification" in type(net).__name__


def _heads(net: Any) -> list[str]:
    """Return the names of a classifier's layers that give one value a class."""
    linear = {name: part for name, part in net.named_modules() if isinstance(part, torch.nn.Linear)}
    # A distilled model has two, and an inner layer may have as many outputs by chance.
    return [name for name, part in linear.items() if _HEAD.match(name) and part.out_features == net.config.num_labels]


def _without_heads(model: Any) -> Any:
    """Return a copy whose "logits" are the vector that it would have classified."""
    net = shallow_copy(model)
    for name in _heads(model) if _is_classifier(model) else ():
        top = name.partition(".")[0]
        setattr(net, top, copy.deepcopy(getattr(net, top)))
        net.set_submodule(name, torch.nn.Identity())
    return net


def _trimmed(model: Any) -> Any:
    net = _without_heads(model)
    if not _takes_images(net) or net.config.is_encoder_decoder or hasattr(net, "decoder"):
        raise _no_encoder(model)
    for name, _ in [*net.named_children(), *net.named_parameters(recurse=False)]:
        if name.startswith(("text_", "logit_", "multimodal_")):
            delattr(net, name)
    # Most checkpoints lack this layer's weights, and the library then fills it with random ones.
    if hasattr(getattr(net, "pooler", None), "dense"):
        net.pooler = None
    if hasattr(net.config, "mask_ratio"):  # A masked autoencoder hides three patches in four, even in eval mode.
        net.embeddings = shallow_copy(net.embeddings)
        net.config = net.embeddings.config = copy.deepcopy(net.config)
        net.config.mask_ratio = 0.0
        if getattr(net.embeddings, "is_mae", False):  # Hiera copied its ratio when it was built, and has a switch.
            net.embeddings.patch_embeddings = shallow_copy(net.embeddings.patch_embeddings)
            net.embeddings.is_mae = net.embeddings.patch_embeddings.is_mae = False
    return net


def _takes_images(model: Any) -> bool:
    """Return whether the model can be called with images alone."""
    takes = inspect.signature(getattr(model, "get_image_features", model.forward)).parameters
    named = (one for one in takes.values() if one.kind is one.POSITIONAL_OR_KEYWORD and one.name != "pixel_values")
    return "pixel_values" in takes and all(one.default is not one.empty for one in named)


def _no_encoder(model: Any) -> bench.BenchError:
    return bench.BenchError(f"{type(model).__name__} is no plain image encoder. Pass its encoder in a bench.Network.")


class ImageEmbedding(torch.nn.Module):
    """This gives what the model compares its text with, or its pooled output, or else its class token."""

    stage_layout = "NTC"

    def __init__(self, net: Any, size: int) -> None:
        super().__init__()
        self.net = net
        self.resized = size != getattr(getattr(net.config, "vision_config", net.config), "image_size", None)
        self.eval()

    def outputs(self, images: torch.Tensor) -> Any:
        embed = getattr(self.net, "get_image_features", self.net)
        options: dict[str, Any] = {"return_dict": True}
        takes = inspect.signature(getattr(embed, "forward", embed)).parameters
        if self.resized and "interpolate_pos_encoding" in takes:
            options["interpolate_pos_encoding"] = True
        if "noise" in takes and isinstance(self.net.config.patch_size, int):  # It orders an autoencoder's patches.
            patches = (images.shape[-1] // self.net.config.patch_size) ** 2
            options["noise"] = torch.arange(patches, device=images.device).float().expand(images.shape[0], -1)
        return embed(pixel_values=images, **options)

    def choose(self, outputs: Any) -> tuple[torch.Tensor, str]:
        """Return one vector an image, and what it is. An output that is anything else is refused."""
        features, meaning = self._output(outputs)
        if not isinstance(features, torch.Tensor) or features.ndim < 2 or any(side != 1 for side in features.shape[2:]):
            raise bench.BenchError(
                f"What {type(self.net).__name__} gives as {meaning} is not one vector an image. "
                "Pass a bench.Network, with a module that returns the features that you mean."
            )
        return features.flatten(1), meaning

    def _output(self, outputs: Any) -> tuple[Any, str]:
        if _is_classifier(self.net):
            return outputs[0], "the vector before the classifier"
        if getattr(outputs, "image_embeds", None) is not None:
            return outputs.image_embeds, "the image embedding"
        if (pooled := getattr(outputs, "pooler_output", None)) is not None:
            if self.net.config.model_type == "flava":  # It projects every token, and compares text with the first.
                return pooled[:, 0], "the image embedding"
            return pooled, "the image embedding" if hasattr(self.net, "get_image_features") else "the pooled output"
        if (last := getattr(outputs, "last_hidden_state", None)) is None:
            raise _no_encoder(self.net)
        if last.ndim == 3 and any(name.endswith("cls_token") for name, _ in self.net.named_parameters()):
            return last[:, 0], "the class token"
        return last.mean((2, 3) if last.ndim == 4 else 1), "the last layer, averaged over positions"

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.choose(self.outputs(images))[0]

    def extra_repr(self) -> str:
        # The config holds what shapes the features without being a weight or a layer.
        settings = self.net.config.to_diff_dict()
        unused = ("_name_or_path", "architectures", "dtype", "id2label", "label2id", "transformers_version")
        return f"resized={self.resized}, {sorted((k, str(v)) for k, v in settings.items() if k not in unused)}"
