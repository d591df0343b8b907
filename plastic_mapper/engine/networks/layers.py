"""Small operations that the networks share."""

import math

from torch import Tensor, nn
from torch.nn import functional

# torch gives a 1 x 1 convolution on one thread to oneDNN only from this batch size.
_FAST_BATCH = 16


def per_pixel(layer: nn.Module, x: Tensor) -> Tensor:
    """`layer(x)` for a linear layer. On a CPU it is up to three times faster as a convolution."""
    if layer.training or not x.is_cpu:
        return layer(x)
    batch = math.gcd(x[..., 0].numel(), _FAST_BATCH)
    pictures = x.reshape(batch, 1, -1, x.shape[-1]).permute(0, 3, 1, 2)
    weight, bias = (getattr(layer, name) for name in ("weight", "bias"))
    y = functional.conv2d(pictures, weight[..., None, None], bias)
    return y.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)


def padded_to_grid(pictures: Tensor, step: int) -> Tensor:
    rows, columns = pictures.shape[2:]
    if rows % step == columns % step == 0:
        return pictures
    return functional.pad(pictures, (0, -columns % step, 0, -rows % step), "replicate")


def trimmed(pictures: Tensor, margin: int) -> Tensor:
    return pictures[..., margin:-margin, margin:-margin] if margin else pictures
