"""What training minimises."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from plastic_mapper.engine.networks.outputs import INSIDE, ON_PLASTIC, POLYMER
from plastic_mapper.engine.training.materials import UNNAMED
from plastic_mapper.engine.training.scenes import Batch

# Real ground is far cleaner than a training scene, so a false alarm must cost more than a miss.
_CLEAN_WEIGHT = 3.5
_PLASTIC_WEIGHT = 1.5
_OUTLINE_WEIGHT = 5.0
_POLYMER_WEIGHT = 0.12
_SHOWS_PLASTIC = 0.3
_EDGE_STEEPNESS = 6


def spectral_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy for "is it plastic?" and, where it is, for "which polymer?".

    An item's faint rim may go either way: the outline decides there.
    """
    shows = batch.seen >= _SHOWS_PLASTIC
    weight = torch.where(shows, _PLASTIC_WEIGHT, _CLEAN_WEIGHT * ~batch.near_plastic)
    detection = binary_cross_entropy_with_logits(
        logits[..., ON_PLASTIC], shows.float(), weight * batch.counted
    )
    named = batch.counted & (batch.polymer != UNNAMED)
    naming = cross_entropy(logits[named][:, POLYMER], batch.polymer[named], reduction="sum")
    return detection + _POLYMER_WEIGHT * naming / named.sum().clamp(min=1)


def outline_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Against the true outlines, not those that the camera has blurred."""
    inside = (0.5 + _EDGE_STEEPNESS * (batch.cover - 0.5)).clamp(0, 1)
    weight = _OUTLINE_WEIGHT * (batch.near_plastic & batch.counted)
    return binary_cross_entropy_with_logits(logits[..., INSIDE], inside, weight)
