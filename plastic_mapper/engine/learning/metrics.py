"""The papers' scores, from a confusion matrix with the truth in its rows."""

import numpy as np
from torch import Tensor

from plastic_mapper.engine.arrays import Array

SCORES = ("accuracy", "precision", "recall", "f1", "dice", "iou", "kappa")


def confusion_of(truth: Tensor, given: Tensor, classes: int) -> Array:
    """Pixels whose truth is negative are left out."""
    pairs = (classes * truth + given)[truth >= 0]
    return np.bincount(pairs.cpu().numpy(), minlength=classes**2).reshape(classes, -1)


def scores_of(confusion: Array, members: slice) -> dict[str, float]:
    """Of some classes together against the rest. A score that is not defined is NaN."""
    total, hits = float(confusion.sum()), float(confusion[members, members].sum())
    true, given = float(confusion[members].sum()), float(confusion[:, members].sum())
    rest = total - true - given + hits
    fractions = {
        "accuracy": (hits + rest, total),
        "precision": (hits, given),
        "recall": (hits, true),
        "f1": (2 * hits, true + given),
        "dice": (2 * hits, true + given),
        "iou": (hits, true + given - hits),
        "kappa": (
            2 * (hits * total - true * given),
            true * (total - given) + given * (total - true),
        ),
    }
    return {name: part / whole if whole else np.nan for name, (part, whole) in fractions.items()}


def plastic_scores(confusion: Array) -> dict[str, float]:
    return scores_of(confusion, slice(1, None))
