"""What training minimises."""

import torch
from torch import Tensor
from torch.nn import functional

from plastic_mapper.engine.training.materials import UNNAMED
from plastic_mapper.engine.training.scenes import Batch

# Real ground is far cleaner than a training scene, so a false alarm must cost more than a miss.
# An item's mixed edge is spared this, and its own pixels count extra, or outlines would shrink.
_CLEAN_WEIGHT = 3.5
_PLASTIC_WEIGHT = 1.5
_EDGE_WEIGHT = 0.7
_EDGE_COVER = 0.1
_POLYMER_WEIGHT = 0.12


def segmentation_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy for "is it plastic?" and, where it is, for "which polymer?"."""
    nearby_cover = functional.max_pool2d(batch.cover, 3, stride=1, padding=1)
    is_picture = batch.cover.shape[1] > 1
    is_clean = (nearby_cover if is_picture else batch.cover) < _EDGE_COVER
    weight = torch.where(is_clean, _CLEAN_WEIGHT, _EDGE_WEIGHT)
    weight = weight.masked_fill(batch.plastic, _PLASTIC_WEIGHT) * batch.counted
    detection = functional.binary_cross_entropy_with_logits(
        logits[..., 0], batch.plastic.to(logits.dtype), weight
    )
    named = batch.counted & (batch.polymer != UNNAMED)
    naming = functional.cross_entropy(logits[named][:, 1:], batch.polymer[named], reduction="sum")
    return detection + _POLYMER_WEIGHT * naming / named.sum().clamp(min=1)
