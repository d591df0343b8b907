"""The methods without pooling. Each turns (batch, features, rows, columns) into class scores."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

# Spectra differ by a few hundredths of a radian, and scores are read as log odds.
_SCORE_PER_RADIAN = 300.0
_KERNEL_VALUES_AT_ONCE = 2**22


def convolutions(widths: Sequence[int], sides: Sequence[int], between: nn.Module) -> nn.Sequential:
    layers = (
        nn.Conv2d(*pair, side, padding=side // 2)
        for pair, side in zip(pairwise(widths), sides, strict=True)
    )
    return nn.Sequential(*[each for layer in layers for each in (between, layer)][1:])


class SamNet(nn.Module):
    """The spectral angle to each class's mean, as a convolution."""

    references: Tensor

    def __init__(self, features: int, classes: int, side: int) -> None:
        super().__init__()
        self.side = side
        self.register_buffer("references", torch.ones(classes, features))

    def forward(self, x: Tensor) -> Tensor:
        filters = functional.normalize(self.references)[..., None, None] / self.side**2
        filters = filters.expand(-1, -1, self.side, self.side)
        cosines = functional.conv2d(functional.normalize(x), filters, padding=self.side // 2)
        return -_SCORE_PER_RADIAN * cosines.clamp(-1, 1).acos()


class KernelMachine(nn.Module):
    """Support vector machines with a Gaussian kernel, one for each class against the rest."""

    vectors: Tensor
    gamma: Tensor

    def __init__(self, features: int, classes: int, vectors: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(vectors, features))
        self.register_buffer("gamma", torch.ones(()))
        self.votes = nn.Linear(vectors, classes)

    def forward(self, x: Tensor) -> Tensor:
        pixels = x.movedim(1, -1)
        parts = pixels.flatten(0, 2).split(_KERNEL_VALUES_AT_ONCE // len(self.vectors))
        kernels = ((-self.gamma * torch.cdist(each, self.vectors).square()).exp() for each in parts)
        return (
            torch.cat(list(map(self.votes, kernels))).unflatten(0, pixels.shape[:3]).movedim(-1, 1)
        )
