"""Random numbers in the shapes that the simulator needs. They follow `torch.manual_seed`."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def log_uniform(low: float, high: float, *shape: int) -> Tensor:
    return uniform(math.log(low), math.log(high), *shape).exp()


def sometimes(probability: float, *shape: int) -> Tensor:
    return torch.rand(shape) < probability


def smooth_field(count: int, layers: int, size: int, knots: int) -> Tensor:
    """Pictures (count, layers, size, size) of unit scale that vary over size / knots pixels."""
    coarse = torch.randn(count, layers, knots, knots)
    return functional.interpolate(coarse, size, mode="bilinear", align_corners=True)


def smooth_curves(count: int, length: int, knots: int) -> Tensor:
    """Curves (count, length) of unit scale with about `knots` turns and no corners."""
    distance = torch.linspace(0, knots - 1, length) - torch.arange(knots)[:, None]
    return torch.randn(count, knots) @ torch.exp(-(distance**2))
