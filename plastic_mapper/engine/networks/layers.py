"""Small operations that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Pointwise(nn.Conv2d):
    """A 1 x 1 convolution."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = True) -> None:
        super().__init__(inputs, outputs, 1, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        return _pointwise(x, self.weight, self.bias)


def per_pixel(layer: nn.Module, x: Tensor) -> Tensor:
    """`layer(x)` for a linear layer. On a CPU it is up to three times faster as a convolution."""
    if layer.training or not x.is_cpu:
        return layer(x)
    pictures = x.reshape(1, 1, -1, x.shape[-1]).permute(0, 3, 1, 2)
    weight, bias = (getattr(layer, name) for name in ("weight", "bias"))
    y = _pointwise(pictures, weight[..., None, None], bias)
    return y.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)


def _pointwise(pictures: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    # A lone thread gets oneDNN's kernel, up to five times faster, only with a dilation, which
    # changes nothing else here.
    is_alone = pictures.is_cpu and torch.get_num_threads() == 1 and not torch.is_grad_enabled()
    dilation = 2 if is_alone and torch.backends.mkldnn.is_available() else 1
    return functional.conv2d(pictures, weight, bias, dilation=dilation)


def padded_to_grid(pictures: Tensor, step: int) -> Tensor:
    rows, columns = pictures.shape[2:]
    if rows % step == columns % step == 0:
        return pictures
    return functional.pad(pictures, (0, -columns % step, 0, -rows % step), "replicate")


def trimmed(pictures: Tensor, margin: int) -> Tensor:
    return pictures[..., margin:-margin, margin:-margin] if margin else pictures
