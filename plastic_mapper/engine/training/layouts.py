"""Where each material lies in a training scene."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from plastic_mapper.engine.training.chance import log_uniform, smooth_field, sometimes, uniform

GROUNDS = 4
OBJECTS = 12


@dataclass(frozen=True)
class Layout:
    cover: Tensor
    """(scenes, materials, rows, columns), adding up to 1. The first `GROUNDS` are ground."""
    seen: Tensor
    """The same through the camera's blur."""
    shading: Tensor
    """(scenes, materials, rows, columns): the brightness that relief gives each material."""
    sunlit: Tensor
    """(scenes, rows, columns): 0 in full shadow."""
    flown: Tensor
    """(scenes, rows, columns): False outside the mosaic."""
    oversampling: int
    """Pixels per detector element, which share its noise."""


def pictures(count: int, size: int) -> Layout:
    """Patchy ground strewn with objects. Shape tells nothing of what an object is made of."""
    oversampling = int(torch.tensor([1, 1, 1, 1, 2, 3, 5])[torch.randint(7, ())])
    patches = smooth_field(count, GROUNDS, size, 4) + 2 * torch.randn(count, GROUNDS, 1, 1)
    patches += smooth_field(count, GROUNDS, size, size // 2) * uniform(0, 1, count, 1, 1, 1)
    ground = (patches * log_uniform(0.5, 8, count, 1, 1, 1)).softmax(dim=1)

    objects = _outlines(count, size) * sometimes(0.8, count, OBJECTS, 1, 1)
    # Each object hides those that follow it, and the ground.
    uncovered = (1 - objects).cumprod(dim=1)
    objects[:, 1:] *= uncovered[:, :-1]
    cover = torch.cat([ground * uncovered[:, -1:], objects], dim=1)

    blur = _blur_matrix(uniform(0.1, 0.7, count, 1, 1, 1) * oversampling**0.8, size)
    relief = smooth_field(count, 1, size, size // max(oversampling, 2))
    roughness = log_uniform(0.01, 0.35, count, GROUNDS + OBJECTS, 1, 1)
    flat = sometimes(0.15, count, 1, 1, 1)
    shadow = (6 * smooth_field(count, 1, size, 7)[:, 0] - 4).sigmoid()
    return Layout(
        cover=cover,
        seen=blur @ cover @ blur.mT,
        shading=(relief * roughness * ~flat).exp(),
        sunlit=1 - shadow * sometimes(0.3, count, 1, 1),
        flown=(smooth_field(count, 1, size, 3)[:, 0] < 0.5) | sometimes(0.9, count, 1, 1),
        oversampling=oversampling,
    )


def swatches(count: int, materials: int) -> Layout:
    """One pixel per material: many spectra for little work, to teach the per-pixel layers."""
    pure = torch.eye(materials).expand(count, -1, -1)
    mixed_in = uniform(0, 0.4, count, 1, materials) * sometimes(0.3, count, 1, materials)
    cover = pure * (1 - mixed_in)
    cover[:, :1] += mixed_in
    return Layout(
        cover=cover[:, :, None],
        seen=cover[:, :, None],
        shading=log_uniform(0.6, 1.5, count, materials, 1, 1),
        sunlit=1 - uniform(0, 1, count, 1, materials) * sometimes(0.1, count, 1, materials),
        flown=torch.ones(count, 1, materials, dtype=torch.bool),
        oversampling=1,
    )


def _outlines(count: int, size: int) -> Tensor:
    """Cover (count, objects, size, size) of boxes, crumpled sheets, bent ropes and nets."""
    shape = count, OBJECTS, 1, 1
    axis = torch.arange(size, dtype=torch.float32)
    tidy = sometimes(0.25, *shape)
    warp = smooth_field(count, 2, size, 10) * uniform(0, 1.5, count, 1, 1, 1)
    # In a heap the objects crowd together.
    centres = uniform(-0.5, 0.5, 2, *shape) * torch.where(sometimes(0.1, count, 1, 1, 1), 0.4, 1)
    x = axis - size * (0.5 + centres[0]) + warp[:, :1] * ~tidy
    y = axis[:, None] - size * (0.5 + centres[1]) + warp[:, 1:] * ~tidy
    angle = uniform(0, math.pi, *shape) * ~tidy
    along, across = x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()

    dump = sometimes(0.08, count, 1, 1, 1)
    half_length = log_uniform(1.2, 10, *shape) * torch.where(dump, 3, 1)
    half_length[:, -1] *= log_uniform(1, 8, count, 1, 1)
    half_width = (half_length * uniform(0.35, 1, *shape)).clamp(min=1)
    rope = sometimes(0.15, *shape)
    half_length = torch.where(rope, uniform(6, 25, *shape), half_length)
    half_width = torch.where(rope, uniform(0.6, 2, *shape), half_width)
    across = across + rope * uniform(0, 4, *shape) * (along * uniform(0.05, 0.3, *shape)).sin()

    box = torch.maximum(along.abs() - half_length, across.abs() - half_width)
    ellipse = (torch.hypot(along / half_length, across / half_width) - 1) * half_width
    outside = torch.where(tidy | rope | sometimes(0.2, *shape), box, ellipse)
    cover = (0.5 - outside * torch.where(tidy, 8, 1)).clamp(0, 1)

    mesh = uniform(4, 8, count, 1, 1)
    strands = torch.minimum(along[:, -1] % mesh, across[:, -1] % mesh)
    is_net = sometimes(0.1, count, 1, 1)
    cover[:, -1] *= torch.where(is_net, (2.2 - strands).clamp(0, 1), 1)
    return cover


def _blur_matrix(sigma: Tensor, size: int) -> Tensor:
    distance = torch.arange(size) - torch.arange(size)[:, None]
    # The floor keeps denormal numbers, which are slow, out of everything downstream.
    return (-0.5 * (distance / sigma) ** 2).clamp(min=-30).softmax(dim=-1)
