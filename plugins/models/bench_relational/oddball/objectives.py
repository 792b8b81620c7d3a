"""The two contrastive objectives. Rows 2i and 2i + 1 of a batch are two views of one variant."""

import torch
from torch import Tensor, nn


def _cosines(embeddings: Tensor) -> Tensor:
    unit = nn.functional.normalize(embeddings, dim=1)
    return unit @ unit.T


def geometric(embeddings: Tensor, bits: Tensor) -> Tensor:
    """The squared error between each pair's cosine distance and the share of its geometric bits that differ."""
    wanted = (bits[:, None] != bits).float().mean(dim=2)
    return nn.functional.mse_loss(1 - _cosines(embeddings), wanted)


def simclr(embeddings: Tensor, temperature: float) -> Tensor:
    """NT-Xent (Chen et al. 2020): each image must find its other view among all the rest."""
    itself = torch.eye(len(embeddings), dtype=torch.bool)
    logits = (_cosines(embeddings) / temperature).masked_fill(itself, -torch.inf)
    return nn.functional.cross_entropy(logits, torch.arange(len(embeddings)) ^ 1)
