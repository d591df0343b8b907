"""The spectrum of a scene's usual ground, against which every pixel is seen.

It stands in for a white panel. It must hold no plastic, or that plastic would become invisible.
"""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.cubes.radiometry import robust_mean

PlasticTest = Callable[[Floats], Floats]
"""Takes ratios (..., bands) of a spectrum to a reference; gives the probability of plastic."""

_DOUBTFUL = 0.45
# Against a rare mineral, plain sand can look somewhat like plastic, but never so surely.
_CERTAIN = 0.97
_CLUSTERS = 10
_MIN_CLUSTER_SHARE = 0.004
_SPECTRA_TO_CLUSTER = 4000


def clean_ground(signal: Floats, light: Floats, test: PlasticTest) -> Floats | None:
    """The mean of the spectra (pixels, bands) whose kind is not plastic; None if there are none.

    A kind is plastic if it may be so against `light`, or surely is against another kind.
    """
    kinds = _kinds_of_material(signal)
    means = np.array([robust_mean(members) for members in kinds])
    means = means.clip(min=1e-3 * means.mean())
    clean = test(means / (light * means.mean() / light.mean())) < _DOUBTFUL
    clean &= test(means[:, None] / means).max(axis=1) < _CERTAIN
    if not clean.any():
        return None
    return np.average(means[clean], axis=0, weights=np.array(list(map(len, kinds)))[clean])


def _kinds_of_material(signal: Floats) -> list[Floats]:
    shapes = signal / signal.mean(axis=1, keepdims=True)
    # Colour varies far more than absorption does, so slopes are set beside the shapes.
    features = np.hstack([shapes, 4 * (shapes[:, 3:] - shapes[:, :-3])]).clip(-5, 5)
    some = features[:: len(features) // _SPECTRA_TO_CLUSTER + 1].astype(float)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a plain scene leaves clusters empty
        centres, _ = kmeans2(some, min(_CLUSTERS, len(some)), minit="++", seed=0)
    # All spectra go into the means: an error of 0.1% in the ground moves outlines measurably.
    labels, _ = vq(features, centres)
    kinds = [signal[labels == label] for label in np.unique(labels)]
    return [members for members in kinds if len(members) >= _MIN_CLUSTER_SHARE * len(signal)]
