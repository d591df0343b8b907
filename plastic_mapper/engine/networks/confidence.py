"""From an item's pixels to the chance that it is plastic."""

from collections.abc import Sequence

import numpy as np

from plastic_mapper.engine.arrays import Floats

# Beyond this size an item is no surer for being larger.
_AMPLE_PIXELS = 100
# Simulated scenes cannot vouch for more.
_MAX_CONFIDENCE = 0.99


def confidence_features(mean_probability: Floats, pixels: Floats) -> Floats:
    """(items, 3): a constant, the log odds of the mean probability, and the log of the size."""
    probability = mean_probability.clip(0.001, 0.999)
    log_odds = np.log(probability / (1 - probability))
    return np.c_[np.ones(len(pixels)), log_odds, np.log(pixels.clip(1, _AMPLE_PIXELS))]


def item_confidence(weights: Sequence[float], mean_probability: Floats, pixels: Floats) -> Floats:
    log_odds = confidence_features(mean_probability, pixels) @ np.array(weights)
    return np.minimum(1 / (1 + np.exp(-log_odds)), _MAX_CONFIDENCE)
