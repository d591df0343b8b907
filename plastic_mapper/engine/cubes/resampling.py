"""Matching a sensor's bands to a model's, by wavelength."""

import numpy as np

from plastic_mapper.engine.arrays import Floats, Mask

# A model band with no sensor band this near is bridged, not measured.
MAX_DISTANCE_NM = 15.0


def resampling_matrix(source: Floats, target: Floats) -> Floats:
    """Weights (target, source) that average the sensor's spectrum over each target band.

    The spectrum runs straight between the sensor's bands, so a finer sensor contributes all of
    them, and a coarser one or a gap is interpolated. The bands may come in any order.
    """
    centres, position, repeats = np.unique(source, return_inverse=True, return_counts=True)
    # Each sensor band has already averaged over its own share of the target's width.
    width = max(_spacing(target) - _spacing(centres), 0.0)
    probes = target[:, None] + width * np.linspace(-0.5, 0.5, 21)
    weights = [np.interp(probes, centres, band).mean(axis=1) for band in np.eye(len(centres))]
    return (np.stack(weights, axis=1) / repeats)[:, position]


def is_measured(source: Floats, target: Floats) -> Mask:
    """For each target band, whether the sensor has a band near it."""
    return np.abs(target[:, None] - source).min(axis=1, initial=np.inf) <= MAX_DISTANCE_NM


def _spacing(ascending: Floats) -> float:
    return float(np.median(np.diff(ascending))) if len(ascending) > 1 else 0.0
