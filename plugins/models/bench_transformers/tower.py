"""The part of a transformers model that turns an image into its embedding."""

import copy
import inspect
from typing import Any

import torch
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

import bench
from bench.api.modules import shallow_copy


def refuse_chat_model(config: Any) -> None:
    if config.model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
        raise bench.BenchError(
            f"A {config.model_type} model answers in words, and has no one image embedding. "
            "Serve it, and use the spec chat:MODEL."
        )


def image_part(model: Any) -> Any:
    """A copy without what an image's embedding does not use: a classifier, a text tower, a pooler for fine-tuning."""
    whole = hasattr(model, "get_image_features") or hasattr(model, "visual_projection")
    net = shallow_copy(model if whole or not _takes_images(model.base_model) else model.base_model)
    if not _takes_images(net) or net.config.is_encoder_decoder or hasattr(net, "decoder"):
        raise _no_encoder(model)
    if hasattr(net, "classifier"):  # The model pools for it, so its "logits" become the vector before it.
        net.classifier = torch.nn.Identity()
    for name, _ in [*net.named_children(), *net.named_parameters(recurse=False)]:
        if name.startswith(("text_", "logit_")):
            delattr(net, name)
    # Most checkpoints lack this layer's weights, and the library then fills it with random ones.
    if hasattr(getattr(net, "pooler", None), "dense"):
        net.pooler = None
    if hasattr(net.config, "mask_ratio"):  # A masked autoencoder hides three patches in four, even in eval mode.
        net.embeddings = shallow_copy(net.embeddings)
        net.config = net.embeddings.config = copy.deepcopy(net.config)
        net.config.mask_ratio = 0.0
    return net


def _takes_images(model: Any) -> bool:
    return "pixel_values" in inspect.signature(model.forward).parameters


def _no_encoder(model: Any) -> bench.BenchError:
    return bench.BenchError(f"{type(model).__name__} is no plain image encoder. Pass its encoder in a bench.Network.")


class ImageEmbedding(torch.nn.Module):
    """The model's own embedding: what its text is compared with, or its pooled output, or else its class token."""

    stage_layout = "NTC"

    def __init__(self, net: Any, *, resized: bool = False) -> None:
        super().__init__()
        self.net, self.resized = net, resized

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
        if getattr(outputs, "image_embeds", None) is not None:
            return outputs.image_embeds, "the image embedding"
        if getattr(outputs, "pooler_output", None) is not None:
            dual = hasattr(self.net, "get_image_features")
            return outputs.pooler_output.flatten(1), "the image embedding" if dual else "the pooled output"
        if hasattr(self.net, "classifier"):
            return outputs.logits, "the vector before the classifier"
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
