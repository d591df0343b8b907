"""Fitting item confidence to how often such items are truly plastic."""

from collections.abc import Iterable

import numpy as np
import torch
from scipy import ndimage
from scipy.optimize import minimize

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.networks.confidence import confidence_features
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.training.scenes import Batch
from plastic_mapper.terms import MIN_ITEM_PIXELS

# Joins the pixels of one scene that touch, and never those of two scenes.
_NEIGHBOURS = np.pad(np.ones((1, 3, 3)), ((1, 1), (0, 0), (0, 0)))
_MIN_TRUE_COVER = 0.2


@torch.inference_mode()
def fit_confidence(model: Model, batches: Iterable[Batch]) -> list[float]:
    """A logistic regression over the items that the model finds in fresh scenes."""
    features, is_true = [], []
    for batch in batches:
        probability = model.network(batch.inputs)[..., 0].sigmoid().numpy()
        labels, _ = ndimage.label(probability >= model.card.threshold, _NEIGHBOURS)
        pixels, total, cover = (
            np.bincount(labels.ravel(), None if values is None else values.ravel())[1:]
            for values in (None, probability, batch.cover.numpy())
        )
        is_item = pixels >= MIN_ITEM_PIXELS
        features.append(confidence_features(total / pixels, pixels.astype(float))[is_item])
        is_true.append((cover / pixels >= _MIN_TRUE_COVER)[is_item])
    signed = np.concatenate(features) * np.where(np.concatenate(is_true), 1, -1)[:, None]

    def loss(weights: Floats) -> float:
        return float(np.logaddexp(0, -signed @ weights).sum() + weights @ weights / 20)

    return minimize(loss, np.zeros(signed.shape[1])).x.round(4).tolist()
