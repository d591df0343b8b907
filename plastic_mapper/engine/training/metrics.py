"""Scores on simulated scenes."""

from collections.abc import Iterable

import torch

from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.training.materials import UNNAMED
from plastic_mapper.engine.training.scenes import Batch


@torch.inference_mode()
def pixel_scores(model: Model, batches: Iterable[Batch]) -> dict[str, float]:
    """Plastic-class scores over the counted pixels."""
    hits = false_alarms = misses = named = named_rightly = 0
    for batch in batches:
        logits = model.network(batch.inputs)
        found = (logits[..., 0].sigmoid() >= model.card.threshold) & batch.counted
        hit = found & batch.plastic
        hits += int(hit.sum())
        false_alarms += int((found & ~batch.plastic).sum())
        misses += int((~found & batch.plastic & batch.counted).sum())
        named += int((hit & (batch.polymer != UNNAMED)).sum())
        named_rightly += int((hit & (logits[..., 1:].argmax(dim=-1) == batch.polymer)).sum())
    fractions = {
        "dice": (2 * hits, 2 * hits + false_alarms + misses),
        "precision": (hits, hits + false_alarms),
        "recall": (hits, hits + misses),
        "polymer_accuracy": (named_rightly, named),
    }
    return {name: round(part / max(whole, 1), 3) for name, (part, whole) in fractions.items()}
