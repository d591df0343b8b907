"""What training minimises."""

import torch
from torch import Tensor
from torch.nn import functional

from plastic_mapper.engine.training.materials import UNNAMED
from plastic_mapper.engine.training.scenes import Batch

# Real ground is far cleaner than a training scene, so a false alarm must cost more than a miss.
# An item's mixed edge is spared this, and its own pixels count extra, or outlines would shrink.
_CLEAN_WEIGHT = 3.0
_PLASTIC_WEIGHT = 1.4
_EDGE_COVER = 0.02
_POLYMER_WEIGHT = 0.12


def segmentation_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy for "is it plastic?" and, where it is, for "which polymer?"."""
    weight = torch.where(batch.cover < _EDGE_COVER, _CLEAN_WEIGHT, 1.0)
    weight = weight.masked_fill(batch.plastic, _PLASTIC_WEIGHT) * batch.counted
    detection = functional.binary_cross_entropy_with_logits(
        logits[..., 0], batch.plastic.to(logits.dtype), weight
    )
    named = batch.counted & (batch.polymer != UNNAMED)
    naming = functional.cross_entropy(logits[named][:, 1:], batch.polymer[named], reduction="sum")
    return detection + _POLYMER_WEIGHT * naming / named.sum().clamp(min=1)
