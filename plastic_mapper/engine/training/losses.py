"""What training minimises."""

from torch import Tensor
from torch.nn import functional

from plastic_mapper.engine.training.materials import UNNAMED
from plastic_mapper.engine.training.scenes import Batch

# Real ground is far cleaner than a training scene, so a false alarm must cost more than a miss.
_FALSE_ALARM_WEIGHT = 2.0
_POLYMER_WEIGHT = 0.1


def segmentation_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy for "is it plastic?" and, where it is, for "which polymer?"."""
    weight = batch.counted * (_FALSE_ALARM_WEIGHT + (1 - _FALSE_ALARM_WEIGHT) * batch.plastic)
    detection = functional.binary_cross_entropy_with_logits(
        logits[..., 0], batch.plastic.to(logits.dtype), weight
    )
    named = batch.counted & (batch.polymer != UNNAMED)
    naming = functional.cross_entropy(logits[named][:, 1:], batch.polymer[named], reduction="sum")
    return detection + _POLYMER_WEIGHT * naming / named.sum().clamp(min=1)
