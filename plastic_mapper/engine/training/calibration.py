"""After training: making areas unbiased, and confidence true to how often items are plastic."""

from collections.abc import Iterable

import numpy as np
import torch
from scipy import ndimage
from scipy.optimize import minimize

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.networks.confidence import confidence_features
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.networks.outputs import INSIDE, ON_PLASTIC, plastic_probability
from plastic_mapper.engine.training.scenes import Batch
from plastic_mapper.terms import MIN_ITEM_PIXELS

# Joins the pixels of one scene that touch, and never those of two scenes.
_NEIGHBOURS = np.pad(np.ones((1, 3, 3)), ((1, 1), (0, 0), (0, 0)))
_MIN_TRUE_COVER = 0.2
# In log odds. Areas come out a little small through a sharp lens, and large through a soft one.
_OUTLINE_SHIFT = 0.2


@torch.no_grad()
def widen_outlines(model: Model) -> None:
    """The likeliest outline of a small round item cuts its corners, and so lacks some area."""
    model.network.get_parameter("head.bias")[INSIDE] += _OUTLINE_SHIFT


@torch.inference_mode()
def fit_confidence(model: Model, batches: Iterable[Batch]) -> list[float]:
    """A logistic regression over the items that the model finds in fresh scenes."""
    features, is_true = [], []
    for batch in batches:
        logits = model.network(batch.ratios)
        is_plastic = plastic_probability(logits).numpy() >= model.card.threshold
        labels, _ = ndimage.label(is_plastic, _NEIGHBOURS)
        pixels, total, cover = (
            np.bincount(labels.ravel(), None if values is None else values.numpy().ravel())[1:]
            for values in (None, logits[..., ON_PLASTIC].sigmoid(), batch.cover)
        )
        is_item = pixels >= MIN_ITEM_PIXELS
        features.append(confidence_features(total / pixels, pixels.astype(float))[is_item])
        is_true.append((cover / pixels >= _MIN_TRUE_COVER)[is_item])
    signed = np.concatenate(features) * np.where(np.concatenate(is_true), 1, -1)[:, None]

    def loss(weights: Floats) -> float:
        return float(np.logaddexp(0, -signed @ weights).sum() + weights @ weights / 20)

    return minimize(loss, np.zeros(signed.shape[1])).x.round(4).tolist()
